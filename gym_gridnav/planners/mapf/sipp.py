"""One agent's quickest path among the others: A* over safe intervals.

Phillips and Likhachev, ICRA 2011, as MAPF-LNS2 uses it (Li et al., AAAI 2022). A node is the
earliest known arrival in one of a cell's stretches of free time.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP, is_diagonal, offset, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.planners.mapf.board import Board, distance_change, flow_at
from gym_gridnav.planners.mapf.reservations import (
    NEVER,
    Reservations,
    free_for_good,
    next_busy,
    next_free,
    travels,
)

# In place of a cost: no path is within the limit; or the search gave up, and there may be one.
NO_PATH, OUT_OF_NODES = -1, -2

_NONE = -1
_MOST_NODES = 1 << 18  # This keeps every call short.

_NODE = record_type(
    cell=np.uint32,
    arrival=np.int32,
    end=np.int32,  # when the cell is next taken; it names the interval
    distance=np.int32,  # to the goal
    parent=np.int32,
    next_in_bucket=np.int32,
    next_in_chain=np.int32,
    superseded=np.bool_,
)


class Frontier(NamedTuple):
    """The search's working memory. Between searches, all chains are empty."""

    nodes: Record
    buckets: Array  # (horizon,) for each least possible cost, a stack of open nodes
    chains: Array  # a hash table of the nodes, by cell and interval

    @classmethod
    def of(cls, reserved: Reservations, most_nodes: int = _MOST_NODES) -> Self:
        return cls(
            np.empty(most_nodes, _NODE),
            np.empty(reserved.horizon, np.int32),
            np.full(1 << min(19, (16 * len(reserved.busy)).bit_length()), _NONE, np.int32),
        )


@kernel
def find_path(
    board: Board,
    reserved: Reservations,
    frontier: Frontier,
    agent: int,
    start: int,
    distance: int,
    limit: int,
    rng: Array,
    path: Array,
) -> tuple[int, int]:
    """Find an agent's quickest way from ``start``, which is ``distance`` from its goal.

    The agent must hold no reservation, and ``limit``, the highest cost allowed, must be under the
    horizon. Returns the cost, or ``NO_PATH`` or ``OUT_OF_NODES``; and the work done. Only with a
    cost is ``path`` written to.
    """
    nodes, buckets, goal = frontier.nodes, frontier.buckets, board.goals[agent]
    least = max(distance, free_for_good(reserved, board.free_index[goal]))
    if least > limit:
        return NO_PATH, 1
    buckets[least : limit + 1] = _NONE
    end = next_busy(reserved, board.free_index[start], 0)
    count = _offer(frontier, 0, least, start, 0, end, distance, _NONE)

    cost = NO_PATH
    while least <= limit and cost == NO_PATH:
        index = buckets[least]
        if index == _NONE:
            least += 1
            continue
        node = nodes[index]
        buckets[least] = node.next_in_bucket
        if node.cell == goal and node.end == NEVER:
            cost = node.arrival
            _trace(nodes, index, path)
        elif not node.superseded:
            count = _expand(board, reserved, frontier, count, agent, index, least, limit, rng)
            if count == len(nodes):
                cost = OUT_OF_NODES
    for index in range(count):
        frontier.chains[_chain(frontier, nodes[index].cell, nodes[index].end)] = _NONE
    return cost, count


@helper
def _expand(
    board: Board,
    reserved: Reservations,
    frontier: Frontier,
    count: int,
    agent: int,
    index: int,
    least: int,
    limit: int,
    rng: Array,
) -> int:
    """Offer each interval of each neighbour that can be reached; return the new count of nodes."""
    node = frontier.nodes[index]
    cell = node.cell
    flow = flow_at(board, agent, cell)
    # Stacks give the last first, so offering nearer cells last makes the search dive for the goal.
    # Splitting those at random varies which of several equal paths it finds.
    last = flow & draw_below(rng, 256)
    for remaining in (board.exits[cell] & ~flow, flow & ~last, last):
        while remaining:
            direction, remaining = pop_direction(remaining)
            target = cell + offset(direction, board.stride)
            distance = node.distance + distance_change(board, agent, flow, target, direction)
            place = board.free_index[np.uint32(target)]
            latest = min(node.end, limit - distance, reserved.parked_from[place] - 1)
            arrival = node.arrival + 1
            while arrival <= latest:
                arrival = next_free(reserved, place, arrival)
                if arrival > latest:
                    break
                if _collides(board, reserved, node, direction, target, arrival):
                    arrival += 1
                    continue
                end = next_busy(reserved, place, arrival)
                cost = max(least, arrival + distance)
                count = _offer(frontier, count, cost, target, arrival, end, distance, index)
                arrival = end
    return count


@helper
def _collides(
    board: Board, reserved: Reservations, node: Record, direction: int, target: int, arrival: int
) -> bool:
    """Whether a move between two free cells would swap with someone, or cross their diagonal."""
    if arrival == node.end and travels(board, reserved, target, node.cell, arrival):
        return True
    if not (board.forbids_crossing and is_diagonal(direction)):
        return False
    beside, across = node.cell + COL_STEP[direction], node.cell + ROW_STEP[direction] * board.stride
    return travels(board, reserved, beside, across, arrival) or travels(
        board, reserved, across, beside, arrival
    )


@helper
def _offer(
    frontier: Frontier,
    count: int,
    cost: int,
    cell: int,
    arrival: int,
    end: int,
    distance: int,
    parent: int,
) -> int:
    """Open a node, unless its interval has been reached as early; return the new count of nodes."""
    nodes, chain = frontier.nodes, _chain(frontier, cell, end)
    other = frontier.chains[chain]
    while other != _NONE and not (nodes[other].end == end and nodes[other].cell == cell):
        other = nodes[other].next_in_chain
    if count == len(nodes) or (other != _NONE and nodes[other].arrival <= arrival):
        return count
    if other != _NONE:
        nodes[other].superseded = True
    node = nodes[count]
    node.cell, node.arrival, node.end, node.distance = cell, arrival, end, distance
    node.parent, node.superseded = parent, False
    node.next_in_chain, node.next_in_bucket = frontier.chains[chain], frontier.buckets[cost]
    frontier.chains[chain] = frontier.buckets[cost] = count
    return count + 1


@helper
def _chain(frontier: Frontier, cell: int, end: int) -> int:
    return (cell + end * 40_503) & (len(frontier.chains) - 1)


@helper
def _trace(nodes: Record, index: int, path: Array) -> None:
    leaves = nodes[index].arrival + 1
    while index != _NONE:
        node = nodes[index]
        path[node.arrival : leaves] = node.cell
        index, leaves = node.parent, node.arrival
