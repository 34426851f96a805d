"""Action sets, and the check that stands between a user's action and the kernels."""

import functools
import reprlib
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import ActionError
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.jit.compiler import kernel


@dataclass(frozen=True)
class DiscreteActions(Immutable):
    """Integers from ``low`` to ``high``, one per environment or an array of ``shape``.

    The declared space runs from ``start`` and leaves out the last ``undeclared``. What lies
    outside it are other spellings of its actions.
    """

    high: int
    shape: tuple[int, ...] = ()
    start: int = 0
    low: int = 0
    advice: str = ""
    undeclared: int = 0
    dtype: ClassVar[type] = np.int64

    @functools.cached_property
    def plain(self) -> frozenset[int]:
        """The integers that are whole actions, for a check much quicker than ``load``."""
        return frozenset(() if self.shape else range(self.low, self.high + 1))

    def one(self, action: object) -> int:
        """A single action, checked."""
        if type(action) is int and action in self.plain:
            return action
        self.load(slot := np.zeros((), np.int64), action)
        return int(slot)

    def load(self, buffer: Array, actions: object) -> None:
        """Copy ``actions`` into an int64 ``buffer`` of the same shape, or raise ``ActionError``."""
        given = _shaped_like(buffer, actions, "iu", "integers")
        buffer[...] = given
        index = _first_outside(buffer.ravel(), self.low, self.high)
        if index >= 0:
            buffer[...] = self.high + 1  # Experts must not take these for the last step's actions.
            place = f" at index {list(map(int, np.unravel_index(index, given.shape)))}"
            raise ActionError(
                f"action {given.flat[index]}{place if given.ndim else ''} "
                f"is outside {self.low} to {self.high}{self.advice}"
            )


@dataclass(frozen=True, eq=False)
class ContinuousActions(Immutable):
    """Commands from ``low`` to ``high``, which users give as numbers from -1 to 1."""

    low: Array
    high: Array
    dtype: ClassVar[type] = np.float64
    plain: ClassVar[frozenset[int]] = frozenset()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.low.shape

    def load(self, buffer: Array, actions: object) -> None:
        """Write the commands, clipped, into a float64 ``buffer``, or raise ``ActionError``.

        An object with ``commands`` gives them in their own units.
        """
        is_scaled = not hasattr(actions, "commands")
        buffer[...] = _shaped_like(buffer, getattr(actions, "commands", actions), "iuf", "numbers")
        if not _fit_range(buffer.ravel(), self.low, self.high, is_scaled):
            raise ActionError("the action holds NaN")


def _shaped_like(buffer: Array, actions: object, kinds: str, what: str) -> Array:
    try:
        given = np.asarray(actions)
    except ValueError:
        raise ActionError(f"actions must have shape {buffer.shape}, but are ragged") from None
    if given.dtype.kind not in kinds:
        raise ActionError(f"actions must be {what}, not {reprlib.repr(actions)}")
    if given.shape != buffer.shape:
        raise ActionError(f"actions must have shape {buffer.shape}, not {given.shape}")
    return given


@kernel
def _fit_range(values: Array, low: Array, high: Array, is_scaled: bool) -> bool:
    for start in range(0, len(values), len(low)):
        for axis in range(len(low)):
            value = values[start + axis]
            if value != value:
                return False
            if is_scaled:
                value = low[axis] + (value + 1) / 2 * (high[axis] - low[axis])
            values[start + axis] = min(max(value, low[axis]), high[axis])
    return True


@kernel
def _first_outside(values: Array, low: int, high: int) -> int:
    outside = 0
    for index in range(len(values)):  # Without an early exit, this loop vectorises.
        outside += (values[index] < low) | (values[index] > high)
    if outside:
        for index in range(len(values)):
            if not low <= values[index] <= high:
                return index
    return -1
