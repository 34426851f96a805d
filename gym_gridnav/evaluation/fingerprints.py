"""What a sweep's stored rows remember of how they came about, so that results are never mixed.

Stored rows are compared with these, so their recipes must never change.
"""

import hashlib
import inspect
import io
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.tasks import Task
from gym_gridnav.sim.mapf.instance import MAPFInstance
from gym_gridnav.sim.tiles.level import Level


def of_request(contestant: Contestant, settings: Mapping[str, Any]) -> str:
    """Of what the user asked for: the settings, and a function's name and source."""
    parts: list[Any] = [sorted((k, getattr(v, "__dict__", v)) for k, v in settings.items())]
    for value in vars(contestant).values():
        name = getattr(value, "__qualname__", type(value).__name__)
        parts.append(name if callable(value) else value)
        with suppress(OSError, TypeError):
            parts.append(inspect.getsource(value))
    with np.printoptions(threshold=sys.maxsize):
        return "s" + _digest(repr(parts).encode())


def of_weights(contestant: Contestant) -> str:
    """Of what training changes behind a function's name."""
    weights = _Weights()
    weights.dump(contestant)
    return _digest(*sorted(weights.digests))


def of_files(task: Task) -> str:
    """Of what editing changes behind the names of a map, a scenario or a level."""
    parts: list[bytes] = []
    for _, value in sorted(task.settings.items()):
        if isinstance(value, MAPFInstance):
            parts += [value.grid.tobytes(), value.starts.tobytes(), value.goals.tobytes()]
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            parts.append(value.tobytes())
        elif isinstance(value, Level):
            parts.append(str(value).encode())
    return _digest(*parts)


class _Weights(cloudpickle.Pickler):
    """Finds the floating-point arrays and tensors that would travel to a worker."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.digests: set[bytes] = set()

    def persistent_id(self, value: Any) -> str | None:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            value = value.detach().cpu().to_dense().double().numpy()
        if not (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
            return None
        self.digests.add(hashlib.sha256(value.tobytes()).digest())
        return "weights"


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:11]
