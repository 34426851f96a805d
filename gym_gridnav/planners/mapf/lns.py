"""Anytime refinement by large neighbourhood search (Li et al., IJCAI 2021).

A few agents at a time lose their paths and are replanned one after another. The result is kept
unless it costs more. The kind and size of group are chosen by what each has lately gained for its
work, which is counted in nodes and not in seconds, so that runs can be repeated.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below, draw_uniform
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.neighbourhoods import AT_RANDOM, IN_THE_WAY, NEARBY, choose_group
from gym_gridnav.planners.mapf.sipp import NO_PATH, OUT_OF_NODES, Frontier, find_path
from gym_gridnav.planners.mapf.timetable import Timetable, book, cancel

LONGEST_TURN = 24_000_000  # of work

_MEMORY_BYTES = 4 * 2**30  # A plan whose timetable would take more is left as it is.
_NODES_PER_CALL, _WORK_PER_NODE = 400_000, 80
_OVERRUN = 256  # the loss for each step after the deadline, beside 1 for each step of delay
_LARGEST_GROUP = 16
_STRATEGIES = [(AT_RANDOM, 1)] + [
    (kind, size) for kind in (IN_THE_WAY, NEARBY, AT_RANDOM) for size in (2, 4, 8, _LARGEST_GROUP)
]
_STRATEGY = record_type(
    kind=np.int64, size=np.int64, gain=np.float64, work=np.float64, uses=np.float64
)
_GREED, _LEAST_SHARE = 3, 0.02  # the power of a strategy's rate; and beside the best one's share
_MEMORY = 0.99  # how much of a strategy's record outlasts one more use


class _Workshop(NamedTuple):
    distances: Array  # (agents,) from start to goal
    deadline: int
    latest: int  # No agent may arrive after this.
    strategies: Record
    group: Array  # (largest group,)
    old_paths: Array  # (largest group, horizon)
    old_costs: Array  # (largest group,)


class Replanner:
    """Holds a plan, and improves it a little at a time."""

    def __init__(
        self, board: Board, plan: Array, costs: Array, distances: Array, deadline: int
    ) -> None:
        """If the plan keeps this deadline, the later ones must be the same."""
        self.costs = costs
        self._board, self._first_plan, self._distances = board, plan, distances
        self._horizon = len(plan) + len(plan) // 4 + 16
        # To keep a deadline, the sum of costs may rise.
        self._visits = plan.size if costs.max() > deadline else int(costs.sum())
        self._table: Timetable | None = None

    def improve(self, deadline: int, rng: Array, budget: Budget, work: int = LONGEST_TURN) -> int:
        """Do about this much work, and return how much it was: none if nothing can be done."""
        if self._table is None and (self.costs > self._distances).any():
            self._set_up(budget)
        if self._table is None:
            return 0
        latest = min(max(deadline, int(self.costs.max())), self._horizon - 1)
        workshop = self._workshop._replace(deadline=deadline, latest=latest)
        most = int(min(max(1, budget.iterations), _NODES_PER_CALL))
        done, nodes = _improve(
            self._board, self._table, self._frontier, workshop, most, work // _WORK_PER_NODE, rng
        )
        budget.iterations -= done
        return nodes * _WORK_PER_NODE

    def plan(self) -> Array:
        if self._table is None:
            return self._first_plan
        times = np.arange(self.costs.max() + 1)[:, None]
        return np.where(times < self.costs, self._table.paths[:, : len(times)].T, self._board.goals)

    def _set_up(self, budget: Budget) -> None:
        board, plan, horizon = self._board, self._first_plan, self._horizon
        if board.flows.shape[1] * horizon // 8 > _MEMORY_BYTES:
            return
        table = Timetable.of(board, plan, self.costs, horizon, self._visits)
        batch = max(1, _NODES_PER_CALL // len(plan))
        for first in range(0, len(self.costs), batch):
            if not budget.in_time():
                return
            _book_all(board, table, first, min(first + batch, len(self.costs)))
        self._table, self.costs, self._frontier = table, table.costs, Frontier.of(table.reserved)
        # Until they are tried, large groups are taken to be slow.
        usual_work = 10 * self._distances.mean()
        strategies = [(kind, size, 1, usual_work * size**2, 1) for kind, size in _STRATEGIES]
        self._workshop = _Workshop(
            self._distances,
            deadline=0,
            latest=0,
            strategies=np.array(strategies, _STRATEGY),
            group=np.empty(_LARGEST_GROUP, np.int64),
            old_paths=np.empty((_LARGEST_GROUP, horizon), np.int32),
            old_costs=np.empty(_LARGEST_GROUP, np.int64),
        )


@kernel
def _book_all(board: Board, table: Timetable, first: int, last: int) -> None:
    for agent in range(first, last):
        book(board, table, agent)


@kernel
def _improve(
    board: Board,
    table: Timetable,
    frontier: Frontier,
    workshop: _Workshop,
    most: int,
    most_work: int,
    rng: Array,
) -> tuple[int, int]:
    """Do up to ``most`` iterations; return how many, and their work in nodes."""
    done = total_work = loss = 0
    for agent in range(len(table.costs)):
        loss += _loss(workshop, agent, table.costs[agent])
    while loss and done < most and total_work < most_work:
        strategy = workshop.strategies[_pick_strategy(workshop.strategies, rng)]
        first, ticket = 0, draw_below(rng, min(loss, 2**31 - 1))
        while ticket >= _loss(workshop, first, table.costs[first]):
            ticket -= _loss(workshop, first, table.costs[first])
            first += 1
        room = workshop.group[: strategy.size]
        size = choose_group(board, table, workshop.distances, first, strategy.kind, room, rng)
        gain, work = _replan(board, table, frontier, workshop, size, rng)
        strategy.gain = _MEMORY * strategy.gain + gain
        strategy.work = _MEMORY * strategy.work + work
        strategy.uses = _MEMORY * strategy.uses + 1
        done, total_work, loss = done + 1, total_work + work, loss - gain
    return done, total_work


@helper
def _loss(workshop: _Workshop, agent: int, cost: int) -> int:
    return cost - workshop.distances[agent] + _OVERRUN * max(0, cost - workshop.deadline)


@helper
def _pick_strategy(strategies: Record, rng: Array) -> int:
    """Each gets a share of the work by its rate of gain, and even the worst a little."""
    best = total = 0.0
    for strategy in strategies:
        best = max(best, (strategy.gain + 0.5) / strategy.work)
    chosen = 0
    for index in range(len(strategies)):
        strategy = strategies[index]
        share = ((strategy.gain + 0.5) / strategy.work / best) ** _GREED + _LEAST_SHARE
        weight = share * strategy.uses / strategy.work
        total += weight
        if draw_uniform(rng) * total <= weight:
            chosen = index
    return chosen


@helper
def _replan(
    board: Board, table: Timetable, frontier: Frontier, workshop: _Workshop, size: int, rng: Array
) -> tuple[int, int]:
    """Replan the first ``size`` agents of the group; return the loss saved and the work done."""
    group, distances = workshop.group, workshop.distances
    slack = work = 0  # The loss that the agents still to be planned may have between them.
    for index in range(size):
        other = index + draw_below(rng, size - index)
        agent = group[other]
        group[index], group[other] = agent, group[index]
        workshop.old_costs[index] = table.costs[agent]
        _copy_path(workshop.old_paths[index], table.paths[agent], table.costs[agent])
        cancel(board, table, agent)
        slack += _loss(workshop, agent, table.costs[agent])
        work += 20 + table.costs[agent]

    planned = 0
    while planned < size and work < 2 * _NODES_PER_CALL:
        agent = group[planned]
        limit = distances[agent] + slack
        if limit > workshop.deadline:
            limit = workshop.deadline + (limit - workshop.deadline) // (_OVERRUN + 1)
        limit = min(limit, workshop.latest)
        path, distance = table.paths[agent], distances[agent]
        cost, nodes = find_path(
            board, table.reserved, frontier, agent, path[0], distance, limit, rng, path
        )
        work += nodes
        if cost in (NO_PATH, OUT_OF_NODES):  # Either way, the group keeps its old paths.
            break
        table.costs[agent] = cost
        book(board, table, agent)
        slack -= _loss(workshop, agent, cost)
        planned += 1
    if planned == size:
        return slack, work

    for agent in group[:planned]:
        cancel(board, table, agent)
    for index in range(size):
        agent = group[index]
        table.costs[agent] = workshop.old_costs[index]
        _copy_path(table.paths[agent], workshop.old_paths[index], table.costs[agent])
        book(board, table, agent)
    return 0, work


@helper
def _copy_path(target: Array, source: Array, cost: int) -> None:
    for t in range(cost + 1):
        target[t] = source[t]
