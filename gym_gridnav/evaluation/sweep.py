"""``evaluate``: a policy or a planner, over tasks × numbers of agents × seeds."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, Literal

import cloudpickle

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.evaluation.contestants import Contestant, Planner
from gym_gridnav.evaluation.ledger import Key, Ledger, locked
from gym_gridnav.evaluation.pools import run_all, workers_at
from gym_gridnav.evaluation.report import Report, may_plot_to
from gym_gridnav.evaluation.resuming import check_stored, is_settled
from gym_gridnav.evaluation.stamps import Stamps
from gym_gridnav.evaluation.tasks import Task, make_tasks
from gym_gridnav.io.files import PathLike, as_path
from gym_gridnav.io.lookup import find_map


def evaluate(
    policy: PathLike | Callable[[Any], Any] | None = None,
    *,
    planner: str | Planner | None = None,
    vec_normalize: PathLike | Literal[False] | None = None,
    envs: str | Iterable[str] = "gridnav/MAPF-v0",
    maps: PathLike | Iterable[PathLike] = (),
    agents: int | Iterable[int] = (),
    seeds: int | Iterable[int] | None = None,
    levels: Iterable[Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    maps_dir: PathLike | None = None,
    scen_dir: PathLike | None = None,
    time_limit: float | None = 10.0,
    max_iterations: int | None = None,
    case_timeout: float = 600.0,
    out: PathLike | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Run every case in a worker, and report. ``docs/training.md`` describes the arguments."""
    contestant = Contestant.of(policy, planner, time_limit, max_iterations, vec_normalize)
    timeout = checks.number("case_timeout", case_timeout, 0.001, 1e9)
    resume = checks.flag("resume", resume)
    workers = None if workers is None else checks.integer("workers", workers, 1)
    file = None if out is None else as_path(out)
    if file is not None and file.suffix.lower() != ".csv":
        raise SettingError(f"out must be a .csv, not {file}")
    settings = {**(settings or {}), **checks.given(levels=levels)}
    if has_levels := settings.get("levels") is not None:
        checks.unused("with levels, which are each played once", seeds=seeds, maps=maps or None)
    layouts = [each if each in GENERATORS else find_map(each, maps_dir) for each in _listed(maps)]
    axes = _listed(envs), layouts, _listed(agents)
    tasks = list(make_tasks(*axes, settings, scen_dir, contestant))
    if has_levels and tasks:
        settings["levels"] = tasks[0].settings["levels"]
    cases = _cases(tasks, len(settings["levels"]) if has_levels else 10 if seeds is None else seeds)

    def message(key: Key) -> bytes:
        return cloudpickle.dumps((contestant, *cases[key]))

    stamps = Stamps(contestant, settings, tasks)
    with nullcontext() if file is None else locked(file):
        ledger = Ledger(file, [task.name for task in tasks])
        if file is not None:
            check_stored(file, ledger, stamps, resume)
        waiting = [key for key in cases if not is_settled(ledger.rows.get(key), timeout)]
        with (
            workers_at(ray) as (start, cpus),
            closing(run_all(waiting, message, start, workers or cpus, timeout)) as results,
        ):
            for finished, (key, figures) in enumerate(results, len(cases) - len(waiting) + 1):
                ledger.add(key, figures, stamps.of(*key[:2]))
                if progress:
                    progress(finished, len(cases))
        report = Report([ledger.rows[key] for key in cases])
        if file is not None:
            _plot_beside(file, report)
    return report


def _plot_beside(file: Path, report: Report) -> None:
    if may_plot_to(plot := file.with_suffix(".png")):
        report.plot(plot)
    else:
        advice = "delete it and run again for a new plot"
        warnings.warn(f"{plot} may not be a sweep's plot, so it was kept; {advice}", stacklevel=3)


def _cases(tasks: list[Task], seeds: int | Iterable[int]) -> dict[Key, tuple[Task, int]]:
    seeds = range(checks.integer("seeds", seeds, 1, 10**7)) if isinstance(seeds, int) else seeds
    seeds = [checks.seed(seed) for seed in dict.fromkeys(seeds)]
    cases = {
        (task.name, task.agents, seed): (task.for_seed(seed), seed)
        for task in tasks
        for seed in seeds
    }
    if not cases or len(cases) < len(tasks) * len(seeds):
        raise SettingError("there must be at least one case, and no two tasks of one name")
    return cases


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | os.PathLike) else list(value)
