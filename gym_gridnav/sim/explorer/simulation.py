"""The explorer as a batch simulation: builds the world and connects it to the compiled rules."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import select
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.explorer.config import PATCH, RADIUS, RIGHT, TILE, TOP_SPEED, ExplorerConfig
from gym_gridnav.sim.explorer.motion import box_hits_wall, tile_of
from gym_gridnav.sim.explorer.observe import cast_rays, observation_parts, observe
from gym_gridnav.sim.explorer.rules import battery_after, reset, step
from gym_gridnav.sim.explorer.scene import state_scene
from gym_gridnav.sim.explorer.state import (
    AGENT,
    EPISODE,
    ITEM,
    NOTHING,
    POISON,
    ExplorerState,
    Scratch,
    World,
)


@kernel
def _cast(world: World, env: int, rays: Array) -> None:
    cast_rays(select(world, env), rays)


def walls_of(grid: Array) -> Array:
    """A map in the form that the rules use."""
    walls = np.ones((len(grid) + 2, grid.shape[1] + 2), np.uint8)
    walls[1:-1, 1:-1] = grid[::-1]
    return walls


class ExplorerSimulation(Simulation[ExplorerConfig, ExplorerState]):
    state_type = ExplorerState
    world: World

    def __init__(self, config: ExplorerConfig, num_envs: int) -> None:
        world = _build_world(config, num_envs)
        rules, actions = Rules(reset, step, observe), DiscreteActions(RIGHT)
        super().__init__(config, world, rules, observation_parts(config), actions)

    def snapshot(self, env: int) -> ExplorerState:
        world, items, grid = self.world, self.world.items[env], self.config.grid
        x, y, heading, speed, effort, *spawn = world.agent.item(env)
        rows, cols = world.size[env].tolist()
        return self._snapshot_with(
            env,
            grid=world.walls[env, rows:0:-1, 1 : cols + 1].copy() if grid is None else grid,
            visited=world.visited[env, rows:0:-1, 1 : cols + 1].copy(),
            position=np.array([x, y]),
            heading=heading,
            speed=speed,
            effort=effort,
            spawn=np.array(spawn),
            items=np.column_stack([items["x"], items["y"]]),
            kinds=items["kind"].copy(),
            score=float(world.episode["score"][env]),
        )

    def _restore(self, env: int, state: ExplorerState) -> ExplorerState:
        world, config = self.world, self.config
        state = state.checked_for(config.shape, "grid", config.any_size, items=world.items.shape[1])
        (rows, cols), walls = state.grid.shape, walls_of(state.grid)
        _check_state(config, state, walls)
        if config.grid is None:
            world.walls[env], world.size[env] = 1, (rows, cols)
            world.walls[env, : rows + 2, : cols + 2] = walls
        if len(state.visited):
            world.visited[env, rows:0:-1, 1 : cols + 1] = state.visited & (state.grid == 0)
        world.agent[env] = (*state.position, state.heading, state.speed, state.effort, *state.spawn)
        items, episode = world.items[env], world.episode[env]
        items["x"], items["y"], items["kind"] = *state.items.T, state.kinds
        present = np.flatnonzero(state.kinds != NOTHING)
        on_map = state.items[present].clip(0, (cols * TILE, rows * TILE))
        across, up = (on_map / PATCH).astype(int).T
        world.item_on[env, up, across] = present
        episode["battery"] = battery_after(state.effort, config.battery_drain)
        episode["score"] = state.score
        if state.terminated:
            is_home = [*map(tile_of, state.position)] == [*map(tile_of, state.spawn)]
            is_flat = episode["battery"] <= 0 and not config.god_mode
            episode["is_success"] = won = is_home and state.speed > 0 and not is_flat
            episode["bumped"] = not (won or is_flat)
        return state

    def scene(self, env: int, follow: bool = False) -> Scene:
        rays = np.empty((self.config.num_sensors, 4))
        _cast(self.world, env, rays)
        return state_scene(self.config, self.snapshot(env), rays, follow)

    def action_masks(self) -> Array:
        return np.ones((self.num_envs, RIGHT + 1), np.bool_)  # Every action does something.


def _check_state(config: ExplorerConfig, state: ExplorerState, walls: Array) -> None:
    if config.grid is not None and not np.array_equal(state.grid, config.grid):
        raise StateError("the state is from another map than this environment's")
    if state.grid.max() > 1 or ((state.kinds < NOTHING) | (state.kinds > POISON)).any():
        raise StateError("the state has an unknown tile or item")
    (x, y), (rows, cols) = state.position.tolist(), state.grid.shape
    if len(state.visited) != rows * (config.mode == "explore"):
        raise StateError(f"the state's visited tiles are not those of mode {config.mode!r}")
    points = np.array([state.position, state.spawn])
    if ((points < 0) | (points > (cols * TILE, rows * TILE))).any():
        raise StateError("the state's agent or its home is off the map")
    if box_hits_wall(walls, x, y, RADIUS):
        raise StateError("the state's agent is in a wall")
    if not (0 <= state.speed <= TOP_SPEED and 0 <= state.heading <= math.tau):
        raise StateError("the state's speed or heading is out of range")


def _floor_and_spawns(config: ExplorerConfig) -> tuple[Array, Array]:
    """A fixed map is used only in its largest region. The agent starts nearest to a corner."""
    rows, cols = config.shape
    if config.any_size:
        tiles = np.argwhere(np.ones((rows, cols), np.bool_))
    elif config.grid is None:
        tiles = np.argwhere(np.ones((rows - 2, cols - 2), np.bool_)) + 1
    else:
        terrain = Terrain.of(np.ascontiguousarray(config.grid[::-1]))
        first = terrain.facts["largest"][0]
        tiles = terrain.positions_of(
            terrain.free_cells[0, first : first + terrain.region_size[0, first]]
        )
        if len(tiles) < 2:
            raise SettingError("the map has no two free cells side by side")
    spawns = []
    corners = (0, 0), (rows - 1, 0), (rows - 1, cols - 1), (0, cols - 1)
    for corner, degrees in zip(corners, (45, 135, 225, 315), strict=True):
        row, col = tiles[((tiles - corner) ** 2).sum(axis=1).argmin()]
        spawns.append(((col + 0.5) * TILE, (row + 0.5) * TILE, math.radians(degrees)))
    return np.ascontiguousarray(tiles[:, ::-1] * TILE), np.array(spawns)


def _build_world(config: ExplorerConfig, num_envs: int) -> World:
    (rows, cols), explores = config.shape, config.mode == "explore"
    items, count = config.num_apples + config.num_poison, config.num_sensors
    patches = [int(side * TILE / PATCH) + 1 if items else 0 for side in config.shape]
    size = 2 * rows * cols + 2 * math.prod(patches) + ITEM.itemsize * items
    check_memory(num_envs * size, f"{num_envs} mazes of this size")
    floor, spawns = _floor_and_spawns(config)
    angles = np.radians(np.linspace(-0.5, 0.5, count) * config.field_of_view * (count > 1))
    if config.grid is None:
        walls = np.ones((num_envs, rows + 2, cols + 2), np.uint8)
    else:
        walls = walls_of(config.grid)[None]
    return World(
        *common_arrays(
            num_envs, EPISODE, config, explores=explores, draws_mazes=config.grid is None
        ),
        walls=walls,
        size=np.tile(config.shape, (num_envs, 1)),
        floor=floor[None],
        spawns=spawns[None],
        sensors=np.column_stack([np.sin(angles), np.cos(angles)])[None],
        agent=np.zeros(num_envs, AGENT),
        items=np.zeros((num_envs, items), ITEM),
        item_on=np.zeros((num_envs, *patches), np.uint16),
        visited=np.zeros((num_envs, (rows + 2) * explores, cols + 2), np.bool_),
        scratch=Scratch(np.zeros((1, rows + cols + 2, 4), np.int64), np.zeros((1, count, 4))),
    )
