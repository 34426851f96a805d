"""The judge of MAPF plans, whoever made them."""

from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.sim.mapf.problem.faults import (
    EDGE_COLLISION,
    ILLEGAL_MOVE,
    KINDS,
    NEVER,
    ON_OBSTACLE,
    OUT_OF_BOUNDS,
    VERTEX_COLLISION,
    Faults,
    find_faults,
)
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences


class PlanError(TypedDict):
    time: int
    type: str  # one of faults.KINDS, "wrong_start" or "missed_goal"
    agents: list[int]
    cells: list[tuple[int, int]]
    message: str


class Verdict(TypedDict):
    ok: bool
    first_error: PlanError | None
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


_MESSAGES = {
    "wrong_start": "agent {agents[0]} is at {cells[0]}, not at its start {cells[1]}",
    "out_of_bounds": "agent {agents[0]} is off the map at {cells[0]}",
    "on_obstacle": "agent {agents[0]} is on an obstacle at {cells[0]}",
    "illegal_move": "agent {agents[0]} cannot move from {cells[0]} to {cells[1]}",
    "vertex_collision": "agents {agents[0]} and {agents[1]} are both at {cells[0]}",
    "edge_collision": (
        "agents {agents[0]} and {agents[1]} pass through each other into {cells[0]} and {cells[1]}"
    ),
    "missed_goal": "agent {agents[0]} ends at {cells[0]}, not at its goal {cells[1]}",
}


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
) -> Verdict:
    """Check a plan of shape (T, N, 2), in time linear in T×N. ``docs/plans.md`` has the rules."""
    grid, paths = checks.grid(grid), checks.cells("paths", paths, "TN")
    starts, goals = one_per_agent("starts", starts, paths), one_per_agent("goals", goals, paths)
    diagonal = checks.choice("connectivity", connectivity, ("4", "8")) == "8"
    strict = checks.flag("strict_diagonals", strict_diagonals)
    sequences = lifelong_goals(goal_sequences, paths, goals, on_goal)

    costs, last_seen = arrivals(paths, goals, None if sequences else on_goal)
    faults = find_faults(grid, paths, diagonal, strict, last_seen)
    missed = None
    if goals is not None:
        ends = paths[costs, np.arange(len(costs))]
        missed = _mismatch("missed_goal", len(paths) - 1, ends, goals)
    wrong_start = None if starts is None else _mismatch("wrong_start", 0, paths[0], starts)
    first_error = wrong_start or _first_fault(faults, paths) or missed
    verdict = Verdict(
        ok=first_error is None,
        first_error=first_error,
        num_vertex_collisions=int(faults.counts[VERTEX_COLLISION]),
        num_edge_collisions=int(faults.counts[EDGE_COLLISION]),
        num_illegal_moves=int(faults.counts[ILLEGAL_MOVE]),
        num_out_of_bounds=int(faults.counts[OUT_OF_BOUNDS]),
        num_on_obstacle=int(faults.counts[ON_OBSTACLE]),
        success=None if goals is None else missed is None,
        sum_of_costs=int(costs.sum()),
        makespan=int(costs.max()),
    )
    if sequences:
        verdict["goals_reached"] = reached = int(sequences.reached_by(paths)[-1].sum())
        verdict["throughput"] = reached / max(1, len(paths) - 1)
    return verdict


def lifelong_goals(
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


def one_per_agent(name: str, value: ArrayLike | None, paths: Array) -> Array | None:
    """Checked starts or goals for checked paths."""
    if value is None:
        return None
    cells = checks.cells(name, value)
    if len(cells) != paths.shape[1]:
        raise SettingError(
            f"the paths have {paths.shape[1]} agents, but there are {len(cells)} {name}"
        )
    return cells


def arrivals(paths: Array, goals: Array | None, on_goal: str | None) -> tuple[Array, Array]:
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


def _first_fault(faults: Faults, paths: Array) -> PlanError | None:
    if not faults.counts.any():
        return None
    t = int(np.argmax(faults.flags.any(axis=1)))
    kind = next(kind for kind in range(len(KINDS)) if (faults.flags[t] >> kind & 1).any())
    if kind in (VERTEX_COLLISION, EDGE_COLLISION):
        agents = faults.first_pair[kind]
        cells = paths[t, agents[:1] if kind == VERTEX_COLLISION else agents]
    else:
        agents = np.flatnonzero(faults.flags[t] >> kind & 1)[:1]
        cells = paths[t - (kind == ILLEGAL_MOVE) : t + 1, agents[0]]
    return _error(KINDS[kind], t, agents, cells)


def _mismatch(kind: str, t: int, found: Array, expected: Array) -> PlanError | None:
    agents = np.flatnonzero((found != expected).any(axis=1))[:1]
    if len(agents) == 0:
        return None
    error = _error(kind, t, agents, np.concatenate([found[agents], expected[agents]]))
    if np.array_equal(found[:, ::-1], expected):
        error["message"] += "; swapping x and y would fix it: paths hold (row, col)"
    return error


def _error(kind: str, t: int, agents: Array, cells: Array) -> PlanError:
    who, where = agents.tolist(), [(row, col) for row, col in cells.tolist()]
    message = f"at time {t}, " + _MESSAGES[kind].format(agents=who, cells=where)
    return PlanError(time=t, type=kind, agents=who, cells=where, message=message)
