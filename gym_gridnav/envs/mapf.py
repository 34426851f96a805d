"""``gridnav/MAPF-v0`` and ``gridnav/LifelongMAPF-v0``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.moves import MOTIONS
from gym_gridnav.core.limits import MAX_AGENTS
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs import mapf_tasks
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.guard import exclusive
from gym_gridnav.envs.engine.keys import Step
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.maps import MapSource
from gym_gridnav.planners.mapf.expert import MAPFExpert
from gym_gridnav.sim.mapf.config import (
    COLLISIONS,
    EXPERTS,
    GOAL_MODES,
    OBSERVATIONS,
    RESPAWN,
    MAPFConfig,
)
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.scene import highlight
from gym_gridnav.sim.mapf.simulation import MAPFSimulation
from gym_gridnav.sim.mapf.state import MAPFState


class MAPFEnv(NavigationEnv):
    """Many agents, one map: each must reach its goal without colliding. See ``docs/mapf.md``.

    Args:
        instance: a fixed map, starts and goals.
        map: otherwise a generator ("empty", "random", "rooms", "maze", "corridors",
            "warehouse"), a benchmark name, a path, a drawing of . and #, or an array. By
            default "random".
        scen: a scenario's name or path. Without one, starts and goals are drawn at each reset,
            unless the map is a YAML instance, which has its own.
        num_agents: by default 8, or all those of an instance or of a shorter scenario.
        offset: the first row of the scenario to use.
        size: a generated map's side, or (rows, cols); by default 32.
        density: the share of obstacles in a "random" map, by default 0.2; or in "corridors",
            by default as many as fit, which is about 0.35.
        starts: on a fixed map, with ``goal_sequences``: each agent's first cell.
        goal_sequences: for a fixed lifelong task, each agent's goals; they repeat when they end.
        start_cells: on a fixed map, the only cells that starts are drawn from; or a mask of them.
        goal_cells: the same for goals. A drawing's marks give the defaults of both.
        motion: "4" or "8" directions.
        strict_diagonals: diagonals may neither cut a corner nor cross each other.
        collisions: "block", "priority" or "allow".
        on_goal: "stay", "vanish" or "respawn".
        observation: "local", "guided", "intent" or "global".
        obs_radius: how many cells "local" and "guided" see to each side.
        step_reward: for a step that ends off the goal.
        collision_reward: added when an agent is stopped or collides.
        goal_reward: for the first arrival at each goal.
        max_steps: by default 2 to 4 times the map's longest shortest path, plus 2 for each agent,
            and at least 64.
        expert: "best", or "pibt" for plain PIBT.
        levels: instances or snapshots to start from. They decide the maps and the number of agents.
    """

    simulation: MAPFSimulation
    batch_expert = MAPFExpert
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
        starts: ArrayLike | None = None,
        goal_sequences: Sequence[ArrayLike] | None = None,
        start_cells: ArrayLike | None = None,
        goal_cells: ArrayLike | None = None,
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
        expert: str = "best",
        levels: Iterable[MAPFState | MAPFInstance] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        if num_agents is not None:
            num_agents = checks.integer("num_agents", num_agents, 1, MAX_AGENTS)
        mode = GOAL_MODES.index(checks.choice("on_goal", on_goal, GOAL_MODES))
        stations = {"start_cells": start_cells, "goal_cells": goal_cells}
        task = mapf_tasks.map_and_agents(instance, map, scen, num_agents, offset, size, density)
        if mode != RESPAWN:
            checks.unused("without on_goal='respawn'", starts=starts, goal_sequences=goal_sequences)
        if starts is not None or goal_sequences is not None:
            checks.unused("with goal_sequences", levels=levels, **stations)
            task = mapf_tasks.with_sequences(task, starts, goal_sequences, num_agents)
        if levels is not None:
            task, levels = mapf_tasks.with_levels(task, levels, num_agents)

        self.config = MAPFConfig(
            **mapf_tasks.with_stations(task, mode == RESPAWN, **stations),
            directions=int(checks.choice("motion", motion, MOTIONS)),
            strict_diagonals=checks.flag("strict_diagonals", strict_diagonals),
            collisions=COLLISIONS.index(checks.choice("collisions", collisions, COLLISIONS)),
            on_goal=mode,
            observation=checks.choice("observation", observation, OBSERVATIONS),
            obs_radius=checks.radius(obs_radius),
            step_reward=checks.number("step_reward", step_reward),
            collision_reward=checks.number("collision_reward", collision_reward),
            goal_reward=checks.number("goal_reward", goal_reward),
            max_steps=step_limit(self, max_steps),
            expert=checks.choice("expert", expert, EXPERTS),
        )
        if self.config.observation == "intent" and self.config.directions != 4:
            raise SettingError("observation='intent' needs motion='4'")
        engine = CompiledEngine(MAPFSimulation(self.config, 1))
        super().__init__(engine, render_mode, levels=levels, **shared)

    @property
    def num_agents(self) -> int:
        """How many agents there are."""
        return self.config.num_agents

    @exclusive
    def expert_action(self, given: Mapping[int, int] | None = None) -> Any:
        """A good action for each agent. Some may be ``given``, and the others plan around those."""
        usual = super().expert_action()
        if not given:
            return usual
        own = self.config.actions.for_agents()
        moves = {
            checks.integer("agent", x, 0, self.num_agents - 1): own.one(given[x]) for x in given
        }
        expert = getattr(self._expert, "__self__", None)
        actions = expert.around(0, usual, moves) if isinstance(expert, MAPFExpert) else usual
        actions[list(moves)] = list(moves.values())
        return actions

    @exclusive
    def lifelong_task(self, goals_each: int) -> dict[str, Array]:
        """The ``starts`` and ``goal_sequences`` that go on from the present state, for so long."""
        if self.config.on_goal != RESPAWN:
            raise SettingError("only on_goal='respawn' has a lifelong task")
        starts, count = self.state.pos, checks.integer("goals_each", goals_each, 1)
        return {
            "starts": starts,
            "goal_sequences": self.simulation.coming_goals(0, count),
        }

    def _action_steps(self) -> dict[Step, Array]:
        """The keys move agent 0, and the others wait."""
        first_only = np.arange(self.num_agents) == 0
        return {step: action * first_only for action, step in enumerate(self.config.actions.steps)}

    def _scene(self) -> Scene:
        scene = super()._scene()
        if self.highlighted is None:
            return scene
        return replace(scene, marks=[*scene.marks, *highlight(self.state, self.highlighted)])
