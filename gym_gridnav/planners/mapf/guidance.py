"""Congestion-aware guides: ways to the goals that avoid each other's traffic.

Shortest ways all crowd through the same doors, and head on. As in space utilisation optimisation
(Okumura, AAMAS 2024), agents take turns to reroute around the others' guides, and PIBT then follows
the guides. Ours ignore time and price each move by the traffic on it (as Chen et al., AAAI 2024),
so that one search gives an agent a guide from every cell that it may be pushed to.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import offset, opposite, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf.board import Board, flow_at
from gym_gridnav.planners.mapf.budget import Budget

_STEP_PRICE = 8
# In steps, for each guide that comes the other way, and each through the cell. Found by trial.
_ONCOMING_TOLL, _CROWD_TOLL = 0.07, 0.035
_PRICES = 512  # A move costs less than this, so that many buckets can serve as a priority queue.
_UNREACHED = 2**62
_NONE = -1
_CELLS_PER_CALL = 500_000


class Guides(NamedTuple):
    board: Board  # with the guides as its flows
    starts: Array
    moves: Array  # (cells, 8) how many guides take each move
    visits: Array  # (cells,)
    price: Array  # (cells,) these are scratch space: the price of reaching the goal,
    buckets: Array  # (prices,) the first entry of each bucket,
    entries: Array  # (entries, 2) and each entry's cell and successor

    @classmethod
    def of(cls, board: Board, starts: Array) -> Self:
        """Guides that are, to begin with, shortest ways."""
        cells, free = len(board.exits), board.flows.shape[1]
        guides = cls(
            board._replace(flows=board.flows.copy()),
            starts,
            np.zeros((cells, 8), np.int32),
            np.zeros(cells, np.int32),
            np.empty(cells, np.int64),
            np.empty(_PRICES, np.int32),
            np.empty((board.directions * free + 1, 2), np.int32),
        )
        _count_all(guides)
        return guides

    def reroute(self, budget: Budget) -> bool:
        """Give every agent one turn; false if time runs out."""
        agents, batch = len(self.starts), max(1, _CELLS_PER_CALL // len(self.visits))
        for first in range(0, agents, batch):
            if not budget.in_time():
                return False
            _reroute(self, first, min(first + batch, agents))
        return True


@kernel
def _count_all(guides: Guides) -> None:
    for agent in range(len(guides.starts)):
        _count(guides, agent, 1)


@helper
def _count(guides: Guides, agent: int, change: int) -> None:
    board, cell = guides.board, guides.starts[agent]
    while cell != board.goals[agent]:
        direction = pop_direction(flow_at(board, agent, cell))[0]
        guides.moves[cell, direction] += change
        cell += offset(direction, board.stride)
        guides.visits[cell] += change


@kernel
def _reroute(guides: Guides, first: int, last: int) -> None:
    for agent in range(first, last):
        _count(guides, agent, -1)
        _fill_guide(guides, agent)
        _count(guides, agent, 1)


@helper
def _fill_guide(guides: Guides, agent: int) -> None:
    """Dijkstra's algorithm from the goal. A cell keeps the moves that are nearly its cheapest."""
    board, price, buckets, entries = guides.board, guides.price, guides.buckets, guides.entries
    price[:] = _UNREACHED
    buckets[:] = _NONE
    goal = board.goals[agent]
    price[goal], buckets[0], entries[0, 0], entries[0, 1] = 0, 0, goal, _NONE
    level, added, taken = 0, 1, 0
    while taken < added:
        entry = buckets[level % _PRICES]
        if entry == _NONE:
            level += 1
            continue
        cell, buckets[level % _PRICES] = entries[entry, 0], entries[entry, 1]
        taken += 1
        if price[cell] != level:
            continue
        flow, remaining = 0, board.exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            other = cell + offset(direction, board.stride)
            if price[other] < level:
                onward = price[other] + _move_price(guides, other, opposite(direction))
                flow |= (onward <= level + _STEP_PRICE // 2) << direction
                continue
            through = level + _move_price(guides, cell, direction)
            if through < price[other]:
                price[other] = through
                entries[added, 0], entries[added, 1] = other, buckets[through % _PRICES]
                buckets[through % _PRICES] = added
                added += 1
        board.flows[agent, board.free_index[cell]] = flow


@helper
def _move_price(guides: Guides, cell: int, direction: int) -> int:
    """The price of entering ``cell`` from its neighbour in ``direction``."""
    toll = _ONCOMING_TOLL * guides.moves[cell, direction] + _CROWD_TOLL * guides.visits[cell]
    return min(int(_STEP_PRICE * (1 + toll)), _PRICES - 1)
