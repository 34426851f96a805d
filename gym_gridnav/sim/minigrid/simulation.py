"""MiniGrid as a batch simulation: builds the world and connects it to the compiled rules."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import flat, select
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.minigrid import cells
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.observe import draw_view, observation_parts, observer
from gym_gridnav.sim.minigrid.rules import handled, step
from gym_gridnav.sim.minigrid.scene import state_scene, state_text
from gym_gridnav.sim.minigrid.state import MiniGridConfig, MiniGridState, World, offset


class MiniGridSimulation(Simulation[MiniGridConfig, MiniGridState]):
    state_type = MiniGridState
    world: World

    def __init__(self, config: MiniGridConfig, num_envs: int) -> None:
        margin, width, height = config.view_size - 1, config.width, config.height
        self._stride = stride = height + margin
        self._origin = origin = margin * stride + margin
        size = 2 * origin + width * stride
        check_memory(num_envs * 4 * size, f"{num_envs} levels of this size")
        world = World(
            *common_arrays(num_envs, st.EPISODE, config, stride=stride, origin=origin),
            agent=np.zeros(num_envs, st.AGENT_RECORD),
            size=np.tile((width, height), (num_envs, 1)),
            cells=np.full((num_envs, size), cells.WALL, np.uint32),
            spots=np.zeros((num_envs, config.num_spots), np.int64),
            scratch=np.zeros((1, 4 * size), np.int32),
        )
        self._grids = world.cells[:, origin:-origin].reshape(-1, width, stride)[..., :height]
        last = st.FORWARD if config.aim == st.DODGE else st.DONE
        super().__init__(
            config,
            world,
            Rules(config.generate, step, observer(config.observation, config.view_size)),
            observation_parts(config),
            DiscreteActions(st.DONE, undeclared=st.DONE - last),
        )

    def snapshot(self, env: int) -> MiniGridState:
        cell, direction, hand, mission = self.world.agent.item(env)
        spots = [self._place(spot) for spot in self.world.spots[env].tolist()]
        width, height = self.world.size[env].tolist()
        return self._snapshot_with(
            env,
            grid=cells.as_bytes(self._grids[env, :width, :height]),
            carrying=np.array([hand], np.uint32).view(np.uint8),
            agent_pos=np.array(self._place(cell)),
            agent_dir=direction,
            mission=self.config.missions[mission],
            spots=np.array(spots, np.int64).reshape(-1, 2),
            is_success=self.world.episode.item(env)[-1],
        )

    def _place(self, cell: int) -> tuple[int, int]:
        return divmod(cell - self._origin, self._stride)

    def _restore(self, env: int, state: MiniGridState) -> MiniGridState:
        config = self.config
        state = state.checked_for(
            (config.width, config.height), "grid", config.any_size, spots=config.num_spots
        )
        if state.mission not in config.missions:
            raise StateError(f"the state's mission, {state.mission!r}, is of another task")
        if not cells.are_valid(np.vstack([state.grid.reshape(-1, 4), state.carrying])):
            raise StateError("the state's grid or carrying holds a code that stands for nothing")
        places = np.vstack([state.agent_pos, state.spots])
        if ((places < 0) | (places >= state.grid.shape[:2])).any():
            raise StateError("the state's agent_pos or one of its spots is outside the grid")
        grid, hand = cells.from_bytes(state.grid), int(cells.from_bytes(state.carrying))
        if not cells.is_walkable(int(grid[*state.agent_pos])):
            raise StateError("the state's agent stands in a wall, a shut door or an object")
        if hand != cells.EMPTY and not cells.is_portable(hand):
            raise StateError("the state's agent can carry only a key, a ball or a box")
        cell, *spots = (places @ (self._stride, 1) + self._origin).tolist()
        if config.aim == st.DODGE and (
            len(set(spots)) < len(spots) or (state.grid[*state.spots.T, 0] != cells.BALL).any()
        ):
            raise StateError("each of the state's spots must hold a ball of its own")
        if config.any_size:
            self._grids[env], self.world.size[env] = cells.WALL, grid.shape
        self._grids[env, : len(grid), : grid.shape[1]], self.world.spots[env] = grid, spots
        self.world.agent[env] = cell, state.agent_dir, hand, config.missions.index(state.mission)
        self.world.episode["is_success"][env] = state.is_success
        return state

    def view(self, env: int) -> Array:
        """The usual image, whatever the observation is."""
        image = np.empty((self.config.view_size, self.config.view_size, 3), np.uint8)
        _view(self.world, env, image)
        return image

    def scene(self, env: int, highlight: bool = True) -> Scene:
        return state_scene(self.snapshot(env), self.view(env), highlight)

    def text(self, env: int) -> str:
        return state_text(self.snapshot(env))

    def action_masks(self) -> Array:
        masks = np.ones((self.num_envs, st.DONE + 1), np.bool_)
        _mask(self.world, masks)
        return masks[:, : st.FORWARD + 1].copy() if self.config.aim == st.DODGE else masks


@kernel
def _view(worlds: World, env: int, image: Array) -> None:
    draw_view(select(worlds, env), flat(image), len(image))


@kernel
def _mask(worlds: World, masks: Array) -> None:
    for env in range(len(masks)):
        world = select(worlds, env)
        agent = world.agent
        ahead = int(world.cells[agent.cell + offset(world, agent.direction)])
        masks[env, st.FORWARD] = cells.is_walkable(ahead)
        for action in range(st.PICKUP, st.DONE):
            masks[env, action] = handled(world, ahead, agent.hand, action)[0] != ahead
        masks[env, st.DONE] = world.settings.aim == st.GO_TO
