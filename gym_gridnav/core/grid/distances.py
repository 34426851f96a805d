"""Shortest distances over the exits of ``core.grid.moves``."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import fill_exits, has, offset, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel

UNSEEN = -1


@kernel
def flood(exits: Array, stride: int, source: int, distance: Array, queue: Array) -> int:
    """Breadth-first search through the cells whose ``distance`` is ``UNSEEN``.

    Fills in their distance in steps, lists them in ``queue`` nearest first, and returns how many
    there are.
    """
    distance[source] = 0
    queue[0] = source
    return flood_from_all(exits, stride, 1, distance, queue)


@kernel
def flood_from_all(exits: Array, stride: int, sources: int, distance: Array, queue: Array) -> int:
    """The same from the first ``sources`` cells of ``queue``, whose distance is already 0."""
    head, tail = 0, sources
    while head < tail:
        cell = queue[head]
        head += 1
        remaining = exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            neighbour = cell + offset(direction, stride)
            if distance[neighbour] == UNSEEN:
                distance[neighbour] = distance[cell] + 1
                queue[tail] = neighbour
                tail += 1
    return tail


def distances_from(exits: Array, stride: int, source: int) -> Array:
    """Each cell's distance in steps, or ``UNSEEN``."""
    distance = np.full(len(exits), UNSEEN, np.int32)
    flood(exits, stride, source, distance, np.empty(len(exits), np.uint32))
    return distance


def smooth_distances(grid: Array, sources: Array) -> Array:
    """Each cell's distance to the nearest of some (row, col) cells, or infinity.

    A blend of the distances with four and with eight directions is within 9% of the straight one.
    """
    blocked = np.pad(grid, 1, constant_values=1)
    stride, total = blocked.shape[1], np.zeros(blocked.size, np.float32)
    cells = np.unique((sources + 1) @ (stride, 1))
    exits, queue = np.empty(blocked.size, np.uint8), np.empty(blocked.size, np.uint32)
    for directions, weight in ((4, math.sqrt(2) - 1), (8, 2 - math.sqrt(2))):
        fill_exits(exits, blocked, directions, False)
        distance = np.full(blocked.size, UNSEEN, np.int32)
        distance[cells], queue[: len(cells)] = 0, cells
        flood_from_all(exits, stride, len(cells), distance, queue)
        total += np.where(distance == UNSEEN, np.inf, weight * distance)
    return total.reshape(blocked.shape)[1:-1, 1:-1].copy()


@helper
def fill_flow(
    flow: Array,
    columns: Array | None,
    exits: Array,
    stride: int,
    directions: int,
    goal: int,
    marks: Array,
    queue: Array,
) -> None:
    """Give each cell that can reach ``goal`` the exits that shorten the way there.

    They go to ``flow[columns[cell]]``, or ``flow[cell]`` without ``columns``. The map must have a
    margin. ``marks`` (two rows of uint8) and ``queue`` (uint32) are scratch space for every cell.
    """
    levels, nearer = marks[0], marks[1]
    reached = _fill_levels(levels, nearer, exits, stride, directions, goal, queue)
    first, last = stride + 1, len(exits) - stride - 1
    here, found = levels[first:last], nearer[first:last]
    found[:] = 0
    for direction in range(directions):
        there, bit = levels[first + offset(direction, stride) :], np.uint8(1 << direction)
        for i in range(len(here)):
            found[i] |= bit * (np.uint8(there[i] + 1 & 255) == here[i])
    for cell in queue[:reached]:
        flow[cell if columns is None else columns[cell]] = nearer[cell] & exits[cell]


@helper
def _fill_levels(
    levels: Array,
    unseen: Array,
    exits: Array,
    stride: int,
    directions: int,
    goal: int,
    queue: Array,
) -> int:
    """Like ``flood``, but a cell's *level* is its distance modulo 256.

    That is enough however long the way, because neighbours' distances differ by at most one.
    """
    for cell in range(len(exits)):
        unseen[cell] = exits[cell] != 0
    unseen[goal], queue[0] = 0, goal
    head, tail, level = np.uint64(0), np.uint64(1), 0
    while head < tail:
        level_end = tail
        while head < level_end:
            cell = queue[head]
            head += np.uint64(1)
            levels[cell] = level
            # This is the planner's hottest loop, so it has no branch that the map would decide.
            for direction in range(8):
                if direction < 4 or directions == 8:
                    neighbour = np.uint32(cell + offset(direction, stride))
                    is_legal = direction < 4 or has(exits[cell], direction)
                    queue[tail] = neighbour  # It stays only if the tail moves on.
                    tail += np.uint64(unseen[neighbour] * is_legal)
                    unseen[neighbour] *= not is_legal
        level = (level + 1) % 256
    return int(tail)
