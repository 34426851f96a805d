"""Snapshots: everything that decides how an episode goes on, apart from the settings."""

import copy
import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.limits import MAX_STEPS


def array_field(dtype: DTypeLike, *shape: int | str) -> Any:
    """Declare a snapshot's array. Axes of the same name must have the same length."""
    return dataclasses.field(metadata={"dtype": np.dtype(dtype), "shape": shape})


def integer_field(high: int = MAX_STEPS) -> Any:
    return dataclasses.field(metadata={"check": functools.partial(checks.integer, high=high)})


def number_field() -> Any:
    return dataclasses.field(metadata={"check": checks.number})


def flag_field() -> Any:
    return dataclasses.field(metadata={"check": checks.flag})


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of one environment. Stepping the environment never changes it."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1

    t: int = integer_field()
    terminated: bool = flag_field()
    rng: int = integer_field(high=2**64 - 1)

    def serialize(self) -> dict[str, Any]:
        """A versioned dict of plain values and arrays, which ``deserialize`` reverses."""
        return {"format": self.FORMAT, "version": self.VERSION, **copy.deepcopy(vars(self))}

    @classmethod
    def deserialize(cls, data: Mapping[str, Any]) -> Self:
        """The snapshot that ``serialize`` described. Arrays may have become nested lists."""
        values = unwrap(data, cls, cls.FORMAT, cls.VERSION)
        return copy.deepcopy(cls(**values).checked())

    def checked(self, **lengths: int) -> Self:
        """This snapshot with every field of its declared type, and its axes of ``lengths``."""
        values = {}
        try:
            for field in dataclasses.fields(self):
                value, rule = getattr(self, field.name), field.metadata
                if "check" in rule:
                    values[field.name] = rule["check"](field.name, value)
                else:
                    values[field.name] = _checked_array(field.name, value, rule, lengths)
        except SettingError as error:
            raise StateError(f"the state's {error}") from None
        return type(self)(**values)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )


def unwrap(data: object, cls: Any, expected_format: str, version: int) -> dict[str, Any]:
    """The fields of a serialized dataclass, once its format and version are known to be ours."""
    if not isinstance(data, Mapping):
        raise StateError(f"a serialized state is a dict, not a {type(data).__name__}")
    values = dict(data)
    found_format, found_version = values.pop("format", None), values.pop("version", None)
    if str(found_format) != expected_format:
        raise StateError(f"expected a state of format {expected_format!r}, not {found_format!r}")
    if str(found_version) != str(version):
        raise StateError(f"this release reads state version {version}, not {found_version!r}")
    names = {field.name for field in dataclasses.fields(cls)}
    if missing := names - values.keys():
        raise StateError(f"the state lacks {', '.join(sorted(missing))}")
    if unknown := values.keys() - names:
        raise StateError(f"a state of this format has no {', '.join(sorted(map(str, unknown)))}")
    return values


def _checked_array(name: str, value: Any, rule: Mapping[str, Any], lengths: dict[str, int]) -> Any:
    array = checks.numeric_array(name, value)
    if array.shape == (0,):  # As a list, an empty array has lost its other axes.
        array = array.reshape(
            0, *(lengths.get(x, 0) if isinstance(x, str) else x for x in rule["shape"][1:])
        )
    if array.ndim != len(rule["shape"]):
        raise StateError(f"the state's {name} must have axes {rule['shape']}, not {array.shape}")
    expected = tuple(
        lengths.setdefault(axis, length) if isinstance(axis, str) else axis
        for axis, length in zip(rule["shape"], array.shape, strict=True)
    )
    if array.shape != expected:
        raise StateError(f"the state's {name} has shape {array.shape}, but must have {expected}")
    if rule["dtype"].kind == "f":
        return checks.finite_array(name, array, *array.shape)
    if array.dtype == rule["dtype"]:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(rule["dtype"])
    if not np.array_equal(converted, array):
        raise StateError(f"the state's {name} holds values that are not {rule['dtype']}")
    return converted
