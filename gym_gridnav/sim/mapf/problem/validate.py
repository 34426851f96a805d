"""The judge of MAPF plans, whoever made them."""

import functools
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.limits import check_memory
from gym_gridnav.sim.mapf.problem.faults import (
    EDGE_COLLISION,
    ILLEGAL_MOVE,
    MOST_IN_A_STEP,
    NEVER,
    ON_OBSTACLE,
    OUT_OF_BOUNDS,
    VERTEX_COLLISION,
    Faults,
    find_faults,
)
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences
from gym_gridnav.sim.mapf.problem.wording import FaultList, PlanError

_BYTES_PER_FAULT = 1000  # once it is put into words


class Verdict(TypedDict):
    ok: bool
    first_error: PlanError | None
    faults: NotRequired[list[PlanError]]
    num_vertex_collisions: int
    num_edge_collisions: int
    num_illegal_moves: int
    num_out_of_bounds: int
    num_on_obstacle: int
    success: bool | None
    sum_of_costs: int
    makespan: int
    goals_reached: NotRequired[int]  # these two for a lifelong task
    throughput: NotRequired[float]


def validate_paths(
    grid: ArrayLike,
    paths: ArrayLike,
    starts: ArrayLike | None = None,
    goals: ArrayLike | None = None,
    connectivity: str | int = "4",
    *,
    strict_diagonals: bool = True,
    on_goal: str | None = None,
    goal_sequences: Any = None,
    all_faults: bool = False,
) -> Verdict:
    """Check a plan, in time linear in its size. ``verdict["ok"]`` says whether it is valid.

    Args:
        grid: the map, with 1 for an obstacle.
        paths: each agent's (row, col) at each time, of shape (T, N, 2).
        starts: if given, where the agents must begin.
        goals: if given, where they must end.
        connectivity: ``"4"`` or ``"8"`` directions.
        strict_diagonals: diagonal moves may neither cut corners nor cross each other.
        on_goal: ``"stay"``, or ``"vanish"`` if agents leave the map once they arrive.
        goal_sequences: for a lifelong task, in place of ``goals``: each agent's goals in turn.
        all_faults: list every fault under ``"faults"``, beside the ``"first_error"``.
    """
    plan = CheckedPlan(
        grid, paths, starts, goals, connectivity, goal_sequences, strict_diagonals, on_goal
    )
    return plan.verdict(checks.flag("all_faults", all_faults))


