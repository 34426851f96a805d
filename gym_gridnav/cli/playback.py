from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report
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
    steps: Annotated[
        tuple[int, int] | None, Option(help="Only these steps.", metavar="FIRST LAST")
    ] = None,
    region: options.Region = None,
    agents: options.Singled = None,
    pixels: options.Pixels = None,
    caption: options.Caption = True,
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
    from gym_gridnav.cli.sources import Source, load_review
    from gym_gridnav.io.files import files_read
    from gym_gridnav.recording import Shown, animate_plan
    from gym_gridnav.render.renderer import Renderer

    source = Source(map, scen, offset, maps_dir, scen_dir)
    file = options.either("paths", file, paths)
    with files_read() as inputs:
        plan = load_review(source, file, k, task, connectivity, strict_diagonals, on_goal)
    check_outputs(inputs, (out, ANIMATION))
    shown = Shown(
        steps, stride, region, options.numbers("agents", agents), not no_collision_highlight
    )
    with progress_bar(str(out)) as progress:
        animate_plan(plan, shown, Renderer(pixels, caption), out, fps, progress)
    verdict, count, (first, last) = plan.verdict(), len(plan.costs), plan.checked_steps(steps)
    lines = [] if verdict["ok"] else [describe(verdict, count)]
    lines.append(f"Wrote {out}: {count} agents, {last - first} steps.")
    result = {"out": str(out), "num_agents": count, "steps": last - first}
    report(result | {"first_error": verdict["first_error"]}, "\n".join(lines), as_json)
