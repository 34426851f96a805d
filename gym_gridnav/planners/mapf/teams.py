"""The expert's ways of steering the agents of one environment, on one map."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.planners.mapf import foresight, stepping
from gym_gridnav.planners.mapf.board import WAIT, Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.incumbent import Aim, Incumbent, costs_of
from gym_gridnav.planners.mapf.lacam import STEPS_PER_ITERATION, first_solution
from gym_gridnav.planners.mapf.lifelong import LifelongPlanner
from gym_gridnav.planners.mapf.lns import Replanner
from gym_gridnav.planners.mapf.pibt import Traffic
from gym_gridnav.planners.mapf.refinement import Refinement
from gym_gridnav.sim.mapf import actions
from gym_gridnav.sim.mapf.config import STAY, VANISH, MAPFConfig

# Users may leave the plan at every step, so each plan must be quick to make.
_SEARCH_AGENT_STEPS = 2_000_000
_MOST_REFINEMENTS = 100
_ITERATIONS_TO_FIT = 128  # for each agent
# A search takes over once nobody has arrived for as long as it takes to cross the map and a few
# steps more; or once one agent has waited several times as long as that and a step for each agent.
_FEW_STEPS, _PATIENCE = 6, 4
_MOST_DOUBLINGS = 5  # of its effort, and of the time until it is tried again
_ARRAYS = ("terrain", "board", "traffic")
_MOVE_OF = np.array(
    [WAIT if x == actions.WAIT else actions.direction_of(x) for x in range(WAIT + 1)]
)


class Moment(NamedTuple):
    t: int
    seed: int  # of the episode
    steps_left: int
    cells: Array
    goals: Array
    active: Array
    waited: Array  # the time since each agent was last on a goal
    reached: Array  # how many goals

    def new_rng(self) -> Array:
        return np.array([(self.seed ^ self.t * 0x2545F4914F6CDD1D) % 2**64], np.uint64)


class Team:
    """Plain PIBT. A subclass may make plans, which hold while the agents follow them."""

    def __init__(self, config: MAPFConfig, grid: Array, theirs: Terrain) -> None:
        """``theirs`` is the simulation's terrain, whose margin must not sway the actions."""
        self.config, self.grid = config, grid.copy()
        everywhere = np.moveaxis(np.indices(grid.shape), 0, -1)
        self.own_cells = np.zeros(theirs.exits.shape[1], np.int32)
        self.own_cells[theirs.cells_at(everywhere)] = self.terrain.cells_at(everywhere)
        steps = np.array(config.actions.steps) @ (self.terrain.stride, 1)
        self._action_of_step = np.zeros(2 * steps.max() + 1, np.int64)
        self._action_of_step[steps] = np.arange(len(steps))
        self._plan: Array | None = None  # cells, of shape (T, agents)
        self._planned: Moment | None = None

    @functools.cached_property
    def terrain(self) -> Terrain:
        return Terrain.of(self.grid, self.config.directions, not self.config.strict_diagonals)

    @functools.cached_property
    def board(self) -> Board:
        return Board.of(self.terrain, self.config.num_agents)

    @functools.cached_property
    def traffic(self) -> Traffic:
        return Traffic.of(self.board)

    def actions(self, now: Moment) -> Array:
        """Of shape (steps, agents), for at least one step."""
        return self._action_of_step[np.diff(self._cells_ahead(now), axis=0)]

    def around(self, now: Moment, usual: Array, given: Mapping[int, int]) -> Array:
        order = stepping.longest_waiting_first(now.waited, now.active)
        moves = {agent: int(_MOVE_OF[action]) for agent, action in given.items()}
        board, usual_moves = self._aimed_board(now), _MOVE_OF[usual]
        following = stepping.step_around(
            board, self.traffic, now.cells, order, usual_moves, moves, now.new_rng()
        )
        return self._action_of_step[following - now.cells]

    def _cells_ahead(self, now: Moment) -> Array:
        """From the present ones on."""
        board = self._aimed_board(now)
        order = stepping.longest_waiting_first(now.waited, now.active)
        return self._step(now, order, stepping.plain_advice(board, self.traffic, now.cells, order))

    def _aimed_board(self, now: Moment) -> Board:
        self.board.aim(now.goals, Budget())
        return self.board

    def _step(self, now: Moment, order: Array, advice: Any) -> Array:
        following = stepping.step(self.board, self.traffic, now.cells, order, advice, now.new_rng())
        return np.array([now.cells, following])

    def _rest_of_plan(self, now: Moment) -> Array | None:
        """If the agents are where the plan has them, and it goes on."""
        if self._plan is None or self._planned is None or self._planned.seed != now.seed:
            return None
        rest = self._plan[now.t - self._planned.t :] if now.t >= self._planned.t else self._plan[:0]
        return rest if len(rest) > 1 and np.array_equal(rest[0], now.cells) else None

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the plan, and works out the rest again."""
        return {name: value for name, value in vars(self).items() if name not in _ARRAYS}


class OneShotTeam(Team):
    """Follows a whole plan. Where it finds none, it takes a step of PIBT with its swap."""

    def _cells_ahead(self, now: Moment) -> Array:
        rest = self._rest_of_plan(now)
        # What an episode does must not depend on those before it.
        if rest is not None and now.t > 0 and np.array_equal(rest[-1], now.goals):
            return rest
        board, rng, self._plan, self._planned = self._aimed_board(now), now.new_rng(), None, now
        if len(np.unique(now.cells)) == len(now.cells):
            distances = board.distances(now.cells)
            plan = _search(board, now.cells, distances, rng, _SEARCH_AGENT_STEPS)
            if plan is not None and len(plan) > 1:
                self._plan = self._refined(now, plan, distances, rng)
                return self._plan
        return self._step(now, stepping.longest_waiting_first(now.waited, now.active), None)

    def _refined(self, now: Moment, plan: Array, distances: Array, rng: Array) -> Array:
        """Briefly, unless an episode's first plan does not fit into it."""
        deadline = now.steps_left if now.steps_left >= distances.max() else MAX_STEPS
        replanner = Replanner(self.board, plan, costs_of(plan), distances, deadline)
        budget = Budget(iterations=min(4 * len(now.cells), _MOST_REFINEMENTS))
        while budget.allows_more() and replanner.improve(deadline, rng, budget):
            pass
        if now.t > 0 or replanner.costs.max() <= deadline:
            return replanner.plan()
        best = Incumbent(Aim(max_makespan=deadline, suboptimality=math.inf), distances)
        budget = Budget(iterations=_ITERATIONS_TO_FIT * len(now.cells))
        return Refinement(self.board, distances, rng, best, budget).of(replanner.plan())


