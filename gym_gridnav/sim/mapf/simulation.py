"""MAPF as a batch simulation: builds the world and connects it to the compiled rules."""

import numpy as np

from gym_gridnav.core.arrays import Array, frozen
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.grid.generators import generate
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import select
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.mapf import intent
from gym_gridnav.sim.mapf.config import ALLOW, RESPAWN, VANISH, AnyMap, MAPFConfig, MapRecipe
from gym_gridnav.sim.mapf.generate import next_goal
from gym_gridnav.sim.mapf.observe import observation_parts, observe_global, observe_views
from gym_gridnav.sim.mapf.places import places_of
from gym_gridnav.sim.mapf.problem.instance import find_misfit
from gym_gridnav.sim.mapf.rules import begin, measure, reset, step
from gym_gridnav.sim.mapf.scene import state_scene, state_text
from gym_gridnav.sim.mapf.state import (
    AGENT,
    AGENT_FIELDS,
    EPISODE,
    NO_GENERATOR,
    NOBODY,
    NOWHERE,
    TRAFFIC,
    WHEREABOUTS,
    Intent,
    MAPFState,
    Scratch,
    World,
)

_SAMPLE_MAPS, _SAMPLE_CELLS = 8, 2**23  # Large maps of one recipe differ little.


@kernel
def _measure_one(world: World, env: int) -> None:
    measure(select(world, env))


@kernel
def _begin_one(world: World, env: int) -> None:
    begin(select(world, env))


@kernel
def _list_goals(worlds: World, env: int, goals: Array) -> None:
    world = select(worlds, env)
    for index in range(len(goals)):
        agent = world.agents[index]
        goals[index, 0] = agent.goal
        for ahead in range(1, goals.shape[1]):
            reached = agent.goals_reached + ahead
            goals[index, ahead] = next_goal(world, index, goals[index, ahead - 1], reached)


class MAPFSimulation(Simulation[MAPFConfig, MAPFState]):
    state_type = MAPFState
    caches = ("flows", "intent")
    world: World

    def __init__(self, config: MAPFConfig, num_envs: int) -> None:
        world = _build_world(config, num_envs)
        rules = Rules(
            reset, step, observe_global if config.observation == "global" else observe_views
        )
        more_info = {}
        if config.observation == "intent":
            rules, own = Rules(reset, intent.step, intent.observe), world.intent.whereabouts
            more_info = {f"{name}s": own[name] for name in ("row", "col", "distance")}
            more_info["stalled"] = world.agents["stalled"]
        super().__init__(
            config,
            world,
            rules,
            observation_parts(config),
            config.actions.for_agents(config.num_agents),
            info_arrays={
                "rewards": world.agents["reward"],
                "successes": world.agents["success"],
                "vertex_collisions": world.agents["vertex_collision"],
                "edge_collisions": world.agents["edge_collision"],
                "invalid_moves": world.agents["invalid_move"],
                **more_info,
            },
        )
        self._fixed_grid = frozen(config.map) if isinstance(config.map, np.ndarray) else None

    def snapshot(self, env: int) -> MAPFState:
        terrain, agents = self.world.terrain, self.world.agents[env]
        return self._snapshot_with(
            env,
            grid=terrain.grid(env).copy() if self._fixed_grid is None else self._fixed_grid,
            pos=terrain.positions_of(agents["cell"]),
            goals=terrain.positions_of(agents["goal"]),
            **{name: agents[name].copy() for name in AGENT_FIELDS},
            goal_seed=self.world.goal_seed.item(env),
        )

    def coming_goals(self, env: int, count: int) -> Array:
        """In lifelong MAPF, each agent's present goal and those after it: (agents, count, 2)."""
        check_memory(24 * self.config.num_agents * count, f"{count:,} goals for each agent")
        _list_goals(self.world, env, goals := np.empty((self.config.num_agents, count), np.int64))
        return self.world.terrain.positions_of(goals)

    def _restore(self, env: int, state: MAPFState) -> MAPFState:
        config = self.config
        may_be_smaller = isinstance(config.map, AnyMap) and config.observation != "global"
        state = state.checked_for(config.shape, "grid", may_be_smaller, agents=config.num_agents)
        world, agents = self.world, self.world.agents[env]
        if self._fixed_grid is not None:
            if state.grid is not self._fixed_grid and (state.grid != self._fixed_grid).any():
                raise StateError("the state is from another map than this environment's")
            self._check_agents(state, world.terrain, 0)
        elif self.started[env] and np.array_equal(state.grid, world.terrain.grid(env)):
            self._check_agents(state, world.terrain, env)
        else:
            if state.grid.max() > 1:
                raise StateError("the state's grid must hold only 0 and 1")
            self._check_agents(state, _terrain_of(self.config, state.grid), 0)
            world.terrain.load(env, state.grid)
            agents["flow_goal"] = NOWHERE

        world.occupied[env, agents["cell"]] = 0
        agents["cell"] = agents["target"] = world.terrain.cells_at(state.pos)
        agents["goal"] = world.terrain.cells_at(state.goals)
        for name in AGENT_FIELDS:
            agents[name] = getattr(state, name)
        world.occupied[env, agents["cell"][state.active]] = 1
        world.goal_seed[env] = state.goal_seed
        if state.terminated:
            _measure_one(world, env)
        return state

    def settle(self, env: int) -> None:
        (_measure_one if self.world.episode["t"][env] else _begin_one)(self.world, env)

    def _check_agents(self, state: MAPFState, terrain: Terrain, index: int) -> None:
        sharing = ~state.active | (self.config.collisions == ALLOW)
        is_lifelong, sequences = self.config.on_goal == RESPAWN, self.config.goal_sequences
        if misfit := find_misfit(terrain, state.pos, state.goals, index, sharing, is_lifelong):
            raise StateError(f"the state is impossible here: {misfit}")
        if min(state.goals_reached.min(), state.stalled.min()) < 0:
            raise StateError("the state's goals_reached and stalled cannot be negative")
        if sequences and (sequences.after(state.goals_reached) != state.goals).any():
            raise StateError("the state's goals are not those of this environment's goal_sequences")
        on_goal = (state.pos == state.goals).all(axis=1)
        if (~state.active & ~(on_goal & (self.config.on_goal == VANISH))).any():
            raise StateError("agents vanish only on their goals, and only with on_goal='vanish'")

    def scene(self, env: int) -> Scene:
        return state_scene(self.snapshot(env), lifelong=self.config.on_goal == RESPAWN)

    def text(self, env: int) -> str:
        return state_text(self.snapshot(env))

    def action_masks(self) -> Array:
        agents, exits = self.world.agents, self.world.terrain.exits
        first_cells = np.arange(0, exits.size, exits.shape[1])[:, None]
        legal = exits.take(first_cells + agents["cell"]) * agents["active"]
        return self.config.actions.masks(legal)


