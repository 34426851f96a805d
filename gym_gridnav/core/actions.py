"""Action sets, and the check that stands between a user's action and the kernels."""

import functools
import reprlib
from dataclasses import dataclass

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.compiler import kernel
from gym_gridnav.core.errors import ActionError


@dataclass(frozen=True)
class DiscreteActions:
    """Integers from ``low`` to ``high``, one per environment or an array of ``shape``.

    The declared space runs from ``start`` to ``high``; a lower ``low`` admits other spellings.
    """

    high: int
    shape: tuple[int, ...] = ()
    start: int = 0
    low: int = 0
    advice: str = ""

    @functools.cached_property
    def plain(self) -> frozenset[int]:
        """The integers that are whole actions, for a check much quicker than ``load``."""
        return frozenset(() if self.shape else range(self.low, self.high + 1))

    def load(self, buffer: Array, actions: object) -> None:
        """Copy ``actions`` into an int64 ``buffer`` of the same shape, or raise ``ActionError``."""
        try:
            given = np.asarray(actions)
        except ValueError:
            raise ActionError(f"actions must have shape {buffer.shape}, but are ragged") from None
        if given.dtype.kind not in "iu":
            raise ActionError(f"actions must be integers, not {reprlib.repr(actions)}")
        if given.shape != buffer.shape:
            raise ActionError(f"actions must have shape {buffer.shape}, not {given.shape}")
        buffer[...] = given
        index = _first_outside(buffer.ravel(), self.low, self.high)
        if index >= 0:
            place = f" at index {list(map(int, np.unravel_index(index, given.shape)))}"
            raise ActionError(
                f"action {given.flat[index]}{place if given.ndim else ''} "
                f"is outside {self.low} to {self.high}{self.advice}"
            )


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
