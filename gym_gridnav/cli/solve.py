import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report

_FAILURES = {
    "unsolvable": "Unsolvable: no plan exists.",
    "timeout": "Timeout: no plan was found, though one may exist.",
}


def solve(
    map: options.Map,
    scen: options.Scen = None,
    k: options.Agents = None,
    offset: options.Offset = 0,
    time_limit: Annotated[float, Option("--time_limit", help="Seconds, compilation aside.")] = 10,
    out: Annotated[Path | None, Option(help="Write the plan: .npy, or else (x, y) text.")] = None,
    gif: Annotated[Path | None, Option(help="Animate the plan, as a .gif or .mp4.")] = None,
    fps: options.Fps = 5,
    motion: options.Motion = "4",
    strict_diagonals: options.StrictDiagonals = True,
    refine: Annotated[bool, Option("--refine/--no_refine", help="Improve the first plan.")] = True,
    seed: options.Seed = 0,
    max_iterations: Annotated[
        int | None, Option("--max_iterations", help="A limit that makes the plan reproducible.")
    ] = None,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Plan collision-free paths. Ctrl-C stops early and keeps the best plan so far."""
    from gym_gridnav.cli.destinations import ANIMATION, PLAN, check_outputs
    from gym_gridnav.cli.sources import Source
    from gym_gridnav.io.files import files_read
    from gym_gridnav.io.plans import save_paths
    from gym_gridnav.io.video import VideoWriter
    from gym_gridnav.planners.mapf import solver
    from gym_gridnav.recording import animate_paths

    with files_read() as inputs:
        instance = Source(map, scen, offset, maps_dir, scen_dir).instance(k, seed)
    if gif is not None:
        VideoWriter(gif, fps)  # A bad rate or a missing extra should not wait for the search.
    check_outputs(inputs, (out, PLAN), (gif, ANIMATION))

    with progress_bar("Planning (the first run also compiles)") as bar:
        solver.compile_now(refine)
        start = time.perf_counter()

        def progress(cost: int, bound: int) -> None:
            status = f"cost {cost}, {cost / max(1, bound):.4f} times the lower bound"
            bar(time.perf_counter() - start, time_limit, status)

        with _interruption() as interrupted:
            solution = solver.solve(
                instance,
                time_limit,
                refine,
                motion,
                seed,
                max_iterations,
                strict_diagonals=strict_diagonals,
                progress=progress,
                should_stop=interrupted.is_set,
            )
    result = {key: value for key, value in vars(solution).items() if key != "paths"}
    result["seconds"] = round(time.perf_counter() - start, 3)
    if interrupted.is_set():
        note("Interrupted.")
    if solution.paths is None:
        report(result, _FAILURES[solution.status], as_json, failed=True)
        return

    lines = [
        f"Solved: {instance.num_agents} agents, sum of costs {solution.sum_of_costs} (lower bound "
        f"{solution.lower_bound}), makespan {solution.makespan}, in {result['seconds']} s."
    ]
    if out is not None:
        save_paths(out, solution.paths)
        lines.append(f"Wrote {out}")
    if gif is not None:
        with progress_bar(str(gif)) as bar:
            paths, goals = solution.paths, instance.goals
            animate_paths(
                instance.grid, paths, gif, goals, fps, highlight_collisions=False, progress=bar
            )
        lines.append(f"Wrote {gif}")
    report(result, "\n".join(lines), as_json)


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Within the block, Ctrl-C only sets an event."""
    event = threading.Event()
    usual = signal.signal(signal.SIGINT, lambda *_: event.set())
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, usual)
