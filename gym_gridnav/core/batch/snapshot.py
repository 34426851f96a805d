"""Snapshots: everything that decides how an episode goes on, apart from the settings."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.core.plain import Plain

Axes: TypeAlias = tuple[int | str, ...]


def array_field(dtype: DTypeLike, *shape: int | str) -> Any:
    """Declare a snapshot's array. Axes of the same name must have the same length."""
    check = functools.partial(_checked_array, np.dtype(dtype), shape)
    return dataclasses.field(metadata={"check": check})


def integer_field(high: int = MAX_STEPS) -> Any:
    return checked_field(lambda name, value: checks.integer(name, value, 0, high))


def number_field() -> Any:
    return checked_field(checks.number)


def flag_field() -> Any:
    return checked_field(checks.flag)


def text_field() -> Any:
    return checked_field(checks.text)


def checked_field(check: Callable[[str, Any], Any], **metadata: Any) -> Any:
    return dataclasses.field(
        metadata={"check": lambda name, value, _: check(name, value), **metadata}
    )


def _checked_array(
    dtype: np.dtype[Any], axes: Axes, name: str, value: Any, lengths: dict[str, int]
) -> Any:
    array = checks.numeric_array(name, value)
    if array.shape == (0,):  # As a list, an empty array has lost its other axes.
        others = [lengths.get(axis, 0) if isinstance(axis, str) else axis for axis in axes[1:]]
        array = array.reshape(0, *others)
    if array.ndim != len(axes):
        raise SettingError(f"{name} must have axes {axes}, not {array.shape}")
    for axis, length in zip(axes, array.shape, strict=True):
        if length != (lengths.setdefault(axis, length) if isinstance(axis, str) else axis):
            expected = tuple(lengths.get(str(each), each) for each in axes)
            raise SettingError(f"{name} has shape {array.shape}, but must have {expected}")
    if dtype.kind == "f":
        return checks.finite(name, array).astype(dtype, copy=False)
    if array.dtype == dtype:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    if not np.array_equal(converted, array):
        raise SettingError(f"{name} holds values that are not {dtype}")
    return converted


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot(Plain):
    """The state of one environment. Stepping the environment never changes it."""

    t: int = integer_field()
    terminated: bool = flag_field()
    rng: int = integer_field(high=2**64 - 1)

    def checked(self, **lengths: int) -> Self:
        """This snapshot with every field of its declared type, and its axes of ``lengths``."""
        values, by_name = vars(self), self._field_checks().items()
        try:
            return type(self)(*[check(name, values[name], lengths) for name, check in by_name])
        except SettingError as error:
            raise StateError(f"the state's {error}") from None

    @classmethod
    @functools.cache
    def _field_checks(cls) -> dict[str, Callable[[str, Any, dict[str, int]], Any]]:
        return {field.name: field.metadata["check"] for field in dataclasses.fields(cls)}
