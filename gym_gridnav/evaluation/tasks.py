"""What is played in a sweep. A task carries all it needs, so workers need no files."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from gym_gridnav.adapters.sb3_models import view_settings
from gym_gridnav.core import checks
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.envs.explorer import ExplorerEnv
from gym_gridnav.envs.games.platformer import PlatformerEnv
from gym_gridnav.envs.key_door import KeyDoorEnv
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.envs.policies import Env
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.importing import is_mapf
from gym_gridnav.io.levels import read_sketch
from gym_gridnav.io.lookup import read_grid
from gym_gridnav.planners.mapf.learned import LearnedPolicy


class Task(NamedTuple):
    name: str
    scenario: str | None
    agents: int | None
    spec: EnvSpec
    settings: Mapping[str, Any]

    def for_seed(self, seed: int) -> Task:
        """Of a level set, seed ``k`` plays level ``k``, and needs no other."""
        if (levels := self.settings.get("levels")) is None:
            return self
        return self._replace(settings={**self.settings, "levels": [levels[seed]]})

    def make(self, **defaults: Any) -> Env:
        unsettled = {name: x for name, x in defaults.items() if name not in self.spec.kwargs}
        return gymnasium.make(self.spec, **{**unsettled, **self.settings})

    def make_for(self, contestant: Contestant) -> Env:
        """In MAPF, a saved model gets the view that it was trained on, unless one is set."""
        if isinstance(contestant.policy, bytes) and is_mapf(self.spec):
            return self.make(**view_settings(contestant.policy))
        if isinstance(contestant.policy, LearnedPolicy) and is_mapf(self.spec):
            return self.make(observation="intent")
        return self.make()


def without_files(env: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that made ``env``, with the contents of files in place of their names."""
    if isinstance(env, MAPFEnv):  # A map's marks are not in its grid.
        marked = {name: getattr(env.config, name) for name in ("start_cells", "goal_cells")}
        settings = settings | checks.given(**marked)
    if settings.get("levels") is not None:
        rest = {k: v for k, v in settings.items() if k not in ("map", "scen", "offset", "density")}
        if isinstance(env, KeyDoorEnv):  # The tiles of loaded levels are not in their snapshots.
            rest["legend"] = dict(env.config.legend)
        return rest | {"levels": list(env.engine.levels)}
    if isinstance(env, MAPFEnv) and env.config.instance is not None:
        rest = {k: v for k, v in settings.items() if k not in ("map", "scen", "offset")}
        return rest | {"instance": env.config.instance}
    layout = settings.get("map")
    if isinstance(layout, str | os.PathLike) and (
        layout not in GENERATORS or isinstance(env, ExplorerEnv)  # which has no generators
    ):
        return settings | {"map": read_grid(layout)[0]}
    if "level" in settings and hasattr(env, "level"):
        return settings | {"level": env.level}
    if "level" in settings and isinstance(env, PlatformerEnv):
        return settings | {"level": [line for _, line in read_sketch(settings["level"]).lines]}
    return dict(settings)
