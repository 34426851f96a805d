from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report


def playback(
    map: options.Map,
    paths: Annotated[Path, Option(help="The plan: .npy, lacam3 or EECBS text.")],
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
    from gym_gridnav.core.errors import GridnavError
    from gym_gridnav.recording import animate_paths

    source, plan = Source(map, scen, offset, maps_dir, scen_dir), load_plan(paths, k)
    grid, goals = source.grid, None
    try:
        instance = source.scenario(plan.shape[1])
        if (instance.starts == plan[0]).all():
            goals = instance.goals
    except (FileNotFoundError, GridnavError):
        if source.names_scenario:
            raise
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
