"""The expert of MiniGrid's tasks: a direct way where there is one, and else the full search."""

import functools
from typing import Any

from gym_gridnav.planners.batched import PlanFollower
from gym_gridnav.planners.minigrid.best_first import BestFirst, Plan, key_of
from gym_gridnav.planners.minigrid.direct import Search, direct_win
from gym_gridnav.sim.minigrid.simulation import MiniGridSimulation


class MiniGridExpert(PlanFollower):
    """It sees the whole level. Where there is no way to win, it turns on the spot."""

    quick_search = direct_win
    simulation: MiniGridSimulation

    def __init__(self, simulation: MiniGridSimulation) -> None:
        search = Search.for_cells(simulation.world.cells.shape[1])
        super().__init__(simulation, search, len(search.nodes))
        self._found: dict[int, Plan] = {}

    @functools.cached_property
    def _best_first(self) -> BestFirst:
        return BestFirst(self.simulation.config)

    def slow_search(self, env: int) -> list[int]:
        """One action at a time, so that a direct way takes over as soon as there is one."""
        key = key_of(self.simulation.world, env)
        if key not in self._found.get(env, ()):
            self._found[env] = self._best_first.plan(self.simulation.snapshot(env))
        return [self._found[env][key]]

    def memory(self) -> dict[str, Any]:
        return {"_found": self._found}
