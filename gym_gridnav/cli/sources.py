"""From ``--map``, ``--scen`` and their companions to an instance."""

from dataclasses import dataclass
from pathlib import Path

from gym_gridnav.cli.options import DEFAULT_AGENTS
from gym_gridnav.cli.output import note
from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.generators import GENERATORS
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.io.instances import read_instance
from gym_gridnav.io.lookup import DEFAULT_SCENARIO, find_map, find_scen
from gym_gridnav.io.maps import load_map
from gym_gridnav.io.plans import load_paths
from gym_gridnav.sim.mapf.instance import MAPFInstance


@dataclass(frozen=True)
class Source:
    map: str
    scen: str | None = None
    offset: int = 0
    maps_dir: Path | None = None
    scen_dir: Path | None = None

    def is_generated(self) -> bool:
        return self.map in GENERATORS

    def map_file(self) -> Path:
        return find_map(self.map, self.maps_dir)

    def map_name(self) -> str:
        return self.map if self.is_generated() else self.map_file().stem

    def instance(self, k: int | None, seed: int) -> MAPFInstance:
        """Agents from the scenario or, if the map has none, drawn from ``seed``."""
        k = DEFAULT_AGENTS if k is None else checks.integer("k", k, 1)
        layout: str | Array = self.map
        if not self.is_generated():
            layout = self.grid()
            try:
                return self.scenario_instance(layout, k)
            except FileNotFoundError:
                if self.names_scenario():
                    raise
        elif self.names_scenario():
            raise SettingError(f"the generated map {self.map!r} has no scenario")
        env = MAPFEnv(map=layout, num_agents=k, observation="global")
        drawn, _ = env.reset(seed=checks.seed(seed))
        note(f"{self.map_name()} has no scenario: drawing {k} agents from seed {seed}.")
        return MAPFInstance(drawn["grid"], drawn["pos"], drawn["goals"])

    def grid(self) -> Array:
        return load_map(self.map_file())

    def scenario_instance(self, grid: Array, k: int) -> MAPFInstance:
        scen_file = find_scen(self.scen or DEFAULT_SCENARIO, self.map_file(), self.scen_dir)
        return read_instance(grid, self.map_file(), scen_file, k, self.offset)

    def names_scenario(self) -> bool:
        """Whether the user asked for a scenario, so that a missing one is an error."""
        return self.scen is not None or self.scen_dir is not None or self.offset != 0


def load_plan(path: Path, k: int | None) -> Array:
    paths = load_paths(path)
    if k not in (None, paths.shape[1]):
        raise SettingError(f"--k is {k}, but {path} has {paths.shape[1]} agents")
    return paths