def _margin(config: MAPFConfig) -> int:
    return {"global": 1, "intent": intent.RADIUS}.get(config.observation, config.obs_radius)


def _terrain_of(config: MAPFConfig, grid: Array) -> Terrain:
    return Terrain.of(grid, config.directions, not config.strict_diagonals, _margin(config))


def _build_terrain(config: MAPFConfig, num_envs: int) -> tuple[Terrain, int]:
    """The batch's terrain and its reach, once it is known to have room for the agents."""
    if isinstance(recipe := config.map, MapRecipe | AnyMap):
        terrain = Terrain.blank(
            num_envs, recipe.shape, config.directions, not config.strict_diagonals, _margin(config)
        )
        if isinstance(recipe, AnyMap):
            return terrain, recipe.reach
        rng, samples = new_rng(0), []
        for _ in range(min(_SAMPLE_MAPS, 1 + _SAMPLE_CELLS // terrain.exits.shape[1])):
            generate(terrain.selected(0), recipe.generator, recipe.density, rng)
            samples.append(terrain.facts[:1].copy())
        facts = np.concatenate(samples)
    else:
        terrain = _terrain_of(config, recipe)
        facts = terrain.facts
    if config.num_agents > (free := facts["free"].max()):
        raise SettingError(f"num_agents is {config.num_agents}, but the map has {free} free cells")
    return terrain, int(facts["reach"].max())


def _build_world(config: MAPFConfig, num_envs: int) -> World:
    count = config.num_agents
    cells = (config.shape[0] + 2 * _margin(config)) * (config.shape[1] + 2 * _margin(config))
    guided_cells = cells if config.observation == "guided" else 0
    intent_cells = cells if config.observation == "intent" else 0
    check_memory(
        num_envs * (16 * cells + count * (guided_cells + 4 * intent_cells + AGENT.itemsize)),
        f"{num_envs} × {count} agents with observation={config.observation!r} on this map",
    )
    terrain, reach = _build_terrain(config, num_envs)
    places = places_of(config, terrain)

    settings = {
        "has_sequences": config.goal_sequences is not None,
        "forbids_crossing": config.forbids_crossing,
        "generator": getattr(config.map, "generator", NO_GENERATOR),
        "density": getattr(config.map, "density", 0.0),
        # Time to cross the map twice or more, and to queue behind every other agent at a door.
        "max_steps": config.max_steps or max(64, 4 * reach + 2 * count),
    }
    agents = np.zeros((num_envs, count), AGENT)
    agents["flow_goal"] = NOWHERE
    return World(
        *common_arrays(num_envs, EPISODE, config, **settings),
        terrain=terrain,
        places=places,
        goal_seed=np.zeros((num_envs, 1), np.uint64),
        agents=agents,
        occupied=np.zeros((num_envs, cells), np.uint8),
        flows=np.zeros((num_envs, count, guided_cells), np.uint8),
        intent=Intent(
            np.zeros((num_envs, count, intent_cells), np.int32),
            np.zeros((num_envs, intent_cells), np.uint8),
            np.zeros((num_envs, intent_cells), np.uint8),
            np.zeros((num_envs, count if intent_cells else 0), WHEREABOUTS),
        ),
        scratch=Scratch(
            is_goal=np.zeros((1, cells), np.uint8),
            traffic=np.full((1, cells), np.array((NOBODY, 0), TRAFFIC)),
            marks=np.zeros((1, 2, guided_cells), np.uint8),
            queue=np.zeros((1, guided_cells + 2 * intent_cells), np.uint32),
            around=np.zeros((1, 4, len(intent.CELLS)), np.int64),
        ),
    )
