"""``solve``: a first solution quickly, then better ones for as long as there is time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.moves import MOTIONS
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.planners.mapf import lns, refinement
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.lacam import UNDECIDED, UNSOLVABLE, first_solution
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

_SECONDS_PER_POSITION = 3e-8  # to turn the plan that was found into the array that is returned
_compiled: set[bool] = set()


@dataclass(frozen=True, eq=False)
class Solution:
    """What ``solve`` found. Unless it is solved, there are no paths and no costs."""

    status: str  # "solved"; "unsolvable", which is a proof; or "timeout", which is not
    paths: Array | None = None  # (T, N, 2)
    sum_of_costs: int | None = None
    makespan: int | None = None
    lower_bound: int | None = None  # the sum of shortest distances, once they are known


def solve(
    instance: MAPFInstance,
    time_limit: float | None = 10.0,
    refine: bool = True,
    motion: str | int = "4",
    seed: int = 0,
    max_iterations: int | None = None,
    *,
    strict_diagonals: bool = True,
    progress: Callable[[int, int], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Solution:
    """Plan for agents that stay on their goals, minimising the sum of costs. See ``docs/plans.md``.

    Args:
        time_limit: seconds, not counting compilation; None for no limit.
        refine: go on improving the first solution, until it meets the lower bound or a limit.
        max_iterations: a limit that, unlike time, gives the same plan for the same seed.
        progress: told the sum of costs and its lower bound, every few hundredths of a second.
        should_stop: asked as often; if true, the best plan so far is returned.
    """
    if not isinstance(instance, MAPFInstance):
        raise SettingError(f"instance must be a MAPFInstance, not a {type(instance).__name__}")
    seconds = checks.number("time_limit", checks.given_or(time_limit, math.inf), 0, math.inf)
    iterations = checks.integer("max_iterations", checks.given_or(max_iterations, MAX_STEPS))
    directions = int(checks.choice("motion", motion, MOTIONS))
    refine = checks.flag("refine", refine)
    cut_corners = not checks.flag("strict_diagonals", strict_diagonals)
    rng = new_rng(checks.seed(seed))

    compile_now(refine)
    budget = Budget(seconds, iterations, should_stop)
    terrain = Terrain.of(instance.grid, directions, cut_corners)
    starts, goals = terrain.cells_at(instance.starts), terrain.cells_at(instance.goals)
    if (terrain.region[0, starts] != terrain.region[0, goals]).any():
        return Solution(UNSOLVABLE)
    board = Board.of(terrain, instance.num_agents)
    if not board.aim(goals, budget):
        return Solution(UNDECIDED)
    distances = board.distances(starts)
    bound = int(distances.sum())
    status, plan = first_solution(board, starts, distances, rng, budget)
    if plan is None:
        return Solution(status, lower_bound=bound)
    if refine:
        budget.set_aside(plan.size * _SECONDS_PER_POSITION)
        report = progress or (lambda *_: None)
        plan = refinement.refine(
            board, plan, distances, rng, budget, lambda cost: report(cost, bound)
        )
    cost = int(lns.costs_of(plan).sum())
    return Solution(status, terrain.positions_of(plan), cost, len(plan) - 1, bound)


def compile_now(refine: bool) -> None:
    """Solve a small crowded instance once, so that no user's time limit is spent on compiling."""
    if refine not in _compiled:
        _compiled.add(refine)
        instance = MAPFInstance(
            [[0, 0, 0, 0, 0], [1, 0, 1, 1, 1]], [(0, 3), (0, 4)], [(0, 4), (0, 3)]
        )
        solve(instance, None, refine, max_iterations=10)
