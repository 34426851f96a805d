"""``solve``: a first solution quickly, then better ones for as long as there is time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.moves import MOTIONS
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.inline import ShownInline
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.incumbent import Aim, Incumbent
from gym_gridnav.planners.mapf.lacam import SOLVED, UNDECIDED, UNSOLVABLE, first_solution
from gym_gridnav.planners.mapf.refinement import Refinement
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.problem.validate import validate_paths

OBJECTIVES = ("sum_of_costs", "makespan")

_SECONDS_PER_POSITION = 3e-8  # to turn the plan that was found into the array that is returned
_compiled: set[bool] = set()


@dataclass(frozen=True, eq=False)
class Solution(ShownInline):
    """What ``solve`` found. Unless it is solved, there are no paths and no costs.

    Attributes:
        status: ``"solved"``; ``"unsolvable"``, which is a proof; or ``"timeout"``, which is not.
        paths: each agent's (row, col) at each time, of shape (T, N, 2).
        sum_of_costs: the sum of the agents' times of last arrival.
        makespan: the latest of those times.
        lower_bound: the sum of shortest distances, once they are known.
        proved_bound: no plan has a lower value of the objective. If the plan has this value, it is
            optimal.
        history: (seconds, value of the objective) for the first plan and for each better one.
        instance: what was solved.
    """

    status: str
    paths: Array | None = field(default=None, repr=False)
    sum_of_costs: int | None = None
    makespan: int | None = None
    lower_bound: int | None = None
    proved_bound: int | None = None
    history: tuple[tuple[float, int], ...] = field(default=(), repr=False)
    instance: MAPFInstance | None = field(default=None, repr=False)


def solve(
    instance: MAPFInstance,
    time_limit: float | None = 10.0,
    refine: bool = True,
    motion: str | int = "4",
    seed: int = 0,
    max_iterations: int | None = None,
    *,
    strict_diagonals: bool = True,
    objective: str = "sum_of_costs",
    suboptimality: float | None = None,
    max_makespan: int | None = None,
    initial: ArrayLike | None = None,
    progress: Callable[[int, int], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Solution:
    """Plan collision-free paths for agents that stay on their goals.

    Args:
        instance: the map, starts and goals.
        time_limit: seconds, not counting compilation; None for no limit.
        refine: go on improving the first plan, until it is proved optimal or a limit is reached.
        motion: ``"4"`` or ``"8"`` directions. Every move takes one step.
        seed: of the search's random choices.
        max_iterations: a limit that, unlike time, gives the same plan for the same seed.
        strict_diagonals: diagonal moves may neither cut corners nor cross each other.
        objective: what to minimise: ``"sum_of_costs"`` or ``"makespan"``.
        suboptimality: stop as soon as the objective is proved to be within this factor of the
            optimum. So 1 asks for a proved optimum.
        max_makespan: accept only a plan in which everybody has arrived by this time.
        initial: a valid plan of shape (T, N, 2) to improve, such as another solver's.
        progress: told the objective's value and its proved bound, every few hundredths of a second.
        should_stop: asked as often; if true, the best plan so far is returned.
    """
    if not isinstance(instance, MAPFInstance):
        raise SettingError(f"instance must be a MAPFInstance, not a {type(instance).__name__}")
    seconds = checks.number("time_limit", checks.given_or(time_limit, math.inf), 0, math.inf)
    iterations = math.inf
    if max_iterations is not None:
        iterations = checks.integer("max_iterations", max_iterations)
    directions = int(checks.choice("motion", motion, MOTIONS))
    refine = checks.flag("refine", refine)
    cut_corners = not checks.flag("strict_diagonals", strict_diagonals)
    aim = _aim(objective, suboptimality, max_makespan, refine)
    rng = new_rng(checks.seed(seed))
    if initial is not None:
        initial = _valid_plan(initial, instance, directions, not cut_corners)

    compile_now(refine or max_makespan is not None)
    budget = Budget(seconds, iterations, should_stop)
    terrain = Terrain.of(instance.grid, directions, cut_corners)
    starts, goals = terrain.cells_at(instance.starts), terrain.cells_at(instance.goals)
    if (terrain.region[0, starts] != terrain.region[0, goals]).any():
        return Solution(UNSOLVABLE)
    board = Board.of(terrain, instance.num_agents)
    # A given plan is never lost to the time limit.
    if not board.aim(goals, budget if initial is None else Budget()):
        return Solution(UNDECIDED)
    distances, history = board.distances(starts), list[tuple[float, int]]()

    def report(value: int, bound: int) -> None:
        if not history or value < history[-1][1]:
            history.append((budget.elapsed, value))
        if progress is not None and refine:
            progress(value, bound)

    best = Incumbent(aim, distances, report)
    if best.is_hopeless:
        status, plan = UNSOLVABLE, None
    elif initial is None:
        status, plan = first_solution(board, starts, distances, rng, budget)
    else:
        status, plan = SOLVED, terrain.cells_at(initial).astype(np.int32)
    if plan is not None:
        budget.set_aside(plan.size * _SECONDS_PER_POSITION)
        plan = Refinement(board, distances, rng, best, budget).of(plan)
        status = SOLVED if best.fits else UNSOLVABLE if best.is_hopeless else UNDECIDED
    lower_bound, bound = int(distances.sum()), None if status == UNSOLVABLE else int(best.bound)
    if plan is None or status != SOLVED:
        return Solution(status, lower_bound=lower_bound, proved_bound=bound)
    paths = terrain.positions_of(plan)
    costs = best.cost, best.makespan, lower_bound, bound
    return Solution(status, paths, *costs, tuple(history), instance)


def _aim(objective: object, suboptimality: object, max_makespan: object, refine: bool) -> Aim:
    if not refine:
        checks.unused("with refine=False", suboptimality=suboptimality)
    factor = None if refine else math.inf
    if suboptimality is not None:
        factor = checks.number("suboptimality", suboptimality, 1, math.inf)
    return Aim(
        checks.choice("objective", objective, OBJECTIVES) == "makespan",
        checks.integer("max_makespan", checks.given_or(max_makespan, MAX_STEPS)),
        factor,
    )


def _valid_plan(given: ArrayLike, instance: MAPFInstance, directions: int, strict: bool) -> Array:
    paths = checks.cells("initial", given, "TN")
    verdict = validate_paths(
        instance.grid, paths, instance.starts, instance.goals, directions, strict_diagonals=strict
    )
    if error := verdict["first_error"]:
        raise SettingError(f"the initial plan is not valid: {error['message']}")
    return paths[: verdict["makespan"] + 1]


def compile_now(refine: bool) -> None:
    """Run each method once on a small instance, so that no time limit is spent on compiling."""
    if refine in _compiled:
        return
    terrain = Terrain.of(np.array([[0, 0, 0, 0, 0], [1, 0, 1, 1, 1]], np.uint8), 4, False)
    starts, rng = terrain.cells_at(np.array([(0, 3), (0, 4)])), new_rng(0)
    board = Board.of(terrain, len(starts))
    board.aim(starts[::-1], Budget())
    distances = board.distances(starts)
    plan = first_solution(board, starts, distances, rng, Budget())[1]
    assert plan is not None
    terrain.positions_of(plan)
    if refine:
        Refinement(board, distances, rng, Incumbent(Aim(), distances), Budget()).try_all(plan)
    _compiled.add(refine)
