"""``evaluate``: a policy or a planner, over tasks × numbers of agents × seeds."""

import hashlib
import inspect
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.generators import GENERATORS
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.evaluation.cases import Case, Contestant, Planner
from gym_gridnav.evaluation.importing import find_spec, import_users_object
from gym_gridnav.evaluation.ledger import Ledger
from gym_gridnav.evaluation.pools import run_all, workers_at
from gym_gridnav.evaluation.report import Report
from gym_gridnav.io.files import PathLike, as_path, readable
from gym_gridnav.io.lookup import DEFAULT_SCENARIO, find_map, find_scen, read_grid
from gym_gridnav.sim.mapf.config import STAY

_MAPF_ENTRY_POINT = "gym_gridnav.envs:MAPFEnv"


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
    if (policy is None) == (planner is None):
        raise SettingError("give either a policy or a planner")
    limit = None if time_limit is None else checks.number("time_limit", time_limit, 0)
    iterations = (
        None if max_iterations is None else checks.integer("max_iterations", max_iterations)
    )
    contestant = Contestant(_policy(policy), _planner(planner), limit, iterations)
    timeout = checks.number("case_timeout", case_timeout, 0.001, 1e9)
    seeds = range(checks.integer("seeds", seeds, 1, 10**7)) if isinstance(seeds, int) else seeds
    seeds, settings = [checks.seed(seed) for seed in dict.fromkeys(seeds)], dict(settings or {})
    layouts = [each if each in GENERATORS else find_map(each, maps_dir) for each in _listed(maps)]
    tasks = list(
        _tasks(_listed(envs), layouts, _listed(agents), settings, scen_dir, planner is not None)
    )
    cases = {
        (name, k, seed): Case(name, k, seed, spec, own)
        for name, k, spec, own in tasks
        for seed in seeds
    }
    if not cases or len(cases) < len(tasks) * len(seeds):
        raise SettingError("there must be at least one case, and no two tasks of one name")

    file = None if out is None else as_path(out)
    if file is not None and file.suffix.lower() != ".csv":
        raise SettingError(f"out must be a .csv, not {file}")
    ledger = Ledger(file, _digest(contestant, settings))
    done = {(row["task"], row["agents"], row["seed"]) for row in ledger.rows}
    waiting = [case for key, case in cases.items() if key not in done]
    with workers_at(ray) as (start, cpus):
        count = checks.integer("workers", checks.given_or(workers, cpus), 1)
        results = run_all(
            waiting, lambda case: cloudpickle.dumps((contestant, case)), start, count, timeout
        )
        with closing(results):
            for finished, (case, figures) in enumerate(results, len(cases) - len(waiting) + 1):
                ledger.add({"task": case.task, "agents": case.agents, "seed": case.seed, **figures})
                if progress:
                    progress(finished, len(cases))

    rows = {(row["task"], row["agents"], row["seed"]): row for row in ledger.rows}
    report = Report([rows[key] for key in cases])
    if file is not None:
        report.plot(file.with_suffix(".png"))
    return report


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | os.PathLike) else list(value)


def _policy(policy: Any) -> Any:
    if policy is None or policy in ("random", "expert"):
        return policy
    if isinstance(policy, os.PathLike) or str(policy).lower().endswith(".zip"):
        return readable(policy).read_bytes()
    return _function("policy", policy, "random, expert, a .zip")


def _planner(planner: Any) -> Any:
    return planner if planner in (None, "ours") else _function("planner", planner, "ours")


def _function(name: str, given: Any, others: str) -> Callable[..., Any]:
    if not callable(given) and ":" not in str(given):
        raise SettingError(f"{name} must be {others} or module:function, not {given!r}")
    function = given if callable(given) else import_users_object(given)
    # A user's own module travels with its cases. Installed packages are expected on the workers.
    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None)
    is_own = (
        file and "site-packages" not in file and not file.startswith(sysconfig.get_path("stdlib"))
    )
    if module and is_own and not module.__name__.startswith("gym_gridnav"):
        cloudpickle.register_pickle_by_value(module)
    return function


def _tasks(
    envs: list[str],
    maps: list[Any],
    agents: list[Any],
    settings: dict[str, Any],
    scen_dir: PathLike | None,
    for_planner: bool,
) -> Iterator[tuple[str, int | None, Any, dict[str, Any]]]:
    """Each task's name, agents, spec and settings. Making it here finds bad input at once."""
    for spec in map(find_spec, envs):
        for layout in maps or [None]:
            for count in agents or [None]:
                own = settings | {
                    k: v for k, v in (("map", layout), ("num_agents", count)) if v is not None
                }
                if isinstance(layout, Path) and spec.entry_point == _MAPF_ENTRY_POINT:
                    own["scen"] = _scenario(layout, settings, scen_dir)
                with gymnasium.make(spec, **own) as env:
                    ours = env.unwrapped
                if for_planner and not (isinstance(ours, MAPFEnv) and ours.config.on_goal == STAY):
                    raise SettingError(f"a planner needs MAPF with on_goal='stay', not {spec.id}")
                name = spec.id if layout is None else Path(layout).stem
                name = f"{spec.name} {name}" if layout is not None and len(envs) > 1 else name
                yield name, getattr(ours, "num_agents", None), spec, _without_files(ours, own)


def _scenario(map_file: Path, settings: dict[str, Any], scen_dir: PathLike | None) -> Path | None:
    """The one that was named, or else the map's usual one if it has it."""
    name = settings.get("scen", DEFAULT_SCENARIO)
    try:
        return None if name is None else find_scen(name, map_file, scen_dir)
    except FileNotFoundError:
        if "scen" in settings or scen_dir is not None:
            raise
        return None


def _without_files(env: Any, settings: dict[str, Any]) -> dict[str, Any]:
    if isinstance(env, MAPFEnv) and env.config.instance is not None:
        rest = {k: v for k, v in settings.items() if k not in ("map", "scen", "offset")}
        return rest | {"instance": env.config.instance}
    layout = settings.get("map")
    if isinstance(layout, str | os.PathLike) and layout not in GENERATORS:
        return settings | {"map": read_grid(layout)[0]}
    return (
        settings | {"level": env.level}
        if "level" in settings and hasattr(env, "level")
        else settings
    )


def _digest(contestant: Contestant, settings: dict[str, Any]) -> str:
    parts: list[Any] = [
        sorted((k, vars(v) if hasattr(v, "__dict__") else v) for k, v in settings.items())
    ]
    for value in vars(contestant).values():
        parts.append(
            getattr(value, "__qualname__", type(value).__name__) if callable(value) else value
        )
        with suppress(OSError, TypeError):
            parts.append(inspect.getsource(value))
    with np.printoptions(threshold=sys.maxsize):
        return "s" + hashlib.sha256(repr(parts).encode()).hexdigest()[:11]
