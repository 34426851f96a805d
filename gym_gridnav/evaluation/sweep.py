"""``evaluate``: contestants × tasks × scenarios × numbers of agents × seeds."""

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
from gym_gridnav.evaluation.contestants import Contestant, contestants_of
from gym_gridnav.evaluation.ledger import Key, Ledger, locked
from gym_gridnav.evaluation.plot_files import may_plot_to
from gym_gridnav.evaluation.pools import run_all, workers_at
from gym_gridnav.evaluation.programs import Program
from gym_gridnav.evaluation.report import Report
from gym_gridnav.evaluation.resuming import check_stored, is_settled
from gym_gridnav.evaluation.stamps import Stamps
from gym_gridnav.evaluation.task_lists import TaskList
from gym_gridnav.evaluation.tasks import Task
from gym_gridnav.io.files import PathLike, as_path
from gym_gridnav.io.lookup import find_map

_USUAL_SEEDS = 10
_MOST_CASES = 10**7


def evaluate(
    policy: Any = None,
    *,
    planner: Any = None,
    solver: str | Iterable[str] | Mapping[str, str] | None = None,
    vec_normalize: PathLike | Literal[False] | None = None,
    envs: str | Iterable[str] = "gridnav/MAPF-v0",
    maps: PathLike | Iterable[PathLike] = (),
    scens: PathLike | Iterable[PathLike] | None = None,
    suite: str | Iterable[str] = (),
    agents: int | Iterable[int] = (),
    seeds: int | Iterable[int] | None = None,
    first_seed: int = 0,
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
    """Score policies and planners on many cases, each in a worker. See ``docs/evaluation.md``.

    Args:
        policy: "random", "expert", "learned", a ``LearnedPolicy`` or its .npz, a saved model's
            .zip, a function of the observation or its "module:function". Like the next two it
            may be a list, or a dict by name.
        planner: "ours", or a function from a ``MAPFInstance`` to paths, a solution or None.
        solver: an outside program, as "NAME=COMMAND".
        vec_normalize: the saved statistics of a model that was trained under ``VecNormalize``.
        envs: ids. The sweep covers every combination of these, the maps and the agents.
        maps: names, paths or generators.
        scens: names, paths or patterns of the maps' scenarios; by default "random-*".
        suite: POGEMA suites, such as "pogema-mazes", in place of maps and scenarios.
        agents: numbers of agents; for a suite, by default those of the benchmark.
        seeds: how many, or which; by default one for a scenario or a suite, and otherwise 10.
        first_seed: where a count of seeds begins.
        levels: a level set, in place of seeds. Each level is played once.
        settings: for the environments.
        maps_dir: the only folder to look for maps in.
        scen_dir: the same for scenarios.
        time_limit: seconds for each plan of a planner or a solver; None for no limit.
        max_iterations: for our planner, a limit that makes its plans reproducible.
        case_timeout: seconds after which any case fails, compilation included.
        out: a .csv that gains a row as each case ends, and a plot beside it. Sweeps resume from it.
        resume: keep the rows of ``out`` even if your code may have changed.
        workers: processes; by default one for each CPU.
        ray: the address of a Ray cluster to run on.
        progress: told how many cases are done, and how many there are.
    """
    contestants = contestants_of(policy, planner, solver, time_limit, max_iterations, vec_normalize)
    _check_programs(contestants, ray)
    timeout = checks.number("case_timeout", case_timeout, 0.001, 1e9)
    resume = checks.flag("resume", resume)
    workers = None if workers is None else checks.integer("workers", workers, 1)
    file = None if out is None else as_path(out)
    if file is not None and file.suffix.lower() != ".csv":
        raise SettingError(f"out must be a .csv, not {file}")
    settings = {**(settings or {}), **checks.given(levels=levels, scen=scens)}
    if has_levels := settings.get("levels") is not None:
        given = {"seeds": seeds, "first_seed": first_seed or None, "maps": maps or None}
        checks.unused("with levels, which are each played once", **given)

    tasks = TaskList(contestants, _listed(envs), _listed(agents), settings)
    layouts = [each if each in GENERATORS else find_map(each, maps_dir) for each in _listed(maps)]
    if suites := _listed(suite):
        checks.unused("with a suite", maps=layouts or None)
        tasks.add_suites(suites)
    else:
        tasks.add_maps(layouts, scen_dir)
    if has_levels and tasks.all:
        settings["levels"] = tasks.all[0].settings["levels"]
        seeds = len(settings["levels"])
    cases = _cases(contestants, tasks, seeds, checks.seed(first_seed))

    def message(key: Key) -> bytes:
        contestant, task = cases[key]
        return cloudpickle.dumps((contestant, task.for_seed(key.seed), key.seed))

    stamps = Stamps(contestants, settings, tasks.all)
    with nullcontext() if file is None else locked(file):
        ledger = Ledger(file, {name or "" for key in cases for name in key[:2]})
        if file is not None:
            check_stored(file, ledger, stamps, resume)
        waiting = [key for key in cases if not is_settled(ledger.rows.get(key), timeout)]
        with (
            workers_at(ray) as (start, cpus),
            closing(run_all(waiting, message, start, workers or cpus, timeout)) as results,
        ):
            for finished, (key, figures) in enumerate(results, len(cases) - len(waiting) + 1):
                ledger.add(key, figures, stamps.of(key))
                if progress:
                    progress(finished, len(cases))
        report = Report([ledger.rows[key] for key in cases], tasks.skipped)
        if file is not None:
            _plot_beside(file, report)
    return report


def _check_programs(contestants: list[Contestant], ray: str | None) -> None:
    for program in (x.planner for x in contestants if isinstance(x.planner, Program)):
        if ray is None:
            program.check_is_here()
        else:
            advice = "It must exist on every worker of the Ray cluster, at that path"
            warnings.warn(
                f"the solver {program.words[0]} is not sent along. {advice}.", stacklevel=3
            )


def _plot_beside(file: Path, report: Report) -> None:
    if may_plot_to(plot := file.with_suffix(".png")):
        report.plot(plot)
    else:
        advice = "delete it and run again for a new plot"
        warnings.warn(f"{plot} may not be a sweep's plot, so it was kept; {advice}", stacklevel=3)


def _cases(
    contestants: list[Contestant], tasks: TaskList, seeds: int | Iterable[int] | None, first: int
) -> dict[Key, tuple[Contestant, Task]]:
    """Contestants take turns on each instance, so that a busy machine slows them alike."""
    if isinstance(seeds, int):
        seeds = range(first, first + checks.integer("seeds", seeds, 1, _MOST_CASES))
    elif seeds is not None:
        checks.unused("with a list of seeds", first_seed=first or None)
        seeds = [checks.seed(seed) for seed in dict.fromkeys(seeds)]
    if len(contestants) * len(tasks.all) * len(seeds or [first]) > _MOST_CASES:
        raise SettingError(f"a sweep has at most {_MOST_CASES:,} cases")
    cases = {}
    for task in tasks.all:
        usual = range(first, first + (1 if task.scenario else _USUAL_SEEDS))
        for seed in usual if seeds is None else seeds:
            for contestant in contestants:
                key = Key(contestant.name, task.name, task.scenario, task.agents, seed)
                if key in cases:
                    raise SettingError(f"two tasks are called {task.name} {task.scenario or ''}")
                cases[key] = contestant, task
    if not cases:
        raise SettingError(" ".join(["there must be at least one case.", *tasks.skipped]))
    return cases


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | os.PathLike) else list(value)
