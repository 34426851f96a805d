"""The expert of the MAPF environments."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.moves import COL_STEP, ROW_STEP
from gym_gridnav.core.random import new_rng
from gym_gridnav.core.terrain import Terrain
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.pibt import Traffic, plan_step
from gym_gridnav.sim.mapf.config import MAPFConfig
from gym_gridnav.sim.mapf.state import MAPFState

_ACTION_OF_STEP = np.zeros((3, 3), np.int64)
_ACTION_OF_STEP[ROW_STEP, COL_STEP] = np.arange(1, 9)


class MAPFExpert:
    """PIBT with swaps. The action depends on the state alone; what is kept only saves time."""

    def __init__(self, config: MAPFConfig) -> None:
        self._config = config
        self._grid: Array | None = None

    def __call__(self, state: MAPFState) -> Array:
        if state.grid is not self._grid and not np.array_equal(state.grid, self._grid):  # type: ignore[arg-type]
            config = self._config
            self._terrain = Terrain.of(state.grid, config.directions, not config.strict_diagonals)
            self._board = Board.of(self._terrain, config.num_agents)
            self._traffic = Traffic.of(self._board)
            self._grid = state.grid
        self._board.aim(self._terrain.cells_at(state.goals))

        # Whoever has been off its goal longest goes first.
        order = np.argsort(state.last_on_goal, kind="stable")
        order = order[state.active[order]].astype(np.int32)
        cells = self._terrain.cells_at(state.pos).astype(np.int32)
        following = cells.copy()
        plan_step(self._board, self._traffic, cells, following, order, new_rng(state.rng, state.t))
        steps = self._terrain.positions_of(following) - state.pos
        return _ACTION_OF_STEP[steps[:, 0], steps[:, 1]]
