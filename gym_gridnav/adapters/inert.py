"""What a pickle describes, read without importing or calling anything that it names."""

import io
import pickle
from typing import Any, ClassVar, Self

import numpy as np

from gym_gridnav.core.arrays import Array


class StandIn(dict[Any, Any]):
    """Takes the place of an object, and only remembers how it would have been built."""

    origin: ClassVar[str]  # the class or function that the pickle named, as module.name
    arguments: tuple[Any, ...]
    state: Any = None

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __new__(cls, *arguments: Any, **_: Any) -> Self:
        self = super().__new__(cls)
        self.arguments = arguments
        return self

    def __init__(self, *_: Any, **__: Any) -> None:
        """A dict's own would take the arguments for items."""

    def __call__(self, *arguments: Any) -> Self:
        return type(self)(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[StandIn]:
        return type("StandIn", (StandIn,), {"origin": f"{module}.{name}"})


def read(pickled: bytes) -> Any:
    """Plain values as they are, and a ``StandIn`` for anything else."""
    return _Reader(io.BytesIO(pickled)).load()


def as_array(value: Any) -> Array:
    """The numbers that a stand-in for a NumPy array or scalar holds."""
    if not isinstance(value, StandIn):
        return np.asarray(value)
    if value.origin.endswith(".scalar"):
        (kind, data), shape, order = value.arguments, (), "C"
    elif value.origin.endswith("._frombuffer"):  # from protocol 5 on
        data, kind, shape, order, *axes = value.arguments
        if axes and axes[0] is not None:  # stored in the order of its memory
            return _numbers(data, kind).reshape(shape).transpose(axes[0])
    else:
        _, shape, kind, is_fortran, data = value.state
        order = "F" if is_fortran else "C"
    return _numbers(data, kind).reshape(shape, order="F" if order == "F" else "C")


def _numbers(data: bytes, kind: StandIn) -> Array:
    return np.frombuffer(data, np.dtype(kind.state[1] + kind.arguments[0]))