class LifelongTeam(Team):
    """The lifelong planner. Where that is stuck, a complete search brings an agent to its goal."""

    _last: Moment | None = None
    _answer: Array

    def _cells_ahead(self, now: Moment) -> Array:
        last = self._last
        if (
            last is not None
            and now[:2] == last[:2]
            and all(map(np.array_equal, now[3:], last[3:], strict=True))
        ):
            return self._answer
        if last is None or now.seed != last.seed or now.t <= last.t:
            self._begin(now)
            self._plan, self._failures, self._next_search = None, 0, now.t
        rest = self._rest_of_plan(now)
        if rest is None and now.active.any() and (rest := self._rescue(now)) is None:
            rest = self._planned_cells(now)
        self._last, self._answer = now, np.array([now.cells] * 2) if rest is None else rest
        return self._answer

    def _begin(self, now: Moment) -> None:
        vars(self).pop("board", None)
        self._planner = LifelongPlanner(self.board, now.cells, now.goals)

    def _planned_cells(self, now: Moment) -> Array:
        self._planner.catch_up(now.cells, now.goals, now.active, Budget())
        advice = self._planner.advice(now.t, now.active, now.waited, now.new_rng())
        return self._step(now, *advice)

    def _aimed_board(self, now: Moment) -> Board:
        return self.board  # Its flows are the planner's guides.

    def _rescue(self, now: Moment) -> Array | None:
        """A plan that ends when the longest waiting agent arrives or, failing that, any."""
        crossing = int(self.terrain.facts["reach"][0]) + _FEW_STEPS
        if now.t < self._next_search or now.waited.max() < crossing:
            return None
        present = np.flatnonzero(now.active)
        cells, goals = now.cells[present], now.goals[present]
        away, waited = np.flatnonzero(cells != goals), now.waited[present]
        is_starving = waited.max() >= _PATIENCE * (crossing + len(present))
        is_stuck = is_starving or now.waited.min() >= crossing
        if not (is_stuck and len(away)) or len(np.unique(cells)) < len(cells):
            return None
        board = Board.of(self.terrain, len(present))
        board.aim(goals, Budget())
        effort, distances = _SEARCH_AGENT_STEPS << self._failures >> 2, board.distances(cells)
        # One that vanishes may be what lets another through.
        for awaited in [[away[waited[away].argmax()]], away][self.config.on_goal == VANISH :]:
            plan = _search(board, cells, distances, now.new_rng(), effort, awaited)
            if plan is not None:
                self._plan, self._planned = np.tile(now.cells, (len(plan), 1)), now
                self._plan[:, present], self._failures = plan, 0
                return self._plan
        self._failures = min(self._failures + 1, _MOST_DOUBLINGS)
        self._next_search = now.t + (_FEW_STEPS << self._failures)
        return None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)  # The guides cannot be worked out again.


class ForesightTeam(LifelongTeam):
    """For a fixed task, whose ``goal_sequences`` tell it the goals to come."""

    _aimed_board = Team._aimed_board

    def _begin(self, now: Moment) -> None:
        self._foresight = foresight.ForesightPlanner(self.terrain, len(now.cells))

    def _planned_cells(self, now: Moment) -> Array:
        sequences = self.config.goal_sequences
        if sequences is None or len(np.unique(now.cells)) < len(now.cells):
            return Team._cells_ahead(self, now)
        ahead = sequences.after(now.reached + np.arange(foresight.GOALS_AHEAD)[:, None])
        goals = self.terrain.cells_at(ahead).T
        self._plan = self._foresight.plan(now.t, now.cells, now.reached, goals, now.new_rng())
        self._planned = now
        return self._plan


def new_team(config: MAPFConfig, grid: Array, theirs: Terrain) -> Team:
    is_small = config.num_agents <= foresight.MOST_AGENTS and grid.size <= foresight.MOST_CELLS
    best: type[Team] = OneShotTeam if config.on_goal == STAY else LifelongTeam
    if config.goal_sequences is not None and is_small and not config.forbids_crossing:
        best = ForesightTeam
    return (Team if config.expert == "pibt" else best)(config, grid, theirs)


def _search(
    board: Board, cells: Array, distances: Array, rng: Array, effort: int, awaited: Any = ()
) -> Array | None:
    """``effort`` is in steps of single agents."""
    steps = max(effort // max(16, len(cells)), 20 * int(distances.max()))
    budget = Budget(iterations=steps / STEPS_PER_ITERATION)
    return first_solution(board, cells, distances, rng, budget, awaited)[1]
