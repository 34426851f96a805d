"""The mix of methods that improves a first solution."""

from collections.abc import Callable

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.planners.mapf import lns
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.guidance import STEP, Guides, Tariff
from gym_gridnav.planners.mapf.lacam import STEPS_PER_ITERATION, first_solution

# Replanning a few agents at a time gains most, except in a crowd, where there is no room for it.
_CROWDED_COST = 1.75  # times the lower bound
_MOST_GUIDED_CELLS = 50_000_000  # agents × cells
_MOST_ROUNDS, _FRUITLESS_ROUNDS = 6, 2
_ONCOMING_TOLL, _CROWD_TOLL = 0.07, 0.035  # for each route; found by trial


def refine(
    board: Board,
    plan: Array,
    distances: Array,
    rng: Array,
    budget: Budget,
    report: Callable[[int], None],
) -> Array:
    """A plan of shape (T, agents) that costs no more. ``report`` is told each new cost."""
    cost = int(lns.costs_of(plan).sum())
    report(cost)
    if (
        cost > _CROWDED_COST * distances.sum()
        and len(distances) * len(board.exits) <= _MOST_GUIDED_CELLS
    ):
        plan = _follow_guides(board, plan, distances, rng, budget, report)
    return lns.refine(board, plan, distances, rng, budget, report)


def _follow_guides(
    board: Board,
    plan: Array,
    distances: Array,
    rng: Array,
    budget: Budget,
    report: Callable[[int], None],
) -> Array:
    """Solve anew along guides that spread the traffic, for as long as that pays."""
    routes = np.arange(len(distances) + 2, dtype=np.float64)
    tariff = Tariff(_ONCOMING_TOLL * routes, _CROWD_TOLL * routes, STEP // 2)
    guides = Guides.of(board._replace(flows=board.flows.copy()), tariff)
    guides.route_all(plan[0])
    cost, fruitless = int(lns.costs_of(plan).sum()), 0
    for _ in range(_MOST_ROUNDS):
        if fruitless == _FRUITLESS_ROUNDS or not (
            budget.allows_more() and guides.reroute_all(budget)
        ):
            break
        with budget.at_most(3 * len(plan) / STEPS_PER_ITERATION):
            _, guided = first_solution(guides.board, plan[0], distances, rng, budget)
        fruitless += 1
        if guided is not None and (guided_cost := int(lns.costs_of(guided).sum())) < cost:
            plan, cost, fruitless = guided, guided_cost, 0
            report(cost)
    return plan
