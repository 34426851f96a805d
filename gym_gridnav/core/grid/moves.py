"""Directions on a grid.

Compiled code numbers cells row by row, ``cell = row * stride + col``, and keeps for each cell a
byte of *exits*: bit ``d`` is set where a step in direction ``d`` is legal.
"""

from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat, lowest_bit

RIGHT, DOWN, UP, LEFT, DOWN_RIGHT, DOWN_LEFT, UP_RIGHT, UP_LEFT = range(8)
ROW_STEP = np.array([0, 1, -1, 0, 1, 1, -1, -1])
COL_STEP = np.array([1, 0, 0, -1, 1, -1, 1, -1])
MOTIONS = ("4", "8")

_COUNTS = np.array([exits.bit_count() for exits in range(256)])


@helper
def opposite(direction: int) -> int:
    return direction ^ 3


@helper
def is_diagonal(direction: int) -> bool:
    return direction >= DOWN_RIGHT


@helper
def offset(direction: int, stride: int) -> int:
    """What a step adds to a cell's number."""
    return ROW_STEP[np.uint64(direction)] * stride + COL_STEP[np.uint64(direction)]


@helper
def row_and_col(cell: int, stride: int) -> tuple[int, int]:
    row: Any = np.int64(np.uint32(cell) // np.uint32(stride))  # Unsigned division is quicker.
    return row, cell - row * stride


@helper
def has(exits: int, direction: int) -> bool:
    return (exits >> direction) & 1 == 1


@helper
def count_exits(exits: int) -> int:
    return _COUNTS[exits]


@helper
def pop_direction(exits: int) -> tuple[int, int]:
    """The first direction in a non-empty set of exits, and the remaining set."""
    bits: Any = np.int64(exits)
    return lowest_bit(bits), bits & (bits - 1)


@kernel
def fill_exits(exits: Array, blocked: Array, directions: int, cut_corners: bool) -> None:
    """Work out the flat ``exits`` of a 2-D 0/1 map whose outermost cells are all blocked."""
    stride = blocked.shape[1]
    wall = flat(blocked)
    exits[:] = 0
    first, last = stride + 1, len(wall) - stride - 1
    for direction in range(directions):
        flanked = is_diagonal(direction) and not cut_corners
        here, ahead = wall[first:last], wall[first + offset(direction, stride) :]
        beside = wall[first + COL_STEP[direction] :] if flanked else here
        across = wall[first + ROW_STEP[direction] * stride :] if flanked else here
        inner = exits[first:last]
        for i in range(len(inner)):
            inner[i] |= (1 ^ (here[i] | ahead[i] | beside[i] | across[i])) << direction
