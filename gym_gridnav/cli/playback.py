from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report
from gym_gridnav.cli.validate import describe


def playback(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    out: options.Animation = Path("results/playback.gif"),
    scen: options.Scen = None,
    task: options.Task = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    fps: options.Fps = 5,
    stride: Annotated[int, Option(help="Draw every n-th step, and the last.")] = 1,
    no_collision_highlight: Annotated[
        bool, Option("--no_collision_highlight", help="Do not ring the agents that break a rule.")
    ] = False,
    connectivity: options.Motion = "4",
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Animate a plan, valid or not, with the faults that validate finds marked."""
    from gym_gridnav.cli.destinations import ANIMATION, check_outputs
    from gym_gridnav.cli.sources import Source, load_lifelong, load_plan
    from gym_gridnav.io.files import files_read
    from gym_gridnav.recording import animate_paths
    from gym_gridnav.sim.mapf.problem.validate import validate_paths

    source = Source(map, scen, offset, maps_dir, scen_dir)
    with files_read() as inputs:
        grid, plan = source.grid, load_plan(options.either("paths", file, paths), k)
        goals: dict[str, Any] = {"on_goal": on_goal}
        if task is not None:
            goals = load_lifelong(
                task, source, on_goal, motion=connectivity, strict_diagonals=strict_diagonals
            )
            starts = goals.pop("starts")
        else:
            agents = source.scenario(plan.shape[1]) if source.is_settled else source.agents_of(plan)
            starts = agents.starts if agents else None
            if agents and (agents.starts == plan[0]).all():
                goals["goals"] = agents.goals
    check_outputs(inputs, (out, ANIMATION))
    verdict = validate_paths(
        grid, plan, starts, connectivity=connectivity, strict_diagonals=strict_diagonals, **goals
    )
    if goals.keys() == {"on_goal"}:
        note("Goals are not drawn: no scenario has this plan's starts. See --scen and --offset.")

    with progress_bar(str(out)) as progress:
        animate_paths(
            grid,
            plan,
            out,
            fps=fps,
            stride=stride,
            highlight_collisions=not no_collision_highlight,
            connectivity=connectivity,
            strict_diagonals=strict_diagonals,
            progress=progress,
            **goals,
        )
    lines = [] if verdict["ok"] else [describe(verdict, plan.shape[1])]
    lines.append(f"Wrote {out}: {plan.shape[1]} agents, {len(plan) - 1} steps.")
    result = {"out": str(out), "num_agents": plan.shape[1], "steps": len(plan) - 1}
    report(result | {"first_error": verdict["first_error"]}, "\n".join(lines), as_json)
