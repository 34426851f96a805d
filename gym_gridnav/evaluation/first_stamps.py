"""The stamps of releases 0.1.0 and 0.2.0, whose recipes must never change.

Their parts are for the request, a function's weights and the files; 0.1.0 has only the first.
"""

import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.digests import digest
from gym_gridnav.evaluation.tasks import Task
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.tiles.level import Level


def is_first(stamp: str) -> bool:
    return stamp.startswith("s")


def names_files(stamp: str) -> bool:
    """Whether it shows that a file or an instance was played, so that seeds may be repeats."""
    return is_first(stamp) and "-" in stamp and not stamp.endswith(digest())


def difference(
    stamp: str, contestant: Contestant, settings: Mapping[str, Any], task: Task | None
) -> str | None:
    request, *rest = stamp.split("-")
    if request != _of_request(contestant, settings) or contestant.normalizer:
        return "another policy, planner or settings"
    if task and rest and rest[-1] != digest(*_file_contents(task)):
        return "another map, scenario or level"
    return None


def doubt(stamp: str, task: Task) -> str | None:
    if task.name != task.spec.id:
        return "an earlier release wrote it, without recording the environment"
    is_platformers_level = isinstance(task.settings.get("level"), list)  # These were left out.
    if is_platformers_level or ("-" not in stamp and _file_contents(task)):
        return "an earlier release wrote it, without recording the map or level"
    return None


def _of_request(contestant: Contestant, settings: Mapping[str, Any]) -> str:
    parts: list[Any] = [sorted((k, getattr(v, "__dict__", v)) for k, v in settings.items())]
    for field in ("policy", "planner", "time_limit", "max_iterations"):
        value = getattr(contestant, field)
        name = getattr(value, "__qualname__", type(value).__name__)
        parts.append(name if callable(value) else value)
        with suppress(OSError, TypeError):
            parts.append(inspect.getsource(value))
    with np.printoptions(threshold=sys.maxsize):
        return "s" + digest(repr(parts).encode())


def _file_contents(task: Task) -> list[bytes]:
    parts: list[bytes] = []
    for _, value in sorted(task.settings.items()):
        if isinstance(value, MAPFInstance):
            parts += [value.grid.tobytes(), value.starts.tobytes(), value.goals.tobytes()]
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            parts.append(value.tobytes())
        elif isinstance(value, Level):
            parts.append(str(value).encode())
    return parts
