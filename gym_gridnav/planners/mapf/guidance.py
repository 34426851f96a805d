"""Traffic prices, and guides: ways to the goals that avoid each other's traffic.

Shortest ways all crowd through the same doors, and head on. As in space utilisation optimisation
(Okumura, AAMAS 2024), agents take turns to reroute around the others' guides. Ours ignore time and
price each move by the routes on it (as Chen et al., AAAI 2024), so that one search gives an agent a
guide from every cell that it may be pushed to. Lanes emerge.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import (
    COL_STEP,
    ROW_STEP,
    offset,
    opposite,
    pop_direction,
    row_and_col,
)
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.core.limits import check_memory
from gym_gridnav.planners.mapf.board import NOWHERE, Board, flow_at
from gym_gridnav.planners.mapf.budget import Budget

STEP = 16  # the price of a move without traffic
CELLS_PER_CALL = 500_000

_BUCKETS = 1024  # They serve as a priority queue, since no move adds that much.
_DEAREST = _BUCKETS - 3 * STEP
_LEEWAY = 8 * STEP  # how far beyond an agent's own cell a short search goes
_UNREACHED, _SETTLED, _NONE = 2**62, -1, -1


class Tariff(NamedTuple):
    """The tolls in steps, by the number of routes."""

    oncoming: Array  # that come the other way
    crowd: Array  # that go through the cell
    tolerance: int  # A guide keeps the moves that cost at most this much more than the cheapest.


class Guides(NamedTuple):
    """An agent's *route* is the way that its guide takes from its start, and is what gets counted.

    A *height* is the price of reaching the goal, modulo 2¹⁶; ``climb`` compares two.
    """

    board: Board  # with the guides as its flows
    tariff: Tariff
    starts: Array  # (agents,) NOWHERE while an agent has no route
    heights: Array  # (agents, free cells), or no cells
    moves: Array  # (cells, directions) how many routes take each move
    visits: Array  # (cells,)
    tolls: Array  # (cells,) in steps, whatever the traffic
    prices: Array  # (cells, directions) of entering a cell from its neighbour in each direction
    totals: Array  # (cells,) these are scratch space: the price of reaching the goal,
    buckets: Array  # the first entry of each bucket,
    entries: Array  # (entries, 2) and each entry's cell and successor

    @classmethod
    def of(cls, board: Board, tariff: Tariff, with_heights: bool = False) -> Self:
        """Without routes. They write to the board's flows."""
        cells, (agents, free) = len(board.exits), board.flows.shape
        check_memory(
            3 * agents * free * with_heights, f"guiding {agents:,} agents on {free:,} cells"
        )
        return cls(
            board,
            tariff,
            np.full(agents, NOWHERE, np.int64),
            np.zeros((agents, free * with_heights), np.int16),
            np.zeros((cells, board.directions), np.int32),
            np.zeros(cells, np.int32),
            np.zeros(cells, np.float32),
            np.full((cells, board.directions), STEP, np.int16),
            np.full(cells, _UNREACHED, np.int64),
            np.empty(_BUCKETS, np.int32),
            np.empty((board.directions * free + 1, 2), np.int32),
        )

    def route_all(self, starts: Array) -> None:
        """Count the routes of the flows as they are."""
        self.starts[:] = starts
        _count_all(self)

    def reroute_all(self, goal_tolls: Array, budget: Budget) -> bool:
        """Give every agent one turn, for the whole map; false if time runs out.

        Agent a pays ``goal_tolls[a, b]`` on the goal of agent b.
        """
        agents, batch = len(self.starts), max(1, CELLS_PER_CALL // len(self.visits))
        for first in range(0, agents, batch):
            if not budget.in_time():
                return False
            _reroute_some(self, goal_tolls, first, min(first + batch, agents))
        return True


@kernel
def _count_all(guides: Guides) -> None:
    for agent in range(len(guides.starts)):
        _count(guides, agent, 1)


@kernel
def _reroute_some(guides: Guides, goal_tolls: Array, first: int, last: int) -> None:
    goals = guides.board.goals
    for agent in range(first, last):
        for other in range(len(goals)):
            _set_toll(guides, goals[other], goal_tolls[agent, other])
        reroute(guides, agent, guides.starts[agent], goals[agent], False)


@kernel
def reroute(guides: Guides, agent: int, start: int, goal: int, is_short: bool) -> tuple[int, int]:
    """Give an agent a new guide and route; return the cells searched, and the route's price.

    A short search covers only the cells near its way. The others are left without a flow.
    """
    drop_route(guides, agent)
    guides.starts[agent], guides.board.goals[agent] = start, goal
    result = _fill_guide(guides, agent, is_short)
    _count(guides, agent, 1)
    return result


@helper
def drop_route(guides: Guides, agent: int) -> None:
    if guides.starts[agent] != NOWHERE:
        _count(guides, agent, -1)
    guides.starts[agent] = NOWHERE


@helper
def move_start(guides: Guides, agent: int, start: int) -> None:
    """To a cell nearby that has a flow. The two routes are recounted only until they meet."""
    old, new = guides.starts[agent], start
    while old != new:
        if climb(guides, agent, old, new) <= 0:
            old = _count_move(guides, agent, old, -1)
        else:
            new = _count_move(guides, agent, new, 1)
    guides.starts[agent] = start


@helper
def way_from(guides: Guides, agent: int, cell: int) -> int:
    """The direction that a route takes from a cell other than its goal."""
    return pop_direction(flow_at(guides.board, agent, cell))[0]


@helper
def is_guided(guides: Guides, agent: int, cell: int) -> bool:
    return (flow_at(guides.board, agent, cell) != 0) | (cell == guides.board.goals[agent])


@helper
def climb(guides: Guides, agent: int, source: int, target: int) -> int:
    """What going from one cell to another nearby adds to the price of reaching the goal."""
    heights, columns = guides.heights[unsigned(agent)], guides.board.free_index
    rise = heights[columns[unsigned(target)]] - heights[columns[unsigned(source)]]
    return (rise + 2**15 & 2**16 - 1) - 2**15


@helper
def _count(guides: Guides, agent: int, change: int) -> None:
    cell = guides.starts[agent]
    while cell != guides.board.goals[agent]:
        cell = _count_move(guides, agent, cell, change)


@helper
def _count_move(guides: Guides, agent: int, cell: int, change: int) -> int:
    direction = way_from(guides, agent, cell)
    guides.moves[unsigned(cell), unsigned(direction)] += change
    guides.visits[unsigned(cell)] += change
    _set_prices(guides, cell)
    return cell + offset(direction, guides.board.stride)


@kernel
def set_tolls(guides: Guides, cells: Array, toll: float) -> None:
    for cell in cells:
        _set_toll(guides, cell, toll)


@helper
def _set_toll(guides: Guides, cell: int, toll: float) -> None:
    if guides.tolls[cell] != toll:
        guides.tolls[cell] = toll
        _set_prices(guides, cell)


@helper
def _set_prices(guides: Guides, cell: int) -> None:
    oncoming, crowd, _ = guides.tariff
    moves, prices = guides.moves[unsigned(cell)], guides.prices[unsigned(cell)]
    usual = 1 + crowd[guides.visits[unsigned(cell)]] + guides.tolls[unsigned(cell)]
    for side in range(len(prices)):
        prices[side] = min(int(STEP * (usual + oncoming[unsigned(moves[side])]) + 0.5), _DEAREST)


@helper
def _fill_guide(guides: Guides, agent: int, is_short: bool) -> tuple[int, int]:
    """Dijkstra's algorithm from the goal; if short, A* towards the start.

    A settled cell's total is stored as ``_SETTLED - total``.
    """
    board, totals, buckets, entries = guides.board, guides.totals, guides.buckets, guides.entries
    flows, heights, start = board.flows[agent], guides.heights[agent], guides.starts[agent]
    flows[:] = 0
    buckets[:] = _NONE
    goal, (start_row, start_col) = board.goals[agent], row_and_col(start, board.stride)
    row, col = row_and_col(goal, board.stride)
    level = is_short * _least_price(board, row - start_row, col - start_col)
    totals[goal], buckets[level % _BUCKETS], entries[0, 0], entries[0, 1] = 0, 0, goal, _NONE
    last_level, added, taken, settled = _UNREACHED, 1, 0, 0
    while taken < added and level <= last_level:
        entry = buckets[unsigned(level & _BUCKETS - 1)]
        if entry == _NONE:
            level += 1
            continue
        cell = unsigned(entries[unsigned(entry), 0])
        buckets[unsigned(level & _BUCKETS - 1)], total = entries[unsigned(entry), 1], totals[cell]
        taken += 1
        if total < 0:
            continue
        totals[cell], settled = _SETTLED - total, settled + 1
        if is_short and cell == unsigned(start):
            last_level = level + _LEEWAY
        row, col = row_and_col(cell, board.stride)
        flow, remaining = 0, board.exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            other = unsigned(int(np.int64(cell)) + offset(direction, board.stride))
            known = totals[other]
            onward = _SETTLED - known + guides.prices[other, unsigned(opposite(direction))]
            is_cheap = (onward <= total + guides.tariff.tolerance) & (_SETTLED - known < total)
            flow |= ((known < 0) & is_cheap) << direction
            through = total + guides.prices[cell, unsigned(direction)]
            if through < known:
                down, across = (
                    row + ROW_STEP[unsigned(direction)],
                    col + COL_STEP[unsigned(direction)],
                )
                ahead = is_short * _least_price(board, down - start_row, across - start_col)
                bucket, place = unsigned(through + ahead & _BUCKETS - 1), unsigned(added)
                totals[other], entries[place, 0], entries[place, 1] = (
                    through,
                    other,
                    buckets[bucket],
                )
                buckets[bucket] = added
                added += 1
        flows[board.free_index[cell]] = flow
        if len(heights):
            heights[board.free_index[cell]] = total
    price = _SETTLED - totals[start]
    for entry in range(added):
        totals[unsigned(entries[entry, 0])] = _UNREACHED
    return settled, price


@helper
def _least_price(board: Board, down: int, across: int) -> int:
    rows, cols = abs(down), abs(across)
    return STEP * (rows + cols if board.directions == 4 else max(rows, cols))
