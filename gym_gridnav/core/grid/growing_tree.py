"""Perfect mazes by the growing-tree algorithm."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import DOWN, LEFT, RIGHT, UP, offset, opposite
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below, draw_uniform

# While the maze grows, the high four bits of a cell's byte are its ways to unvisited neighbours.
_FRESH = 4
_EXITS = 0b1111
# For each non-empty set of directions, its members repeated to fill twelve equally likely slots.
_MEMBERS = np.array(
    [np.resize([way for way in range(4) if ways >> way & 1], 12) for ways in range(16)], np.uint8
)


@kernel
def grow_maze(
    exits: Array, rows: int, cols: int, newest_chance: float, rng: Array, active: Array
) -> None:
    """Carve a spanning tree into the first ``rows * cols`` ``exits``, whose stride is ``cols``.

    Growth continues from the newest active cell with ``newest_chance``, else from a random one.
    ``active`` is scratch space for twice that many cells.
    """
    for row in range(rows):
        vertical = (row > 0) << UP | (row < rows - 1) << DOWN
        for col in range(cols):
            ways = vertical | (col > 0) << LEFT | (col < cols - 1) << RIGHT
            exits[row * cols + col] = ways << _FRESH

    # Every visited cell is in both lists until it is found to be spent: the stack keeps the order
    # of arrival, and the pool allows removing a random member in constant time.
    stack, pool = active[: rows * cols], active[rows * cols :]
    stacked = pooled = 0
    cell = draw_below(rng, rows * cols)
    for _ in range(rows * cols - 1):
        _mark_visited(exits, rows, cols, cell)
        stack[stacked] = pool[pooled] = cell
        stacked += 1
        pooled += 1
        if draw_uniform(rng) < newest_chance:
            while exits[stack[stacked - 1]] <= _EXITS:
                stacked -= 1
            parent = stack[stacked - 1]
        else:
            pick = draw_below(rng, pooled)
            while exits[pool[pick]] <= _EXITS:
                pooled -= 1
                pool[pick] = pool[pooled]
                pick = draw_below(rng, pooled)
            parent = pool[pick]
        direction = _MEMBERS[exits[parent] >> _FRESH, draw_below(rng, 12)]
        cell = parent + offset(direction, cols)
        exits[parent] |= 1 << direction
        exits[cell] |= 1 << opposite(direction)
    _mark_visited(exits, rows, cols, cell)


@helper
def _mark_visited(exits: Array, rows: int, cols: int, cell: int) -> None:
    for direction in range(4):
        neighbour = cell + offset(direction, cols)
        # A step off the side wraps to a cell on the other side, which has no way back to clear.
        if 0 <= neighbour < rows * cols:
            exits[neighbour] &= ~(1 << (opposite(direction) + _FRESH))
