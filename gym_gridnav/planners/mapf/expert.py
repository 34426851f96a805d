"""The expert of the MAPF environments."""

from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.planners.mapf import lns
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.lacam import STEPS_PER_ITERATION, first_solution
from gym_gridnav.planners.mapf.pibt import Traffic, plan_step
from gym_gridnav.sim.mapf.actions import paths_to_actions
from gym_gridnav.sim.mapf.config import STAY, MAPFConfig
from gym_gridnav.sim.mapf.state import MAPFState

# Users may leave the plan at every step, so each plan must be quick to make.
_SEARCH_AGENT_STEPS = 2_000_000
_MOST_REFINEMENTS = 100
_NOTHING_FORCED = np.zeros(0, np.int64)


class MAPFExpert:
    """Where agents stay on their goals, it follows a plan, and makes another when they leave it.

    Otherwise, and where it finds no plan, it takes one step of PIBT.
    """

    def __init__(self, config: MAPFConfig) -> None:
        self._config = config
        self._grid: Any = None
        self._board: Board | None = None
        self._plan: Array | None = None  # cells, of shape (T, agents)
        self._planned_at = 0

    def __call__(self, state: MAPFState) -> Array:
        board = self._prepare(state)
        cells = self._terrain.cells_at(state.pos)
        rng = new_rng(state.rng, state.t)
        following = None
        if self._config.on_goal == STAY:
            following = self._planned_after(state.t, cells)
            if following is None and len(np.unique(cells)) == len(cells):
                self._plan, self._planned_at = _quick_plan(board, cells, rng), state.t
                following = self._planned_after(state.t, cells)
        if following is None:
            # Whoever has been off its goal longest goes first.
            order = np.argsort(state.last_on_goal, kind="stable")
            order = order[state.active[order]].astype(np.int32)
            now, following = np.array([cells, cells], np.int32)
            plan_step(board, self._traffic, now, following, order, _NOTHING_FORCED, rng)
        return paths_to_actions([state.pos, self._terrain.positions_of(following)])[0]

    def _prepare(self, state: MAPFState) -> Board:
        if state.grid is not self._grid and not np.array_equal(state.grid, self._grid):
            self._grid, self._board, self._plan = state.grid, None, None
        if self._board is None:
            config = self._config
            self._terrain = Terrain.of(state.grid, config.directions, not config.strict_diagonals)
            self._board = Board.of(self._terrain, config.num_agents)
            self._traffic = Traffic.of(self._board)
        goals = self._terrain.cells_at(state.goals)
        self._board.aim(goals, Budget())
        if self._plan is not None and (state.t == 0 or (self._plan[-1] != goals).any()):
            self._plan = None  # What an episode does must not depend on those before it.
        return self._board

    def _planned_after(self, t: int, cells: Array) -> Array | None:
        """The next cells, if the agents are where the plan has them."""
        if self._plan is None or t < self._planned_at:
            return None
        last = len(self._plan) - 1
        now, following = (min(time - self._planned_at, last) for time in (t, t + 1))
        return self._plan[following] if np.array_equal(self._plan[now], cells) else None

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the plan, and works out the rest again."""
        return {**vars(self), "_board": None, "_terrain": None, "_traffic": None}


def _quick_plan(board: Board, cells: Array, rng: Array) -> Array | None:
    distances = board.distances(cells)
    steps = max(_SEARCH_AGENT_STEPS // max(16, len(cells)), 20 * int(distances.max()))
    _, plan = first_solution(
        board, cells, distances, rng, Budget(iterations=steps / STEPS_PER_ITERATION)
    )
    if plan is None:
        return None
    budget = Budget(iterations=min(4 * len(cells), _MOST_REFINEMENTS))
    return lns.refine(board, plan, distances, rng, budget, lambda _: None)
