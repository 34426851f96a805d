"""The maze as a batch simulation: builds the world and connects it to the compiled rules."""

import functools
import math
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.grid.distances import UNSEEN, distances_from
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.maze.observe import (
    backdrop_shape,
    observation_parts,
    observe_channels,
    observe_dict,
    observe_window,
)
from gym_gridnav.sim.maze.rules import reset, step
from gym_gridnav.sim.maze.scene import state_scene, state_text
from gym_gridnav.sim.maze.state import (
    EPISODE,
    MAZE,
    PASSAGES_OF_EXITS,
    MazeConfig,
    MazeState,
    World,
)

_START_TRAP = (
    ". With action_start=-1 the no-op is -1. Stable-Baselines3 ignores Discrete.start and sends 0"
    " to 4: train with the default, action_start=0"
)


_OBSERVERS: dict[str, Any] = {
    "dict": observe_dict,
    "channels": observe_channels,
    "window": observe_window,
}


class MazeSimulation(Simulation[MazeConfig, MazeState]):
    state_type = MazeState
    reset_options = {"nr_ratio": functools.partial(checks.number, "nr_ratio", low=0, high=1)}
    caches = ("backdrop",)
    world: World

    def __init__(self, config: MazeConfig, num_envs: int) -> None:
        start = config.action_start
        actions = DiscreteActions(4 + start, start=start, low=-1, advice=_START_TRAP * -start)
        rules = Rules(reset, step, _OBSERVERS[config.observation])
        world = _build_world(config, num_envs)
        super().__init__(config, world, rules, observation_parts(config), actions)

    def snapshot(self, env: int) -> MazeState:
        rows, cols, agent, target, _ = self.world.maze.item(env)
        return self._snapshot_with(
            env,
            maze=PASSAGES_OF_EXITS.take(
                self.world.exits[env, : rows * cols].reshape(rows, cols), 0
            ),
            agent=np.array(divmod(agent, cols)),
            target=np.array(divmod(target, cols)),
        )

    def _restore(self, env: int, state: MazeState) -> MazeState:
        state = state.checked()
        rows, cols, _ = state.maze.shape
        self._check_layout(state)
        exits, agent, target = state.exits(), state.cell(state.agent), state.cell(state.target)
        distance = distances_from(exits, cols, target)
        if distance[agent] == UNSEEN:
            raise StateError("the state's agent has no way to its target")
        self.world.maze[env] = (rows, cols, agent, target, False)
        self.world.exits[env, : len(exits)] = exits
        self.world.episode["is_success"][env] = agent == target
        if self.config.shaping:
            self.world.distance[env, : len(exits)] = distance
        return state

    def _check_layout(self, state: MazeState) -> None:
        rows, cols, _ = state.maze.shape
        if not (0 < rows <= self.config.max_rows and 0 < cols <= self.config.max_cols):
            raise StateError(
                f"the state's maze of {rows}×{cols} does not fit this environment's "
                "height_range and width_range"
            )
        for name, (row, col) in (("agent", state.agent), ("target", state.target)):
            if not (0 <= row < rows and 0 <= col < cols):
                raise StateError(f"the state's {name} is outside its maze")
        up, down, left, right = state.maze.transpose(2, 0, 1)
        for back, forth in ((up, down), (left.T, right.T)):
            if back[0].any() or forth[-1].any() or (back[1:] != forth[:-1]).any():
                raise StateError("the state's maze is open at its edge, or has a one-sided wall")

    def scene(self, env: int) -> Scene:
        return state_scene(self.snapshot(env), (self.config.max_rows, self.config.max_cols))

    def text(self, env: int) -> str:
        return state_text(self.snapshot(env))

    def action_masks(self) -> Array:
        exits = self.world.exits[np.arange(self.num_envs), self.world.maze["agent"]]
        return _masks(self.config.action_start)[exits]


@functools.cache
def _masks(action_start: int) -> Array:
    """For each set of exits, the mask in the order of the declared space."""
    return np.insert(PASSAGES_OF_EXITS, 0 if action_start else 4, True, axis=1)


def _build_world(config: MazeConfig, num_envs: int) -> World:
    cells, backdrop = config.max_rows * config.max_cols, backdrop_shape(config)
    check_memory(num_envs * (5 * cells + math.prod(backdrop)), f"{num_envs} mazes of this size")
    return World(
        *common_arrays(num_envs, EPISODE, config),
        maze=np.zeros(num_envs, MAZE),
        exits=np.zeros((num_envs, cells), np.uint8),
        distance=np.zeros((num_envs, cells if config.shaping else 0), np.int32),
        backdrop=np.zeros((num_envs, *backdrop), np.uint8),
        scratch=np.zeros((1, 2 * cells), np.uint32),
    )
