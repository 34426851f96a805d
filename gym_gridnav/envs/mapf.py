"""``gridnav/MAPF-v0`` and ``gridnav/LifelongMAPF-v0``."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.levels import checked_levels, largest
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.core.grid.moves import MOTIONS
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.limits import MAX_AGENTS, check_cells
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.keys import Step
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.instances import read_instance
from gym_gridnav.io.lookup import find_scen, own_agents, read_grid
from gym_gridnav.io.maps import MapSource
from gym_gridnav.planners.mapf.expert import MAPFExpert
from gym_gridnav.sim.mapf.config import (
    COLLISIONS,
    GOAL_MODES,
    OBSERVATIONS,
    AnyMap,
    MAPFConfig,
    MapRecipe,
)
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.scene import highlight
from gym_gridnav.sim.mapf.simulation import MAPFSimulation
from gym_gridnav.sim.mapf.state import MAPFState

_DEFAULT_AGENTS, _DEFAULT_SIZE, _DEFAULT_DENSITY = 8, 32, 0.2


class MAPFEnv(NavigationEnv):
    """Many agents, one map: each must reach its goal without colliding. See ``docs/mapf.md``.

    Args:
        instance: a fixed map, starts and goals.
        map: otherwise a generator ("empty", "random", "rooms", "maze", "warehouse"), a benchmark
            name, a path, a drawing of . and #, or an array. By default "random".
        scen: a scenario's name or path. Without one, starts and goals are drawn at each reset,
            unless the map is a YAML instance, which has its own.
        num_agents: by default 8, or all those of an instance or of a shorter scenario.
        offset: the first row of the scenario to use.
        size: a generated map's side, or (rows, cols); by default 32.
        density: the share of obstacles in a "random" map; by default 0.2.
        motion: "4" or "8" directions.
        strict_diagonals: diagonals may neither cut a corner nor cross each other.
        collisions: "block", "priority" or "allow".
        on_goal: "stay", "vanish" or "respawn".
        observation: "local", "guided" or "global".
        obs_radius: how far the first two see.
        step_reward: for a step that ends off the goal.
        collision_reward: added when an agent is stopped or collides.
        goal_reward: for the first arrival at each goal.
        max_steps: by default worked out from the map and the number of agents.
        levels: instances or snapshots to start from. They decide the maps and the number of agents.
    """

    highlighted: int | None = None  # an agent that pictures should point out

    def __init__(
        self,
        instance: MAPFInstance | None = None,
        *,
        map: MapSource | ArrayLike | None = None,
        scen: PathLike | None = None,
        num_agents: int | None = None,
        offset: int = 0,
        size: int | tuple[int, int] | None = None,
        density: float | None = None,
        motion: str | int = "4",
        strict_diagonals: bool = True,
        collisions: str = "block",
        on_goal: str = "stay",
        observation: str = "local",
        obs_radius: int = 5,
        step_reward: float = -0.01,
        collision_reward: float = -0.05,
        goal_reward: float = 1.0,
        max_steps: int | None = None,
        levels: Iterable[MAPFState | MAPFInstance] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        if num_agents is not None:
            num_agents = checks.integer("num_agents", num_agents, 1, MAX_AGENTS)
        layout: MapRecipe | AnyMap | Array
        if instance is not None:
            checks.unused("with instance", map=map, scen=scen, size=size, density=density)
            layout = _checked_instance(instance, num_agents).grid
        elif map is None or (isinstance(map, str) and map in GENERATORS):
            checks.unused("with a generated map", scen=scen)
            layout = _recipe(map or "random", size, density)
        else:
            checks.unused("with a fixed map", size=size, density=density)
            layout, file = _fixed_map(map)
            if scen is not None or own_agents(file):
                scen = find_scen(scen, file)
                instance = read_instance(layout, file, scen, num_agents, offset, _DEFAULT_AGENTS)
        if scen is None:
            checks.unused("without scen", offset=offset or None)
        count = (num_agents or _DEFAULT_AGENTS) if instance is None else instance.num_agents
        if levels is not None:
            levels = checked_levels(levels, MAPFState, _start_of)
            layout, instance, count = _room_for(levels), None, num_agents or len(levels[0].pos)

        self.config = MAPFConfig(
            map=layout,
            instance=instance,
            num_agents=count,
            directions=int(checks.choice("motion", motion, MOTIONS)),
            strict_diagonals=checks.flag("strict_diagonals", strict_diagonals),
            collisions=COLLISIONS.index(checks.choice("collisions", collisions, COLLISIONS)),
            on_goal=GOAL_MODES.index(checks.choice("on_goal", on_goal, GOAL_MODES)),
            observation=checks.choice("observation", observation, OBSERVATIONS),
            obs_radius=checks.radius(obs_radius),
            step_reward=checks.number("step_reward", step_reward),
            collision_reward=checks.number("collision_reward", collision_reward),
            goal_reward=checks.number("goal_reward", goal_reward),
            max_steps=step_limit(self, max_steps),
        )
        engine = CompiledEngine(MAPFSimulation(self.config, 1))
        super().__init__(engine, render_mode, levels=levels, **shared)

    @property
    def num_agents(self) -> int:
        return self.config.num_agents

    def new_expert(self) -> Callable[[MAPFState], Array]:
        return MAPFExpert(self.config)

    def _action_steps(self) -> dict[Step, Array]:
        """The keys move agent 0, and the others wait."""
        first_only = np.arange(self.num_agents) == 0
        return {step: action * first_only for action, step in enumerate(self.config.actions.steps)}

    def _scene(self) -> Scene:
        scene = super()._scene()
        if self.highlighted is None:
            return scene
        return replace(scene, marks=[*scene.marks, *highlight(self.state, self.highlighted)])


def _checked_instance(instance: object, num_agents: int | None) -> MAPFInstance:
    if not isinstance(instance, MAPFInstance):
        raise SettingError(f"instance must be a MAPFInstance, not a {type(instance).__name__}")
    if num_agents not in (None, instance.num_agents):
        raise SettingError(
            f"num_agents is {num_agents}, but the instance has {instance.num_agents}"
        )
    return instance


def _start_of(level: object) -> object:
    return MAPFState.start_of(level) if isinstance(level, MAPFInstance) else level


def _room_for(levels: Sequence[MAPFState]) -> AnyMap | Array:
    """The levels' map, if they share one."""
    grids = list({(x.grid.shape, x.grid.tobytes()): x.grid for x in levels}.values())
    grids = [checks.grid(grid, "a level's grid") for grid in grids]
    if len(grids) == 1:
        return grids[0]
    reach = max(int(Terrain.of(grid).facts["reach"][0]) for grid in grids)
    return AnyMap(largest(grid.shape for grid in grids), reach)


def _recipe(generator: str, size: object, density: object) -> MapRecipe:
    if generator != "random":
        checks.unused(f"with map={generator!r}", density=density)
    shape = checks.integer_pair("size", checks.given_or(size, _DEFAULT_SIZE), 1)
    check_cells(*shape)
    share = checks.number("density", checks.given_or(density, _DEFAULT_DENSITY), 0, 1)
    return MapRecipe(GENERATORS.index(generator), shape, share)


def _fixed_map(map: object) -> tuple[Array, Path | None]:
    try:
        return read_grid(map)
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{error} Generators: {', '.join(GENERATORS)}.") from None
