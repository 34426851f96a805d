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
    """A generator, or a map's file; and the scenario that goes with it."""

    def __init__(
        self, map: str, scen: str | None, offset: int, maps_dir: Path | None, scen_dir: Path | None
    ) -> None:
        self.file = None if map in GENERATORS else find_map(map, maps_dir)
        self.name = map if self.file is None else self.file.stem
        # If the user asked for a scenario, a missing one is an error.
        self.names_scenario = scen is not None or scen_dir is not None or offset != 0
        self._scen, self._offset, self._scen_dir = scen, offset, scen_dir

    @functools.cached_property
    def grid(self) -> Array:
        if self.file is None:
            raise SettingError(f"this needs a map's file, and {self.name!r} is a generator")
        return load_map(self.file)

    @functools.cached_property
    def scen_file(self) -> Path:
        return find_scen(self._scen or DEFAULT_SCENARIO, self.file, self._scen_dir)

    def scenario(self, k: int) -> MAPFInstance:
        return read_instance(self.grid, self.file, self.scen_file, k, self._offset)

    def scenario_with_starts(self, starts: Array) -> tuple[Path, Array] | None:
        """Of all the map's scenarios, the first that has these starts, and its goals."""
        rows = slice(self._offset, self._offset + len(starts))
        for file in [] if self.file is None else scens_of(self.file, self._scen_dir):
            with suppress(GridnavError):  # A scenario that the user did not ask for may be broken.
                its_starts, goals = load_scen(file)
                if np.array_equal(its_starts[rows], starts):
                    return file, goals[rows]
        return None

    def instance(self, k: int | None, seed: int) -> MAPFInstance:
        """Agents from the scenario or, if the map has none, drawn from ``seed``."""
        k = DEFAULT_AGENTS if k is None else checks.integer("k", k, 1)
        if self.file is None and self.names_scenario:
            raise SettingError(f"the generated map {self.name!r} has no scenario")
        if self.file is not None and (self.names_scenario or find_usual_scen(self.file)):
            return self.scenario(k)
        layout = self.name if self.file is None else self.grid
        env = MAPFEnv(map=layout, num_agents=k, observation="global")
        drawn, _ = env.reset(seed=checks.seed(seed))
        note(f"{self.name} has no scenario: drawing {k} agents from seed {seed}.")
        return MAPFInstance(drawn["grid"], drawn["pos"], drawn["goals"])


def load_plan(path: Path, k: int | None) -> Array:
    paths = load_paths(path)
    if k not in (None, paths.shape[1]):
        raise SettingError(f"--k is {k}, but {path} has {paths.shape[1]} agents")
    return paths
