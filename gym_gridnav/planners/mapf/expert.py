"""The expert of the MAPF environments."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.planners.batched import NO_PLAN, PlanFollower
from gym_gridnav.planners.mapf.teams import Moment, Team, new_team
from gym_gridnav.sim.mapf.simulation import MAPFSimulation


@helper
def _no_quick_plan(world: Any, work: Any, actions: Array) -> int:
    return NO_PLAN


class MAPFExpert(PlanFollower):
    """Each environment has a ``Team``, which is asked whenever there is no plan to follow."""

    quick_search = _no_quick_plan
    simulation: MAPFSimulation

    def __init__(self, simulation: MAPFSimulation) -> None:
        super().__init__(simulation)
        self._teams: dict[int, Team] = {}

    def slow_search(self, env: int) -> Array:
        team, now = self._prepare(env)
        return team.actions(now)

    def around(self, env: int, usual: Array, given: Mapping[int, int]) -> Array:
        """The others' actions, if some agents take ``given`` ones in place of the ``usual``."""
        if all(usual[agent] == action for agent, action in given.items()):
            return usual
        team, now = self._prepare(env)
        return team.around(now, usual, given)

    def _prepare(self, env: int) -> tuple[Team, Moment]:
        world, team = self.simulation.world, self._teams.get(env)
        is_shared = isinstance(self.simulation.config.map, np.ndarray)
        if team is None or not is_shared:
            grid = world.terrain.grid(0 if is_shared else env)
            if team is None or not np.array_equal(grid, team.grid):
                team = self._teams[env] = new_team(self.simulation.config, grid, world.terrain)
        agents, t = world.agents[env], world.episode.item(env)[0]
        cells, goals = team.own_cells[agents["cell"]], team.own_cells[agents["goal"]]
        waited, seed = t - agents["last_on_goal"].clip(0, t), world.goal_seed.item(env)
        active, reached = agents["active"].copy(), agents["goals_reached"].copy()
        steps_left = int(world.settings["max_steps"][0]) - t
        return team, Moment(t, seed, steps_left, cells, goals, active, waited, reached)

    def memory(self) -> dict[str, Any]:
        return {"_teams": self._teams}