class CheckedPlan:
    """A plan with its task and rules, and what follows from them."""

    def __init__(
        self,
        grid: ArrayLike,
        paths: ArrayLike,
        starts: ArrayLike | None = None,
        goals: ArrayLike | None = None,
        connectivity: str | int = "4",
        goal_sequences: Any = None,
        strict_diagonals: bool = True,
        on_goal: str | None = None,
    ) -> None:
        self.grid, self.paths = checks.grid(grid), checks.cells("paths", paths, "TN")
        self.starts = _one_per_agent("starts", starts, self.paths)
        self.goals = _one_per_agent("goals", goals, self.paths)
        self.diagonal = checks.choice("connectivity", connectivity, ("4", "8")) == "8"
        self.strict = checks.flag("strict_diagonals", strict_diagonals)
        self.sequences = _lifelong_goals(goal_sequences, self.paths, self.goals, on_goal)
        mode = None if self.sequences else on_goal
        self.costs, self.last_seen = _arrivals(self.paths, self.goals, mode)

    @functools.cached_property
    def scan(self) -> Faults:
        """Its log holds at least all faults of the first step that has any."""
        return self._scan(MOST_IN_A_STEP * len(self.costs))

    @functools.cached_property
    def reached(self) -> Array:
        """In a lifelong task, how many goals each agent has reached by each time."""
        return self.sequences.reached_by(self.paths) if self.sequences else self.paths[..., :0]

    def faults(self) -> FaultList:
        check_memory(_BYTES_PER_FAULT * (met := int(self.scan.met[0])), f"{met:,} faults")
        return self._listed(self._scan(met) if met > len(self.scan.log) else self.scan)

    def verdict(self, all_faults: bool = False) -> Verdict:
        counts, earliest = self.scan.counts.tolist(), self._listed(self.scan)
        verdict = Verdict(
            ok=not len(earliest),
            first_error=earliest[0] if len(earliest) else None,
            num_vertex_collisions=counts[VERTEX_COLLISION],
            num_edge_collisions=counts[EDGE_COLLISION],
            num_illegal_moves=counts[ILLEGAL_MOVE],
            num_out_of_bounds=counts[OUT_OF_BOUNDS],
            num_on_obstacle=counts[ON_OBSTACLE],
            success=None if self.goals is None else np.array_equal(self._ends, self.goals),
            sum_of_costs=int(self.costs.sum()),
            makespan=int(self.costs.max()),
        )
        if self.sequences:
            verdict["goals_reached"] = reached = int(self.reached[-1].sum())
            verdict["throughput"] = reached / max(1, len(self.paths) - 1)
        if all_faults:
            verdict["faults"] = list(self.faults())
        return verdict

    @functools.cached_property
    def _ends(self) -> Array:
        return self.paths[self.costs, np.arange(len(self.costs))]

    def _scan(self, room: int) -> Faults:
        return find_faults(self.grid, self.paths, self.diagonal, self.strict, self.last_seen, room)

    def _listed(self, scan: Faults) -> FaultList:
        return FaultList(scan.log[: scan.met[0]], self.paths, self.starts, self.goals, self._ends)


def _lifelong_goals(
    goal_sequences: object, paths: Array, goals: Array | None, on_goal: str | None
) -> GoalSequences | None:
    """The checked sequences for checked paths, if the task is a lifelong one."""
    if goal_sequences is None:
        if on_goal == "respawn":
            raise SettingError("on_goal='respawn' needs the goal_sequences")
        return None
    checks.unused("with goal_sequences", goals=goals)
    checks.choice("on_goal with goal_sequences", checks.given_or(on_goal, "respawn"), ["respawn"])
    return GoalSequences.of(goal_sequences, paths.shape[1])


def _one_per_agent(name: str, value: ArrayLike | None, paths: Array) -> Array | None:
    """Checked starts or goals for checked paths."""
    if value is None:
        return None
    cells = checks.cells(name, value)
    if len(cells) != paths.shape[1]:
        raise SettingError(
            f"the paths have {paths.shape[1]} agents, but there are {len(cells)} {name}"
        )
    return cells


def _arrivals(paths: Array, goals: Array | None, on_goal: str | None) -> tuple[Array, Array]:
    """Each agent's cost, and the last time at which it is on the map.

    An agent that misses its goal costs the whole plan. Without goals, its last cell is its goal.
    """
    vanish = (
        checks.choice("on_goal", checks.given_or(on_goal, "stay"), ("stay", "vanish")) == "vanish"
    )
    if vanish and goals is None:
        raise SettingError("on_goal='vanish' needs the goals")
    costs = np.empty(paths.shape[1], np.int64)
    _fill_costs(costs, paths, np.array(paths[-1] if goals is None else goals), vanish)
    return costs, costs if vanish else np.full_like(costs, NEVER)


@kernel
def _fill_costs(costs: Array, paths: Array, goals: Array, first_arrival: bool) -> None:
    last = len(paths) - 1
    costs[:] = last if first_arrival else 0
    for t in range(len(paths)):
        for agent in range(len(costs)):
            home = paths[t, agent, 0] == goals[agent, 0] and paths[t, agent, 1] == goals[agent, 1]
            if first_arrival and home:
                costs[agent] = min(costs[agent], t)
            elif not first_arrival and not home:
                costs[agent] = min(t + 1, last)
