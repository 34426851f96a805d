"""Shortest distances over the exits of ``core.moves``."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.compiler import helper, kernel
from gym_gridnav.core.moves import is_diagonal, offset, pop_direction

UNSEEN = -1


@kernel
def flood(exits: Array, stride: int, source: int, distance: Array, queue: Array) -> int:
    """Breadth-first search through the cells whose ``distance`` is ``UNSEEN``.

    Fills in their distance in steps, lists them in ``queue`` nearest first, and returns how many
    there are.
    """
    distance[source] = 0
    queue[0] = source
    head, tail = 0, 1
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


@helper
def nearer_exits(exits: Array, stride: int, cell: int, distance: Array) -> int:
    """The exits of ``cell`` that lead to a smaller ``distance``."""
    nearer = 0
    remaining = exits[cell]
    while remaining:
        direction, remaining = pop_direction(remaining)
        nearer |= (distance[cell + offset(direction, stride)] < distance[cell]) << direction
    return nearer


@kernel
def fill_flow(
    flow: Array, exits: Array, stride: int, goal: int, distance: Array, queue: Array
) -> None:
    """Give each cell the exits that shorten the way to ``goal``; none where there is no way.

    ``distance`` must be all ``UNSEEN``, and is left so.
    """
    flow[:] = 0
    reached = queue[: flood(exits, stride, goal, distance, queue)]
    for cell in reached:
        flow[cell] = nearer_exits(exits, stride, cell, distance)
    for cell in reached:
        distance[cell] = UNSEEN


@kernel
def octile_length(
    exits: Array, stride: int, start: int, goal: int, length: Array, queues: Array
) -> float:
    """The shortest way's length when a diagonal counts √2; infinite if there is none.

    This is Dijkstra's algorithm. With only two edge lengths, one queue for each stays sorted by
    itself, so there is no heap. ``queues`` has shape (2, cells); ``length`` must be all infinite,
    and is left so.
    """
    straight, diagonal = queues[0], queues[1]
    straight[0], length[start] = start, 0.0
    straight_head, straight_tail, diagonal_head, diagonal_tail = 0, 1, 0, 0
    while straight_head < straight_tail or diagonal_head < diagonal_tail:
        if diagonal_head == diagonal_tail or (
            straight_head < straight_tail
            and length[straight[straight_head]] <= length[diagonal[diagonal_head]]
        ):
            cell = straight[straight_head]
            straight_head += 1
        else:
            cell = diagonal[diagonal_head]
            diagonal_head += 1
        if cell == goal:
            break
        remaining = exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            neighbour = cell + offset(direction, stride)
            through = length[cell] + (math.sqrt(2) if is_diagonal(direction) else 1.0)
            if through < length[neighbour]:
                length[neighbour] = through
                if is_diagonal(direction):
                    diagonal[diagonal_tail] = neighbour
                    diagonal_tail += 1
                else:
                    straight[straight_tail] = neighbour
                    straight_tail += 1
    found = length[goal]
    for cell in straight[:straight_tail]:
        length[cell] = np.inf
    for cell in diagonal[:diagonal_tail]:
        length[cell] = np.inf
    return found
