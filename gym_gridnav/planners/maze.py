"""The expert of the maze environment."""

import functools

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import kernel, specialised
from gym_gridnav.core.jit.intrinsics import select
from gym_gridnav.planners.batched import BatchExpert
from gym_gridnav.sim.maze.simulation import MazeSimulation
from gym_gridnav.sim.maze.state import DIRECTION_OF_ACTION, World


class MazeExpert(BatchExpert):
    """Takes a shortest path. It measures the distances to the target once in each episode."""

    def __init__(self, simulation: MazeSimulation) -> None:
        super().__init__(simulation)
        self._noop = simulation.config.action_start or 4
        distances = np.zeros(simulation.world.exits.shape, np.int32)
        fixed = simulation.world, simulation.started, distances
        code = specialised(_descend, *fixed, simulation.actions)
        self._descend = functools.partial(code, *fixed)
        simulation.world.episode["is_planned"] = False

    def __call__(self) -> Array:
        self._descend(actions := np.full(self.simulation.num_envs, self._noop, np.int64))
        return actions


@kernel
def _descend(worlds: World, started: Array, distances: Array, actions: Array) -> None:
    for env in range(len(actions)):
        if not started[env]:
            continue
        world, distance = select(worlds, env), distances[env]
        maze = world.maze
        if not world.episode.is_planned:
            distance[: maze.rows * maze.cols] = UNSEEN
            flood(world.exits, maze.cols, maze.target, distance, world.scratch)
            world.episode.is_planned = True
        for action in range(3, -1, -1):
            direction = DIRECTION_OF_ACTION[action]
            ahead = maze.agent + has(world.exits[maze.agent], direction) * offset(
                direction, maze.cols
            )
            actions[env] = action if distance[ahead] < distance[maze.agent] else actions[env]
