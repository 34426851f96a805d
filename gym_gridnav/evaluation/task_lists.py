"""From the maps, scenarios and suites that a user names, to the tasks of a sweep."""

from itertools import product
from pathlib import Path
from typing import Any

from gymnasium.envs.registration import EnvSpec

from gym_gridnav.adapters.sb3_models import SavedModel
from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.learned_actor import LearnedActor
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.importing import find_spec, is_mapf
from gym_gridnav.evaluation.tasks import Task, without_files
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.lookup import find_usual_scen, match_scens, own_agents
from gym_gridnav.io.scenarios import read_rows
from gym_gridnav.io.suites import SUITES, labelled_instances, suite_name
from gym_gridnav.planners.mapf.learned import LearnedPolicy
from gym_gridnav.sim.mapf.config import STAY

_USUAL_SCENARIOS = "random-*"
# With any other setting, a suite would not be the benchmark's.
_FREE_IN_SUITES = (
    "observation", "obs_radius", "flatten", "expert", "step_reward", "collision_reward",
    "goal_reward",
)  # fmt: skip


class TaskList:
    """Environments are made as tasks are added, which finds bad input before any work."""

    def __init__(
        self,
        contestants: list[Contestant],
        envs: list[str],
        agents: list[Any],
        settings: dict[str, Any],
    ) -> None:
        self.all: list[Task] = []
        self.skipped: list[str] = []
        self._contestants, self._settings = contestants, settings
        self._specs = list(map(find_spec, envs))
        self._agents: list[Any] = [
            checks.integer("a number of agents", count, 1) for count in agents
        ]

    def add_maps(self, maps: list[Any], scen_dir: PathLike | None) -> None:
        for spec, layout in product(self._specs, maps or [None]):
            own = self._settings | checks.given(map=layout)
            name = spec.id if layout is None else self._name(spec, Path(layout).stem)
            if isinstance(layout, Path) and is_mapf(spec):
                files = self._scenarios(layout, scen_dir)
                self._add_scenarios(name, spec, own | {"scen": None}, files)
            else:
                self._add_scenarios(name, spec, own, [])

    def add_suites(self, names: list[str]) -> None:
        fixed = {name: x for name, x in self._settings.items() if name not in _FREE_IN_SUITES}
        checks.unused("with a suite, which has its own instances and rules", **fixed)
        for spec, suite in product(self._specs, map(suite_name, names)):
            if not is_mapf(spec):
                raise SettingError(f"a suite needs MAPF, not {spec.id}")
            for count in self._agents or SUITES[suite].agents:
                tasks = [
                    Task(self._name(spec, suite), label, count, spec, self._settings | settings)
                    for label, settings in labelled_instances(suite, count)
                ]
                self._check_contestants(tasks[0])
                self.all += tasks

    def _name(self, spec: EnvSpec, name: str) -> str:
        return f"{spec.name} {name}" if len(self._specs) > 1 else name

    def _scenarios(self, map_file: Path, scen_dir: PathLike | None) -> list[Path]:
        """None if the agents are to be drawn."""
        if "scen" not in self._settings:
            usual = (
                [] if own_agents(map_file) else match_scens(_USUAL_SCENARIOS, map_file, scen_dir)
            )
            return usual or list(filter(None, [find_usual_scen(map_file, scen_dir)]))
        if (given := self._settings["scen"]) is None:
            return []
        files = []
        for pattern in [given] if isinstance(given, str | Path) else given:
            if not (found := match_scens(pattern, map_file, scen_dir)):
                raise SettingError(f"no scenario of {map_file.stem} matches {pattern!r}")
            files += found
        return list(dict.fromkeys(files))

    def _add_scenarios(
        self, name: str, spec: EnvSpec, settings: dict[str, Any], files: list[Path]
    ) -> None:
        offset, first = checks.integer("offset", settings.get("offset", 0)), len(self.all)
        supply = {file: len(read_rows(file)) - offset for file in files}
        for count in self._agents or [None]:
            own = settings | checks.given(num_agents=count)
            short = [file for file in files if supply[file] < (count or 0)]
            if short:
                most = max(supply[file] for file in short)
                self.skipped.append(
                    f"Skipped {count} agents on {name} in {len(short)} of {len(files)} scenarios, "
                    f"which have no more than {most}."
                )
            for file in files:
                if file not in short:
                    label = file.stem.removeprefix(f"{settings['map'].stem}-")
                    self.all.append(_task(name, label, spec, own | {"scen": file}))
            if not files:
                self.all.append(_task(name, None, spec, own))
        for task in {task.agents: task for task in self.all[first:]}.values():
            self._check_contestants(task)

    def _check_contestants(self, task: Task) -> None:
        for contestant in self._contestants:
            with task.make_for(contestant) as env:
                if isinstance(contestant.policy, bytes):
                    SavedModel(contestant.policy, env, contestant.normalizer)
                elif isinstance(contestant.policy, LearnedPolicy):
                    LearnedActor(env.unwrapped, contestant.policy)
                ours = env.unwrapped
            is_one_shot = isinstance(ours, MAPFEnv) and ours.config.on_goal == STAY
            if contestant.planner is not None and not is_one_shot:
                raise SettingError(f"a planner needs MAPF with on_goal='stay', not {task.name}")


def _task(name: str, scenario: str | None, spec: EnvSpec, settings: dict[str, Any]) -> Task:
    with Task(name, scenario, None, spec, settings).make() as env:
        ours = env.unwrapped
    if settings.get("levels") is not None:  # One level alone would have a limit of its own.
        settings = {"max_episode_steps": env.get_wrapper_attr("max_steps"), **settings}
    agents = getattr(ours, "num_agents", None)
    return Task(name, scenario, agents, spec, without_files(ours, settings))
