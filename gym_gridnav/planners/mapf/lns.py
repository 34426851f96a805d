"""Anytime refinement by large neighbourhood search (Li et al., IJCAI 2021).

A few agents at a time lose their paths and are replanned one after another. The result is kept
unless it costs more. The kind and size of group are chosen by what each has lately gained for its
work, which is counted in nodes and not in seconds, so that runs can be repeated.
"""

from collections.abc import Callable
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

_MEMORY_BYTES = 4 * 2**30  # A plan whose timetable would take more is left as it is.
_WORK_PER_CALL = 400_000
_LARGEST_GROUP = 16
_STRATEGIES = [(AT_RANDOM, 1)] + [
    (kind, size) for kind in (IN_THE_WAY, NEARBY, AT_RANDOM) for size in (2, 4, 8, _LARGEST_GROUP)
]
_STRATEGY = record_type(kind=np.int64, size=np.int64, gain=np.float64, work=np.float64)
_MEMORY = 0.99  # how much of a strategy's record outlasts one more use


class _Workshop(NamedTuple):
    distances: Array  # (agents,) from start to goal
    strategies: Record
    group: Array  # (largest group,)
    old_paths: Array  # (largest group, horizon)
    old_costs: Array  # (largest group,)


def costs_of(plan: Array) -> Array:
    """Each agent's time of last arrival, in a plan of shape (T, agents)."""
    away = plan != plan[-1]
    return np.where(away.any(axis=0), len(plan) - np.argmax(away[::-1], axis=0), 0)


def refine(
    board: Board,
    plan: Array,
    distances: Array,
    rng: Array,
    budget: Budget,
    report: Callable[[int], None],
) -> Array:
    """A plan that costs no more. It stops early if no agent is delayed at all."""
    costs, bound = costs_of(plan), int(distances.sum())
    excess, horizon = int(costs.sum()) - bound, len(plan) + len(plan) // 4 + 16
    if (
        excess == 0
        or board.flows.shape[1] * horizon // 8 > _MEMORY_BYTES
        or not budget.allows_more()
    ):
        return plan
    table = Timetable.of(board, plan, costs, horizon)
    batch = max(1, _WORK_PER_CALL // len(plan))
    for first in range(0, len(costs), batch):
        if not budget.in_time():
            return plan
        _book_all(board, table, first, min(first + batch, len(costs)))

    frontier = Frontier.of(table.reserved)
    workshop = _Workshop(
        distances,
        np.array([(*strategy, 1, 1) for strategy in _STRATEGIES], _STRATEGY),
        group=np.empty(_LARGEST_GROUP, np.int64),
        old_paths=np.empty((_LARGEST_GROUP, horizon), np.int32),
        old_costs=np.empty(_LARGEST_GROUP, np.int64),
    )
    while excess and budget.allows_more():
        most = int(min(max(1, budget.iterations), _WORK_PER_CALL))
        done, excess = _improve(board, table, frontier, workshop, excess, most, rng)
        budget.iterations -= done
        report(bound + excess)
    times = np.arange(table.costs.max() + 1)[:, None]
    return np.where(times < table.costs, table.paths[:, : len(times)].T, board.goals)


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
    excess: int,
    most: int,
    rng: Array,
) -> tuple[int, int]:
    """Do up to ``most`` iterations, for a short while; return how many, and the delay left."""
    done = total_work = 0
    while excess and done < most and total_work < _WORK_PER_CALL:
        strategy = workshop.strategies[_pick_strategy(workshop.strategies, rng)]
        room = workshop.group[: strategy.size]
        size = choose_group(board, table, workshop.distances, excess, strategy.kind, room, rng)
        gain, work = _replan(board, table, frontier, workshop, size, rng)
        strategy.gain = _MEMORY * strategy.gain + gain
        strategy.work = _MEMORY * strategy.work + work
        done, total_work, excess = done + 1, total_work + work, excess - gain
    return done, excess


@helper
def _pick_strategy(strategies: Record, rng: Array) -> int:
    if draw_below(rng, 20) == 0:
        return draw_below(rng, len(strategies))
    total, chosen = 0.0, 0
    for index in range(len(strategies)):
        weight = ((strategies[index].gain + 0.5) / strategies[index].work) ** 3
        total += weight
        if draw_uniform(rng) * total <= weight:
            chosen = index
    return chosen


@helper
def _replan(
    board: Board, table: Timetable, frontier: Frontier, workshop: _Workshop, size: int, rng: Array
) -> tuple[int, int]:
    """Replan the first ``size`` agents of the group; return the cost saved and the work done."""
    group, distances = workshop.group, workshop.distances
    slack = work = 0  # The delay that the agents still to be planned may have between them.
    for index in range(size):
        other = index + draw_below(rng, size - index)
        agent = group[other]
        group[index], group[other] = agent, group[index]
        workshop.old_costs[index] = table.costs[agent]
        _copy_path(workshop.old_paths[index], table.paths[agent], table.costs[agent])
        cancel(board, table, agent)
        slack += table.costs[agent] - distances[agent]
        work += 20 + table.costs[agent]

    planned = 0
    while planned < size and work < 2 * _WORK_PER_CALL:
        agent = group[planned]
        limit = min(distances[agent] + slack, table.paths.shape[1] - 1)
        path, distance = table.paths[agent], distances[agent]
        cost, nodes = find_path(
            board, table.reserved, frontier, agent, path[0], distance, limit, rng, path
        )
        work += nodes
        if cost in (NO_PATH, OUT_OF_NODES):  # Either way, the group keeps its old paths.
            break
        table.costs[agent] = cost
        book(board, table, agent)
        slack -= table.costs[agent] - distances[agent]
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
