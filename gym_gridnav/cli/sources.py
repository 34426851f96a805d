"""From ``--map``, ``--scen`` and their companions to an instance."""

import functools
from contextlib import suppress
from pathlib import Path

import numpy as np

from gym_gridnav.cli.options import DEFAULT_AGENTS
from gym_gridnav.cli.output import note
from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import GridnavError, SettingError
from gym_gridnav.core.generators import GENERATORS
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.io.instances import read_instance
from gym_gridnav.io.lookup import DEFAULT_SCENARIO, find_map, find_scen, find_usual_scen, scens_of
from gym_gridnav.io.maps import load_map
from gym_gridnav.io.plans import load_paths
from gym_gridnav.io.scenarios import load_scen
from gym_gridnav.sim.mapf.instance import MAPFInstance


class Source:
    """A map and its scenario. Where agents can be drawn, the map may also be a generator."""

    def __init__(
        self, map: str, scen: str | None, offset: int, maps_dir: Path | None, scen_dir: Path | None
    ) -> None:
        self.is_generator = map in GENERATORS
        # If the user asked for a scenario, a missing one is an error.
        self.names_scenario = scen is not None or scen_dir is not None or offset != 0
        self._map, self._scen, self._offset = map, scen, offset
        self._maps_dir, self._scen_dir = maps_dir, scen_dir

    @property
    def name(self) -> str:
        return self._map if self.is_generator else self.file.stem

    @functools.cached_property
    def file(self) -> Path:
        return find_map(self._map, self._maps_dir)

    @functools.cached_property
    def grid(self) -> Array:
        return load_map(self.file)

    @functools.cached_property
    def scen_file(self) -> Path:
        return find_scen(self._scen or DEFAULT_SCENARIO, self.file, self._scen_dir)

    def scenario(self, k: int) -> MAPFInstance:
        return read_instance(self.grid, self.file, self.scen_file, k, self._offset)

    def scenario_with_starts(self, starts: Array) -> tuple[Path, Array] | None:
        """Of all the map's scenarios, the first that has these starts, and its goals."""
        rows = slice(self._offset, self._offset + len(starts))
        for file in scens_of(self.file, self._scen_dir):
            with suppress(GridnavError):  # A scenario that the user did not ask for may be broken.
                its_starts, goals = load_scen(file)
                if np.array_equal(its_starts[rows], starts):
                    return file, goals[rows]
        return None

    def instance(self, k: int | None, seed: int) -> MAPFInstance:
        """Agents from the scenario or, if the map has none, drawn from ``seed``."""
        k = DEFAULT_AGENTS if k is None else checks.integer("k", k, 1)
        if self.is_generator and self.names_scenario:
            raise SettingError(f"the generated map {self.name!r} has no scenario")
        if not self.is_generator and (self.names_scenario or find_usual_scen(self.file)):
            return self.scenario(k)
        layout = self.name if self.is_generator else self.grid
        env = MAPFEnv(map=layout, num_agents=k, observation="global")
        drawn, _ = env.reset(seed=checks.seed(seed))
        note(f"{self.name} has no scenario: drawing {k} agents from seed {seed}.")
        return MAPFInstance(drawn["grid"], drawn["pos"], drawn["goals"])


def load_plan(path: Path, k: int | None) -> Array:
    paths = load_paths(path)
    if k not in (None, paths.shape[1]):
        raise SettingError(f"--k is {k}, but {path} has {paths.shape[1]} agents")
    return paths
