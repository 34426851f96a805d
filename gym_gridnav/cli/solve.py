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
    "unsolvable": "Unsolvable: no {plan} exists.",
    "timeout": "Timeout: no {plan} was found, though one may exist.",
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
    objective: Annotated[
        str, Option(help="What to minimise: sum_of_costs or makespan.")
    ] = "sum_of_costs",
    suboptimality: Annotated[
        float | None, Option(help="Stop once proved within this factor of the optimum, such as 1.")
    ] = None,
    max_makespan: Annotated[
        int | None, Option("--max_makespan", help="Everybody must arrive by this time.")
    ] = None,
    initial: Annotated[Path | None, Option(help="A valid plan to improve.")] = None,
    history: Annotated[Path | None, Option(help="Write the cost over time to this .csv.")] = None,
    seed: options.Seed = 0,
    max_iterations: Annotated[
        int | None, Option("--max_iterations", help="A limit that makes the plan reproducible.")
    ] = None,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Plan collision-free paths. Ctrl-C stops early and keeps the best plan so far."""
    from gym_gridnav.cli.destinations import ANIMATION, PLAN, TABLE, check_outputs
    from gym_gridnav.cli.sources import Source, load_plan
    from gym_gridnav.io.files import files_read
    from gym_gridnav.io.plans import save_paths
    from gym_gridnav.io.video import VideoWriter
    from gym_gridnav.io.writing import whole_file
    from gym_gridnav.planners.mapf import solver
    from gym_gridnav.recording import animate_paths

    with files_read() as inputs:
        given = None if initial is None else load_plan(initial, k)
        agents = k if given is None else given.shape[1]
        instance = Source(map, scen, offset, maps_dir, scen_dir).instance(agents, seed)
    if gif is not None:
        VideoWriter(gif, fps)  # A bad rate or a missing extra should not wait for the search.
    check_outputs(inputs, (out, PLAN), (gif, ANIMATION), (history, TABLE))

    with progress_bar("Planning (the first run also compiles)") as bar:
        solver.compile_now(refine or max_makespan is not None)
        start = time.perf_counter()

        def progress(cost: int, bound: int) -> None:
            status = f"cost {cost}, {cost / max(1, bound):.4f} times the proved bound"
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
                objective=objective,
                suboptimality=suboptimality,
                max_makespan=max_makespan,
                initial=given,
                progress=progress,
                should_stop=interrupted.is_set,
            )
    result = {
        key: value for key, value in vars(solution).items() if key not in ("paths", "instance")
    }
    result["seconds"] = round(time.perf_counter() - start, 3)
    if interrupted.is_set():
        note("Interrupted.")
    plan = "plan" if max_makespan is None else f"plan of at most {max_makespan} steps"
    if solution.paths is None:
        report(result, _FAILURES[solution.status].format(plan=plan), as_json, failed=True)
        return

    lines = [
        f"Solved: {instance.num_agents} agents, sum of costs {solution.sum_of_costs} (lower bound "
        f"{solution.lower_bound}), makespan {solution.makespan}, in {result['seconds']} s."
    ]
    if (is_optimal := result[objective] == solution.proved_bound) or refine:
        proved = f"No {plan} has a {objective.replace('_', ' ')} below {solution.proved_bound}"
        lines.append(f"{proved}, so this one is proved optimal." if is_optimal else f"{proved}.")
    if history is not None:
        with whole_file(history) as file:
            rows = (f"{seconds:.6f},{value}\n" for seconds, value in solution.history)
            file.write("".join([f"seconds,{objective}\n", *rows]).encode())
        lines.append(f"Wrote {history}")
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
