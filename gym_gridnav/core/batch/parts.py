"""How a family describes its observation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array


class Part(NamedTuple):
    """One array of an observation. An observation of several parts is a dict by ``name``."""

    name: str
    shape: tuple[int, ...]
    dtype: type[np.generic]
    high: ArrayLike
    low: ArrayLike = 0
    binary: bool = False  # a MultiBinary rather than a Box
    choices: Array | None = None  # The array holds only an index, and users get one of these.
    # The rest is for flat observations.
    kinds: ArrayLike | None = None  # If its numbers are ids from ``low`` up: how many each has.
    codes: Array | None = None  # the numbers that stand for each of the ``choices``
    per_agent: bool = False  # whether each agent has its own share of the first axis

    @classmethod
    def one_of(cls, name: str, count: int) -> Part:
        """A number from 0 up."""
        return cls(name, (1,), np.int64, count - 1, choices=np.arange(count), kinds=count)

    @classmethod
    def text(cls, name: str, texts: tuple[str, ...], codes: Array) -> Part:
        return cls(
            name, (1,), np.int64, len(texts) - 1, choices=np.array(texts, object), codes=codes
        )

    @classmethod
    def cells(cls, name: str, shape: tuple[int, ...], last: int | tuple[int, int]) -> Part:
        """(row, col) pairs, neither above ``last``."""
        return cls(name, (*shape, 2), np.int64, last, kinds=np.add(last, 1))
