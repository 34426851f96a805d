"""What is played in a sweep. A task carries all it needs, so workers need no files."""

import os
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from gym_gridnav.adapters.sb3_models import SavedModel
from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.envs.explorer import ExplorerEnv
from gym_gridnav.envs.games.platformer import PlatformerEnv
from gym_gridnav.envs.key_door import KeyDoorEnv
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.importing import find_spec, is_mapf
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.levels import read_sketch
from gym_gridnav.io.lookup import find_scen, find_usual_scen, read_grid
from gym_gridnav.sim.mapf.config import STAY


class Task(NamedTuple):
    name: str
    agents: int | None
    spec: EnvSpec
    settings: Mapping[str, Any]

    def for_seed(self, seed: int) -> "Task":
        """Of a level set, seed ``k`` plays level ``k``, and needs no other."""
        if (levels := self.settings.get("levels")) is None:
            return self
        return self._replace(settings={**self.settings, "levels": [levels[seed]]})


def make_tasks(
    envs: list[str],
    maps: list[Any],
    agents: list[Any],
    settings: dict[str, Any],
    scen_dir: PathLike | None,
    contestant: Contestant,
) -> Iterator[Task]:
    """The product of the three lists. Making each environment here finds bad input at once."""
    for spec, layout, count in product(map(find_spec, envs), maps or [None], agents or [None]):
        own = settings | checks.given(map=layout, num_agents=count)
        if isinstance(layout, Path) and is_mapf(spec):
            if "scen" not in own:
                own["scen"] = find_usual_scen(layout, scen_dir)
            elif own["scen"] is not None:
                own["scen"] = find_scen(own["scen"], layout, scen_dir)
        with gymnasium.make(spec, **own) as env:
            ours = env.unwrapped
            if isinstance(contestant.policy, bytes):
                SavedModel(contestant.policy, env, contestant.normalizer)
        if contestant.planner is not None and not (
            isinstance(ours, MAPFEnv) and ours.config.on_goal == STAY
        ):
            raise SettingError(f"a planner needs MAPF with on_goal='stay', not {spec.id}")
        name = spec.id if layout is None else Path(layout).stem
        if layout is not None and len(envs) > 1:
            name = f"{spec.name} {name}"
        if own.get("levels") is not None:  # One level alone would have a limit of its own.
            own.setdefault("max_episode_steps", env.get_wrapper_attr("max_steps"))
        yield Task(name, getattr(ours, "num_agents", None), spec, without_files(ours, own))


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
