"""Right of way where the map has no loop, so that agents cannot get round each other.

Whoever leaves a small dead end goes first, or those who want to enter would shut it in for good. In
a large tree that rule would push everybody to the middle. There the longest waiting goes first, and
the others step aside at junctions. Only when the branch ahead of the first is full do those who
want to leave it go before.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.dead_ends import peel
from gym_gridnav.core.grid.moves import count_exits, offset, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf.board import NOBODY, Board
from gym_gridnav.planners.mapf.guidance import Guides, way_from

USUAL, IN_A_TREE, LEAVING = range(3)

_SMALL = 24  # cells
_ON_A_LOOP = 2**30


class DeadEnds(NamedTuple):
    size: Array  # (cells,) of the branch that begins there; huge on or between loops
    outward: Array  # (cells,) the next cell towards the loops, or the middle of a tree
    is_large: Array  # (cells,) whether it belongs to a large tree
    trapped: Array  # (agents,) the size of the branch in which one was shut in, or 0

    @classmethod
    def of(cls, board: Board) -> Self:
        size, outward, ways, queue = np.zeros((4, len(board.exits)), np.int32)
        ends = cls(
            size, outward, np.zeros(len(size), np.bool_), np.zeros(len(board.goals), np.int32)
        )
        _peel(board, ends, ways, queue)
        return ends


@kernel
def _peel(board: Board, ends: DeadEnds, ways: Array, queue: Array) -> None:
    size, count = ends.size, peel(board.exits, board.stride, ways, queue)
    for cell in range(len(size)):
        ends.outward[cell] = cell
    for cell in queue[:count]:
        size[cell], ways[cell], remaining = size[cell] + 1, -1, board.exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            other = cell + offset(direction, board.stride)
            if ways[other] > 0:
                ends.outward[cell], size[other] = other, size[other] + size[cell]
    for turn in range(count - 1, -1, -1):
        cell = queue[turn]
        ends.is_large[cell] = size[cell] > _SMALL or ends.is_large[ends.outward[cell]]
    for cell in range(len(size)):
        size[cell] = size[cell] if ways[cell] < 0 else _ON_A_LOOP


@helper
def standing_of(guides: Guides, ends: DeadEnds, agent: int) -> int:
    cell, ahead = guides.starts[agent], _ahead_of(guides, agent)
    is_outward = ends.size[ahead] > ends.size[cell]
    is_junction = count_exits(guides.board.exits[cell]) > 2
    if not is_outward or (is_junction and ends.size[cell] > ends.trapped[agent]):
        ends.trapped[agent] = 0
    if is_outward and (ends.trapped[agent] or not ends.is_large[cell]):
        return LEAVING
    return IN_A_TREE if ends.is_large[cell] or ends.is_large[ahead] else USUAL


@helper
def note_the_trapped(guides: Guides, ends: DeadEnds, present: Array, waited: Array) -> None:
    """Those in a full branch that the longest waiting agent of the large trees wants to enter."""
    first = NOBODY
    for agent in present:
        if ends.trapped[agent]:
            return
        if standing_of(guides, ends, agent) == IN_A_TREE and (
            first == NOBODY or waited[agent] > waited[first]
        ):
            first = agent
    branch = 0 if first == NOBODY else _ahead_of(guides, first)
    if first == NOBODY or ends.size[branch] >= min(len(present), ends.size[guides.starts[first]]):
        return
    count = 0
    for agent in present:
        cell = guides.starts[agent]
        while ends.size[cell] < ends.size[branch] and ends.outward[cell] != cell:
            cell = ends.outward[cell]
        ends.trapped[agent] = ends.size[guides.starts[agent]] * (cell == branch)
        count += cell == branch
    if count < ends.size[branch]:
        ends.trapped[:] = 0


@helper
def _ahead_of(guides: Guides, agent: int) -> int:
    cell = guides.starts[agent]
    if cell == guides.board.goals[agent]:
        return cell
    return cell + offset(way_from(guides, agent, cell), guides.board.stride)
