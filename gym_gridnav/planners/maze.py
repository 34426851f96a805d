"""The expert of the maze environment."""

import numpy as np

from gym_gridnav.core.grid.distances import distances_from
from gym_gridnav.core.grid.moves import offset
from gym_gridnav.sim.maze.state import DIRECTION_OF_ACTION, MazeState


class MazeExpert:
    """Takes a shortest path. Distances are kept for as long as maze and target stay the same."""

    def __init__(self, noop: int) -> None:
        self._noop = noop
        self._task: tuple[object, ...] = ()

    def __call__(self, state: MazeState) -> int:
        cols, cell = state.maze.shape[1], state.cell(state.agent)
        task = (cols, state.cell(state.target), state.maze.tobytes())
        if task != self._task:
            self._distance = distances_from(state.exits(), cols, state.cell(state.target))
            self._task = task
        for action in np.flatnonzero(state.maze[*state.agent]).tolist():
            ahead = cell + offset(DIRECTION_OF_ACTION[action], cols)
            if self._distance[ahead] < self._distance[cell]:
                return action
        return self._noop
