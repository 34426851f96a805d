from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report


def playback(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    out: options.Animation = Path("results/playback.gif"),
    scen: options.Scen = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    fps: options.Fps = 5,
    stride: Annotated[int, Option(help="Draw every n-th step, and the last.")] = 1,
    no_collision_highlight: Annotated[
        bool, Option("--no_collision_highlight", help="Do not ring the agents that break a rule.")
    ] = False,
    connectivity: options.Motion = "8",
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Animate a plan, valid or not, with its collisions marked."""
    from gym_gridnav.cli.sources import Source, load_plan
    from gym_gridnav.recording import animate_paths

    source = Source(map, scen, offset, maps_dir, scen_dir)
    grid, plan = source.grid, load_plan(options.either("paths", file, paths), k)
    goals = None
    if scen is not None:
        instance = source.scenario(plan.shape[1])
        goals = instance.goals if (instance.starts == plan[0]).all() else None
    elif match := source.scenario_with_starts(plan[0]):
        _, goals = match
    if goals is None:
        note("Goals are not drawn: no scenario has this plan's starts. See --scen and --offset.")

    with progress_bar(str(out)) as progress:
        animate_paths(
            grid,
            plan,
            out,
            goals,
            fps,
            stride,
            highlight_collisions=not no_collision_highlight,
            connectivity=connectivity,
            strict_diagonals=strict_diagonals,
            on_goal=on_goal,
            progress=progress,
        )
    result = {"out": str(out), "num_agents": plan.shape[1], "steps": len(plan) - 1}
    report(result, f"Wrote {out}: {plan.shape[1]} agents, {len(plan) - 1} steps.", as_json)
