"""From ``--map``, ``--scen`` and their companions to an instance."""

import functools
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.cli.options import DEFAULT_AGENTS
from gym_gridnav.cli.output import note
from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import GridnavError, SettingError
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.io.drawings import is_drawing
from gym_gridnav.io.instances import read_instance, rows_for_map
from gym_gridnav.io.lookup import (
    find_scen,
    find_usual_scen,
    map_file_of,
    own_agents,
    read_stations,
    scens_of,
)
from gym_gridnav.io.maps import load_map
from gym_gridnav.io.plans import load_paths
from gym_gridnav.io.scenarios import starts_and_goals
from gym_gridnav.io.tasks import load_task
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.review import PlanReview


class Agents(NamedTuple):
    file: Path
    starts: Array
    goals: Array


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
        return self._map if self.is_generator else label_of(self.file or self._map)

    @functools.cached_property
    def file(self) -> Path | None:
        return map_file_of(self._map, self._maps_dir)

    @functools.cached_property
    def grid(self) -> Array:
        return load_map(self.file or self._map)

    @property
    def stations(self) -> dict[str, Array]:
        return {} if self.is_generator else read_stations(self.file or self._map)[2]

    @functools.cached_property
    def scen_file(self) -> Path:
        return find_scen(self._scen, self.file, self._scen_dir)

    @property
    def is_settled(self) -> bool:
        """Whether the user has said which scenario a plan is for, so that none need be sought."""
        return self._scen is not None or own_agents(self.file) is not None

    def scenario(self, k: int | None) -> MAPFInstance:
        return read_instance(self.grid, self.file, self.scen_file, k, self._offset, DEFAULT_AGENTS)

    def agents_of(self, plan: Array) -> Agents | None:
        """From one of the map's scenarios that has the plan's starts.

        Of several, it is the one whose goals the plan ends on, or else visits most.
        """
        found = []
        for file in scens_of(self.file, self._scen_dir) if self.file else []:
            with suppress(GridnavError, OSError):  # One that the user did not name may be broken.
                rows = rows_for_map(self.grid, self.file, file, plan.shape[1], self._offset)
                agents = Agents(file, *starts_and_goals(rows))
                if np.array_equal(agents.starts, plan[0]):
                    if np.array_equal(agents.goals, plan[-1]):
                        return agents
                    found.append(agents)
        return max(found, key=lambda x: (plan == x.goals).all(2).any(0).sum(), default=None)

    def instance(self, k: int | None, seed: int) -> MAPFInstance:
        """Agents from the scenario or, if the map has none, drawn from ``seed``."""
        k = None if k is None else checks.integer("k", k, 1)
        if self.is_generator:
            if self.names_scenario:
                raise SettingError(f"the generated map {self.name!r} has no scenario")
        elif self.names_scenario or (self.file and find_usual_scen(self.file)):
            return self.scenario(k)
        k = k or DEFAULT_AGENTS
        layout = self.name if self.is_generator else self.file or self._map
        env = MAPFEnv(map=layout, num_agents=k, observation="global")
        drawn, _ = env.reset(seed=checks.seed(seed))
        note(f"{self.name} has no scenario: drawing {k} agents from seed {seed}.")
        return MAPFInstance(drawn["grid"], drawn["pos"], drawn["goals"])


def label_of(map: str | Path) -> str:
    """What captions and the names of new files call a map."""
    return "drawing" if is_drawing(map) else Path(map).stem


def load_lifelong(task: Path, source: Source, on_goal: str, **rules: Any) -> dict[str, Any]:
    """A task's ``starts`` and ``goal_sequences``, once they are known to fit the map."""
    if source.names_scenario or on_goal == "vanish":
        raise SettingError("--task takes the place of --scen, --scen_dir, --offset and --on_goal")
    settings = load_task(task)
    MAPFEnv(map=source.grid, on_goal="respawn", observation="global", **rules, **settings)
    return settings


def load_review(
    source: Source,
    file: Path,
    k: int | None,
    task: Path | None,
    motion: str,
    strict_diagonals: bool,
    on_goal: str,
) -> PlanReview:
    """A plan to show, with its starts and goals if they can be found."""
    grid, plan = source.grid, load_plan(file, k)
    known: dict[str, Any] = {"on_goal": on_goal}
    if task is not None:
        known = load_lifelong(
            task, source, on_goal, motion=motion, strict_diagonals=strict_diagonals
        )
    elif agents := source.scenario(plan.shape[1]) if source.is_settled else source.agents_of(plan):
        known["starts"] = agents.starts
        if (agents.starts == plan[0]).all():
            known["goals"] = agents.goals
    review = PlanReview(grid, plan, connectivity=motion, strict_diagonals=strict_diagonals, **known)
    if review.goals is None and review.sequences is None:
        note("Goals are not drawn: no scenario has this plan's starts. See --scen and --offset.")
    return review


def load_plan(path: Path, k: int | None) -> Array:
    paths = load_paths(path)
    if k not in (None, paths.shape[1]):
        raise SettingError(f"--k is {k}, but {path} has {paths.shape[1]} agents")
    return paths
