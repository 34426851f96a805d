from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report


def plot(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    out: Annotated[Path, Option(help="The .pdf, .svg or .png to write.")] = Path(
        "results/plan.pdf"
    ),
    traffic: Annotated[
        bool, Option("--traffic", help="Draw heat maps of visits and of waits, in place of paths.")
    ] = False,
    step: Annotated[int | None, Option(help="Show the agents at this time.  [default: 0]")] = None,
    no_paths: Annotated[bool, Option("--no_paths", help="Draw only the agents and goals.")] = False,
    region: options.Region = None,
    agents: options.Singled = None,
    caption: Annotated[
        bool, Option("--caption", help="Write the costs or the step above.")
    ] = False,
    scen: options.Scen = None,
    task: options.Task = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    connectivity: options.Motion = "4",
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Draw a plan's paths, or its traffic, as a figure for a paper."""
    from matplotlib.figure import Figure

    from gym_gridnav import figures
    from gym_gridnav.cli.destinations import FIGURE, check_outputs
    from gym_gridnav.cli.sources import Source, load_review
    from gym_gridnav.io.figures import save_figure
    from gym_gridnav.io.files import files_read

    source = Source(map, scen, offset, maps_dir, scen_dir)
    file = options.either("paths", file, paths)
    with files_read() as inputs:
        plan = load_review(source, file, k, task, connectivity, strict_diagonals, on_goal)
    check_outputs(inputs, (out, FIGURE))
    kinds: list[bool | str] = ["visits", "waits"] if traffic else [False]
    figure = Figure(layout="constrained")
    for index, kind in enumerate(kinds, 1):
        axes = figures.plot(
            plan,
            figure.add_subplot(1, len(kinds), index),
            caption=caption,
            region=region,
            step=step,
            agents=options.numbers("agents", agents),
            paths=not (no_paths or traffic),
            traffic=kind,
        )
    width, height = figures.figure_size((axes.get_data_ratio(), 1))
    figure.set_size_inches(len(kinds) * (width + 0.9 * traffic), height)
    save_figure(out, figure, bbox_inches="tight")
    report({"out": str(out)}, f"Wrote {out}", as_json)
