"""An observation as one float32 vector, for a network."""

import math
from collections.abc import Sequence

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.errors import RulesError
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.core.limits import check_memory


class _Piece:
    """One part's stretch of the vector, which starts at ``first``."""

    def __init__(self, part: Part, first: int) -> None:
        self.part, self.first = part, first
        shape = part.shape[1:] if part.per_agent else part.shape

        def each(value: object) -> Array:
            return np.broadcast_to(np.asarray(value), shape).flatten()

        self.inputs = width = math.prod(shape)
        self.scale = None
        if part.kinds is not None:
            self.least = each(part.low).astype(np.int64)
            self.starts = first + np.cumsum([0, *each(part.kinds).tolist()])
            width = int(self.starts[-1]) - first
        elif part.codes is not None:
            width = part.codes.shape[1]
        elif part.dtype == np.uint8 and (each(part.high) == 255).all():
            self.scale = np.float32(255)
        self.last = first + width

    def bounds(self) -> tuple[Array, Array]:
        part, width = self.part, self.last - self.first
        if self.scale or part.kinds is not None or part.codes is not None:
            return np.zeros(width), np.ones(width)
        low, high = (np.full(part.shape, x).ravel()[:width] for x in (part.low, part.high))
        return low, high

    def write(self, values: Array, out: Array) -> None:
        """Both have a row for each vector."""
        if self.part.kinds is not None:
            if not _one_hot(values, self.least, self.starts, out):
                raise RulesError(f"the observation's {self.part.name!r} is outside its space")
        elif self.part.codes is not None:
            out[:, self.first : self.last] = self.part.codes[values[:, 0]]
        elif self.scale:
            np.divide(values, self.scale, out=out[:, self.first : self.last])
        else:
            out[:, self.first : self.last] = values


@kernel
def _one_hot(values: Array, least: Array, starts: Array, out: Array) -> bool:
    """Code ``i`` goes from column ``starts[i]`` to the next. False if a value does not fit."""
    for row in range(len(values)):
        ids, codes = values[row], out[row]
        codes[starts[0] : starts[-1]] = 0
        for index in range(len(ids)):
            column = starts[index] + np.int64(ids[index]) - least[index]
            if not starts[index] <= column < starts[index + 1]:
                return False
            codes[unsigned(column)] = 1
    return True


class Flattener(Immutable):
    """Joins the parts in order: ids as one-hot codes, bytes of 0 to 255 over 255, the rest as is.

    A team gets a vector for each of its ``agents``. Where they all see the same, each vector ends
    with a one-hot code of its agent.
    """

    def __init__(self, parts: Sequence[Part], agents: int | None = None) -> None:
        self._team = () if agents is None else (agents,)
        self._numbers = agents is not None and not any(part.per_agent for part in parts)
        self._pieces: list[_Piece] = []
        size = 0
        for part in parts:
            self._pieces.append(_Piece(part, size))
            size = self._pieces[-1].last
        self._size = size + (agents or 0) * self._numbers
        self.bytes = 4 * math.prod(self._team) * self._size
        check_memory(self.bytes, "a flat observation")

    def part(self) -> Part:
        low, high = np.zeros(self._size), np.ones(self._size)
        for piece in self._pieces:
            low[piece.first : piece.last], high[piece.first : piece.last] = piece.bounds()
        return Part("flat", (*self._team, self._size), np.float32, high, low)

    def __call__(self, arrays: Sequence[Array]) -> Array:
        """From an array for each part, with a first axis for the environment."""
        out = np.empty((len(arrays[0]), *self._team, self._size), np.float32)
        rows = out.reshape(-1, self._size)
        for piece, array in zip(self._pieces, arrays, strict=True):
            values = array.reshape(-1, piece.inputs)
            piece.write(values.repeat(self._team, axis=0) if self._numbers else values, rows)
        if self._numbers:
            out[..., self._pieces[-1].last :] = np.eye(*self._team)
        return out
