"""MovingAI's optimal lengths: diagonals count √2 and cut no corner.

This is A* without a heap. A move raises the estimate of the whole way by one of only six amounts,
and a first-in, first-out queue for each amount stays sorted by itself.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import (
    COL_STEP,
    ROW_STEP,
    is_diagonal,
    offset,
    pop_direction,
    row_and_col,
)
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import helper, kernel

# Whole numbers make ties exact. The ratio of these is √2 to 16 digits.
_STRAIGHT, _DIAGONAL = 38_613_965, 54_608_393
_RISES = np.array([(0, 0), (2, -1), (-2, 2), (0, 1), (2, 0), (0, 2)]) @ (_STRAIGHT, _DIAGONAL)


class _Work(NamedTuple):
    estimate: Array  # (cells,) the length so far, plus what would remain without obstacles
    status: Array  # (cells,) twice the number of the last search to come here; 1 more once done
    queues: Array  # (rises, cells)
    heads: Array  # (rises,)
    tails: Array  # (rises,)


def octile_lengths(grid: Array, starts: Array, goals: Array) -> Array:
    """For checked (row, col) cells, each start being connected to its goal."""
    terrain = Terrain.of(grid, directions=8)
    exits, rises = terrain.exits[0], len(_RISES)
    work = _Work(
        np.empty(len(exits), np.int64),
        np.zeros(len(exits), np.int32),
        np.empty((rises, len(exits)), np.uint32),
        *np.empty((2, rises), np.int64),
    )
    pairs = zip(terrain.cells_at(starts).tolist(), terrain.cells_at(goals).tolist(), strict=True)
    lengths = [
        _search(exits, terrain.stride, start, goal, 2 * number, work)
        for number, (start, goal) in enumerate(pairs, 1)
    ]
    return np.array(lengths) / _STRAIGHT


@kernel
def _search(exits: Array, stride: int, start: int, goal: int, found: int, work: _Work) -> int:
    estimate, status, queues, heads, tails = work
    (goal_row, goal_col), (row, col) = row_and_col(goal, stride), row_and_col(start, stride)
    heads[:] = tails[:] = 0
    estimate[start], status[start] = _unobstructed(row - goal_row, col - goal_col), found
    cell = start
    while cell != goal:
        row, col = row_and_col(cell, stride)
        down, across = row - goal_row, col - goal_col
        remaining, here = exits[cell] * (status[cell] == found), _unobstructed(down, across)
        status[cell] = found + 1
        while remaining:
            direction, remaining = pop_direction(remaining)
            neighbour = np.uint32(cell + offset(direction, stride))
            there = _unobstructed(down + ROW_STEP[direction], across + COL_STEP[direction])
            rise = (_DIAGONAL if is_diagonal(direction) else _STRAIGHT) + there - here
            if status[neighbour] < found or estimate[cell] + rise < estimate[neighbour]:
                estimate[neighbour], status[neighbour] = estimate[cell] + rise, found
                queue = 0
                for each in _RISES:
                    queue += each < rise
                queues[queue, tails[queue]] = neighbour
                tails[queue] += 1
        cell = _pop(work)
    return estimate[goal]


@helper
def _unobstructed(down: int, across: int) -> int:
    longer, shorter = max(abs(down), abs(across)), min(abs(down), abs(across))
    return (longer - shorter) * _STRAIGHT + shorter * _DIAGONAL


@helper
def _pop(work: _Work) -> int:
    """A cell with the lowest estimate; of those that did not rise, the newest, to get on."""
    estimate, _, queues, heads, tails = work
    if tails[0]:
        tails[0] -= 1
        return queues[0, tails[0]]
    best, lowest = 0, 2**62
    for queue in range(1, len(_RISES)):
        if heads[queue] < tails[queue] and estimate[queues[queue, heads[queue]]] < lowest:
            best, lowest = queue, estimate[queues[queue, heads[queue]]]
    heads[best] += 1
    return queues[best, heads[best] - 1]
