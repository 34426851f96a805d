from typing import Annotated

from typer import Option

from gym_gridnav.cli import options


def view(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    scen: options.Scen = None,
    task: options.Task = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    fps: Annotated[float, Option("--fps", help="Steps per second, at first.")] = 8,
    connectivity: options.Motion = "4",
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
) -> None:
    """Look through a plan in a window: play it, zoom, pick agents, and jump to its faults."""
    from gym_gridnav.cli.sources import Source, load_review
    from gym_gridnav.core import checks
    from gym_gridnav.play import plan_window

    source = Source(map, scen, offset, maps_dir, scen_dir)
    file = options.either("paths", file, paths)
    plan = load_review(source, file, k, task, connectivity, strict_diagonals, on_goal)
    plan_window.view(plan, file.stem, checks.number("fps", fps, 0.01, 1000))
