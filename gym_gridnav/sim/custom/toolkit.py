"""Helpers for users' rules. They are compiled with those, so their indexes are checked too."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.direction import Direction
from gym_gridnav.core.grid.growing_tree import grow_maze
from gym_gridnav.core.grid.moves import DOWN, RIGHT, has
from gym_gridnav.core.jit.random import draw_below

COMPASS = (Direction.N, Direction.E, Direction.S, Direction.W)
_STEPS = np.array([way.value for way in COMPASS])


def ahead(row: int, col: int, way: int, cells: int = 1) -> tuple[int, int]:
    """The cell that lies ``cells`` steps towards ``COMPASS[way]``; a negative number goes back."""
    return row + cells * _STEPS[way, 0], col + cells * _STEPS[way, 1]


def inside(grid: Array, row: int, col: int) -> bool:
    """Ask before indexing, because -1 is no error: as in NumPy, it means the last."""
    return 0 <= row < grid.shape[0] and 0 <= col < grid.shape[1]


def draw_cell(rng: Array, grid: Array, value: int) -> tuple[int, int]:
    """A random (row, col) of those that hold ``value``."""
    rows, cols = grid.shape
    for _ in range(rows * cols):
        row, col = draw_below(rng, rows), draw_below(rng, cols)
        if grid[row, col] == value:
            return row, col
    found, chosen = 0, (0, 0)  # They are rare, so look at every cell.
    for row in range(rows):
        for col in range(cols):
            if grid[row, col] == value:
                found += 1
                chosen = (row, col) if draw_below(rng, found) == 0 else chosen
    if found == 0:
        raise ValueError("draw_cell: no cell holds that value")
    return chosen


def draw_maze(rng: Array, grid: Array, wall: int = 1) -> None:
    """Fill a grid with a perfect maze of ``wall`` and 0, whose rooms are the odd (row, col)."""
    rows, cols = (grid.shape[0] - 1) // 2, (grid.shape[1] - 1) // 2
    if min(rows, cols) < 1:
        raise ValueError("draw_maze: the grid must be at least 3 by 3")
    exits = np.empty(rows * cols, np.uint8)
    grow_maze(exits, rows, cols, 0.75, rng, np.empty(2 * rows * cols, np.uint32))
    grid[:] = wall
    for row in range(rows):
        for col in range(cols):
            grid[2 * row + 1, 2 * col + 1] = 0
            if has(exits[row * cols + col], RIGHT):
                grid[2 * row + 1, 2 * col + 2] = 0
            if has(exits[row * cols + col], DOWN):
                grid[2 * row + 2, 2 * col + 1] = 0


def distances(blocked: Array, row: int, col: int) -> Array:
    """The steps from a cell to every other, round the ``blocked`` ones; -1 if there is no way."""
    steps = np.full(blocked.shape, -1, np.int64)
    steps[row, col], queue = 0, [(row + 0, col + 0)]  # as int64
    for at_row, at_col in queue:
        for way in range(len(_STEPS)):
            row, col = ahead(at_row, at_col, way)
            if inside(blocked, row, col) and not blocked[row, col] and steps[row, col] < 0:
                steps[row, col] = steps[at_row, at_col] + 1
                queue.append((row, col))
    return steps


def copy_view(out: Array, grid: Array, row: int, col: int, outside: int = 0) -> None:
    """Fill ``out`` with the part of a grid that has a cell at its centre."""
    top, left = row - out.shape[0] // 2, col - out.shape[1] // 2
    for down in range(out.shape[0]):
        for across in range(out.shape[1]):
            is_inside = inside(grid, top + down, left + across)
            out[down, across] = grid[top + down, left + across] if is_inside else outside
