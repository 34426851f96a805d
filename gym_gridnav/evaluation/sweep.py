"""``evaluate``: a policy or a planner, over tasks × numbers of agents × seeds."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

import cloudpickle

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.generators import GENERATORS
from gym_gridnav.evaluation import fingerprints
from gym_gridnav.evaluation.contestants import Contestant, Planner
from gym_gridnav.evaluation.ledger import Key, Ledger
from gym_gridnav.evaluation.pools import run_all, workers_at
from gym_gridnav.evaluation.report import Report
from gym_gridnav.evaluation.tasks import Task, make_tasks
from gym_gridnav.io.files import PathLike, as_path
from gym_gridnav.io.lookup import find_map


def evaluate(
    policy: PathLike | Callable[[Any], Any] | None = None,
    *,
    planner: str | Planner | None = None,
    envs: str | Iterable[str] = "gridnav/MAPF-v0",
    maps: PathLike | Iterable[PathLike] = (),
    agents: int | Iterable[int] = (),
    seeds: int | Iterable[int] = 10,
    settings: Mapping[str, Any] | None = None,
    maps_dir: PathLike | None = None,
    scen_dir: PathLike | None = None,
    time_limit: float | None = 10.0,
    max_iterations: int | None = None,
    case_timeout: float = 600.0,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Run every case in a worker, and report. ``docs/training.md`` describes the arguments."""
    contestant = Contestant.of(policy, planner, time_limit, max_iterations)
    timeout = checks.number("case_timeout", case_timeout, 0.001, 1e9)
    file = None if out is None else as_path(out)
    if file is not None and file.suffix.lower() != ".csv":
        raise SettingError(f"out must be a .csv, not {file}")
    settings = dict(settings or {})
    layouts = [each if each in GENERATORS else find_map(each, maps_dir) for each in _listed(maps)]
    axes = _listed(envs), layouts, _listed(agents)
    tasks = list(make_tasks(*axes, settings, scen_dir, planner is not None))
    cases = _cases(tasks, seeds)

    def message(key: Key) -> bytes:
        return cloudpickle.dumps((contestant, *cases[key]))

    sweep = f"{fingerprints.of_request(contestant, settings)}-{fingerprints.of_weights(contestant)}"
    ledger = Ledger(file, sweep, {task[:2]: fingerprints.of_files(task) for task in tasks})
    waiting = [key for key in cases if key not in ledger.rows]
    with workers_at(ray) as (start, cpus):
        count = checks.integer("workers", checks.given_or(workers, cpus), 1)
        with closing(run_all(waiting, message, start, count, timeout)) as results:
            for finished, (key, figures) in enumerate(results, len(cases) - len(waiting) + 1):
                ledger.add(key, figures)
                if progress:
                    progress(finished, len(cases))
    report = Report([ledger.rows[key] for key in cases])
    if file is not None:
        report.plot(file.with_suffix(".png"))
    return report


def _cases(tasks: list[Task], seeds: int | Iterable[int]) -> dict[Key, tuple[Task, int]]:
    seeds = range(checks.integer("seeds", seeds, 1, 10**7)) if isinstance(seeds, int) else seeds
    seeds = [checks.seed(seed) for seed in dict.fromkeys(seeds)]
    cases = {(task.name, task.agents, seed): (task, seed) for task in tasks for seed in seeds}
    if not cases or len(cases) < len(tasks) * len(seeds):
        raise SettingError("there must be at least one case, and no two tasks of one name")
    return cases


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | os.PathLike) else list(value)
