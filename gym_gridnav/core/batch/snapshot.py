"""Snapshots: everything that decides how an episode goes on, apart from the settings."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.inline import DrawnByOrigin
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.core.plain import Plain, Values, adding

type Axes = tuple[int | str, ...]

NO_LEVEL = -1


def array_field(dtype: DTypeLike, *shape: int | str) -> Any:
    """Declare a snapshot's array. Axes of the same name must have the same length."""
    check = functools.partial(_checked_array, np.dtype(dtype), shape)
    return dataclasses.field(metadata={"check": check, "axes": shape})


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


def _arrays(fields: Mapping[str, Any]) -> Iterator[np.ndarray[Any, Any]]:
    for value in fields.values():
        yield from _arrays(value) if isinstance(value, Mapping) else [np.asarray(value)]


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot(Plain, DrawnByOrigin):
    """The state of one environment. Stepping the environment never changes it."""

    MIGRATIONS: ClassVar[tuple[Callable[[Values], Values], ...]] = (adding(level=NO_LEVEL),)
    CHANCE: ClassVar[tuple[str, ...]] = ("rng", "level")  # These do not make a start another one.

    t: int = integer_field()
    terminated: bool = flag_field()
    rng: int = integer_field(high=2**64 - 1)
    level: int = dataclasses.field(  # which one of a level set the episode started from
        default=NO_LEVEL,
        kw_only=True,
        metadata={"check": lambda name, value, _: checks.integer(name, value, NO_LEVEL)},
    )

    @classmethod
    def of_fields(cls, fields: dict[str, Any]) -> Self:
        """From all of them. A frozen dataclass's own constructor is several times as slow."""
        state = object.__new__(cls)
        vars(state).update(fields)
        return state

    def start_digest(self) -> bytes:
        """Equal for two snapshots that differ only in their ``CHANCE``."""
        digest = hashlib.blake2b(digest_size=16)
        for array in _arrays({x: value for x, value in vars(self).items() if x not in self.CHANCE}):
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.digest()

    def checked(self, **lengths: int) -> Self:
        """This snapshot with every field of its declared type, and its axes of ``lengths``."""
        values, by_name = vars(self), self._field_checks().items()
        try:
            return self.of_fields({x: check(x, values[x], lengths) for x, check in by_name})
        except SettingError as error:
            raise StateError(f"the state's {error}") from None

    def checked_for(
        self, shape: tuple[int, int], grid: str, may_be_smaller: bool, **lengths: int
    ) -> Self:
        """``checked``, with the field named ``grid`` as large as ``shape``, or perhaps smaller."""
        if not may_be_smaller:
            axes = self.__dataclass_fields__[grid].metadata["axes"]
            lengths[axes[0]], lengths[axes[1]] = shape
            return self.checked(**lengths)
        state = self.checked(**lengths)
        found = getattr(state, grid).shape
        if not (0 < found[0] <= shape[0] and 0 < found[1] <= shape[1]):
            raise StateError(f"the state's {grid} has shape {found}, but at most {shape} fits")
        return state

    @classmethod
    @functools.cache
    def _field_checks(cls) -> dict[str, Callable[[str, Any, dict[str, int]], Any]]:
        return {field.name: field.metadata["check"] for field in dataclasses.fields(cls)}
