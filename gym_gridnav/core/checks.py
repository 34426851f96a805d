"""Checks that turn what a user passed into plain, trusted values, or raise ``SettingError``."""

import math
import reprlib
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array, frozen
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import MAX_COORDINATE, MAX_STEPS, check_cells


def integer(name: str, value: object, low: int = 0, high: int = MAX_STEPS) -> int:
    if type(value) is int and low <= value <= high:  # Asking an abstract base class is slow.
        return value
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise SettingError(f"{name} must be an integer, not {reprlib.repr(value)}")
    if not low <= int(value) <= high:
        bound = f"at least {low:,}" if int(value) < low else f"at most {high:,}"
        raise SettingError(f"{name} must be {bound}, not {value}")
    return int(value)


def seed(value: object) -> int:
    return integer("seed", value, high=2**128)


def radius(value: object) -> int:
    return integer("obs_radius", value, 1, 1024)


def given_or(value: object, default: object) -> object:
    return default if value is None else value


def given(**settings: Any) -> dict[str, Any]:
    """Those that are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def number(name: str, value: object, low: float = -1e30, high: float = 1e30) -> float:
    if type(value) is float and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        raise SettingError(f"{name} must be a number, not {reprlib.repr(value)}")
    if value < low or not value <= high:
        raise SettingError(f"{name} must be between {low:g} and {high:g}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise SettingError(f"{name} must be text")
    return value


def choice(name: str, value: object, options: Collection[str]) -> str:
    """One of ``options``. An integer counts as its digits, so that ``motion=8`` works."""
    if not isinstance(value, (str, Integral)) or str(value) not in options:
        listed = ", ".join(map(repr, options))
        raise SettingError(f"{name} must be one of {listed}, not {reprlib.repr(value)}")
    return str(value)


def colour(value: Any) -> tuple[int, int, int]:
    if isinstance(value, Sequence | np.ndarray) and len(value) == 3:
        red, green, blue = (integer("rgb", part, 0, 255) for part in value)
        return red, green, blue
    raise SettingError(f"rgb must be three integers from 0 to 255, not {reprlib.repr(value)}")


def unused(situation: str, **settings: object) -> None:
    """Refuse settings that would have no effect."""
    for name in given(**settings):
        raise SettingError(f"{name} cannot be used {situation}")


def reset_options(
    options: Mapping[str, Any], known: Mapping[str, Callable[[Any], Any]]
) -> dict[str, Any]:
    """Each option as its check in ``known`` returns it."""
    if unknown := [name for name in options if name not in known]:
        listed = ", ".join(known) or "none"
        raise SettingError(f"unknown reset option {unknown[0]!r} (known: {listed})")
    return {name: known[name](value) for name, value in options.items()}


def integer_pair(name: str, value: object, low: int) -> tuple[int, int]:
    """Two integers; a single one stands for both."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    pair = value if isinstance(value, Sequence) and not isinstance(value, str) else (value, value)
    if len(pair) != 2:
        raise SettingError(f"{name} must be one integer or two, not {reprlib.repr(value)}")
    return integer(name, pair[0], low), integer(name, pair[1], low)


def numeric_array(name: str, value: object) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise SettingError(f"{name} must be an array, but its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise SettingError(f"{name} must be an array of numbers, not {reprlib.repr(value)}")
    return array


def finite_array(name: str, value: object, *shape: int | None) -> Array:
    """A read-only float64 copy of ordinary numbers. In ``shape``, None stands for any length."""
    array = numeric_array(name, value)
    if array.size == 0 and None in shape:
        array = array.reshape([length or 0 for length in shape])
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, found) for wanted, found in lengths):
        spelled = str(shape).replace("None", "N")
        raise SettingError(f"{name} must have shape {spelled}, not {array.shape}")
    return frozen(finite(name, array).astype(np.float64, copy=False))


def finite(name: str, array: Array) -> Array:
    if not np.abs(array, dtype=np.float64).max(initial=0) <= MAX_COORDINATE:
        raise SettingError(f"{name} must hold finite numbers, within ±{MAX_COORDINATE:g}")
    return array


def grid(value: object, name: str = "grid") -> Array:
    """A 2-D uint8 array of 0 (free) and 1 (obstacle). It may be ``value`` itself."""
    array = numeric_array(name, value)
    if array.ndim != 2 or array.size == 0:
        raise SettingError(f"{name} must be a non-empty 2-D array, not of shape {array.shape}")
    check_cells(*array.shape)
    strange = (array != 0) & (array != 1)
    if strange.any():
        row, col = np.argwhere(strange)[0]
        raise SettingError(
            f"{name} must hold only 0 (free) and 1 (obstacle), "
            f"but cell ({row}, {col}) is {array[row, col]}"
        )
    return np.ascontiguousarray(array, np.uint8)


def cells(name: str, value: object, axes: str = "N") -> Array:
    """An int64 array of (row, col) pairs, with one leading axis per letter of ``axes``."""
    array = numeric_array(name, value)
    if array.ndim != len(axes) + 1 or array.shape[-1] != 2 or array.size == 0:
        raise SettingError(
            f"{name} must be a non-empty array of shape ({', '.join(axes)}, 2), not {array.shape}"
        )
    if not np.can_cast(array.dtype, np.int64):
        whole = (array == np.floor(array)) & (np.abs(array.astype(float)) < math.ldexp(1, 62))
        if not whole.all():
            raise SettingError(f"{name} must hold whole numbers, not {array[~whole][0]}")
    return np.ascontiguousarray(array, np.int64)
