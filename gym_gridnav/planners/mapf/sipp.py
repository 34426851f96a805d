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
from gym_gridnav.planners.mapf.timetable import (
    NEVER,
    Timetable,
    free_for_good,
    next_busy,
    next_free,
    travels,
)

_NONE = -1
_MOST_NODES = 1 << 18  # A search that needs more counts as failed, which keeps every call short.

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
    def of(cls, table: Timetable) -> Self:
        return cls(
            np.empty(_MOST_NODES, _NODE),
            np.empty(table.paths.shape[1], np.int32),
            np.full(1 << min(19, (16 * len(table.busy)).bit_length()), _NONE, np.int32),
        )


@kernel
def find_path(
    board: Board,
    table: Timetable,
    frontier: Frontier,
    agent: int,
    distance: int,
    limit: int,
    rng: Array,
) -> tuple[bool, int]:
    """Give an agent that is not booked a path of cost at most ``limit``, which is in the horizon.

    It starts where its old path does, ``distance`` from its goal. Returns whether there is such a
    path, and the work done.
    """
    nodes, buckets, goal = frontier.nodes, frontier.buckets, board.goals[agent]
    least = max(distance, free_for_good(table, board.free_index[goal]))
    if least > limit:
        return False, 1
    buckets[least : limit + 1] = _NONE
    start = table.paths[agent, 0]
    end = next_busy(table, board.free_index[start], 0)
    count = _offer(frontier, 0, least, start, 0, end, distance, _NONE)

    found = False
    while least <= limit and count < len(nodes) and not found:
        index = buckets[least]
        if index == _NONE:
            least += 1
            continue
        node = nodes[index]
        buckets[least] = node.next_in_bucket
        if node.cell == goal and node.end == NEVER:
            _trace(table, nodes, agent, index)
            found = True
        elif not node.superseded:
            count = _expand(board, table, frontier, count, agent, index, least, limit, rng)
    for index in range(count):
        frontier.chains[_chain(frontier, nodes[index].cell, nodes[index].end)] = _NONE
    return found, count


@helper
def _expand(
    board: Board,
    table: Timetable,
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
            latest = min(node.end, limit - distance, table.parked_from[place] - 1)
            arrival = node.arrival + 1
            while arrival <= latest:
                arrival = next_free(table, place, arrival)
                if arrival > latest:
                    break
                if _collides(board, table, node, direction, target, arrival):
                    arrival += 1
                    continue
                end = next_busy(table, place, arrival)
                cost = max(least, arrival + distance)
                count = _offer(frontier, count, cost, target, arrival, end, distance, index)
                arrival = end
    return count


@helper
def _collides(
    board: Board, table: Timetable, node: Record, direction: int, target: int, arrival: int
) -> bool:
    """Whether a move between two free cells would swap with someone, or cross their diagonal."""
    if arrival == node.end and travels(board, table, target, node.cell, arrival):
        return True
    if not (board.forbids_crossing and is_diagonal(direction)):
        return False
    beside, across = node.cell + COL_STEP[direction], node.cell + ROW_STEP[direction] * board.stride
    return travels(board, table, beside, across, arrival) or travels(
        board, table, across, beside, arrival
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
def _trace(table: Timetable, nodes: Record, agent: int, index: int) -> None:
    table.costs[agent] = nodes[index].arrival
    leaves = nodes[index].arrival + 1
    while index != _NONE:
        node = nodes[index]
        table.paths[agent, node.arrival : leaves] = node.cell
        index, leaves = node.parent, node.arrival
