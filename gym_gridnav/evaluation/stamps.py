"""What a stored row remembers of how it came about, and whether it may stand for a case now."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gym_gridnav.envs.registry import ENVIRONMENTS
from gym_gridnav.evaluation import first_stamps
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.digests import digest_of, first_unknown
from gym_gridnav.evaluation.importing import creator_of, is_mapf
from gym_gridnav.evaluation.tasks import Task

# Raise a class's number when its rules, its defaults or its expert change. Its subclasses follow,
# and all others are at 1.
_REVISIONS = {"PlanEnv": 2}
_MAPF_WITH_NEW_GOALS_OR_EXPERT = 2

_VERSION = "v2"
PATTERN = re.compile(rf"{_VERSION}(-[0-9a-f]{{11}}){{4}}-\d+r|{first_stamps.PATTERN.pattern}")


class _Stamp(NamedTuple):
    contestant: str
    settings: str
    env: str
    files: str
    revision: str


_DIFFERENCES = {
    "contestant": "another policy, planner or budget",
    "settings": "other settings",
    "env": "another environment",
    "files": "another map, scenario or level",
}


class Stamps:
    """Those of one sweep. A stored row may also be of a task that this sweep does not have."""

    def __init__(
        self, contestant: Contestant, settings: Mapping[str, Any], tasks: Iterable[Task]
    ) -> None:
        self._contestant, self._settings = contestant, settings
        self._tasks = {(task.name, task.agents): task for task in tasks}
        self._shared = {
            "contestant": digest_of(contestant.identity),
            "settings": digest_of(sorted(settings.items())),
        }
        self._envs = {task.name: _env_digest(task) for task in self._tasks.values()}
        self._stamps = {
            key: _Stamp(
                **self._shared,
                env=self._envs[task.name],
                files=digest_of(sorted(x for x in task.settings.items() if x[0] != "num_agents")),
                # The letter shows that the row is complete.
                revision=f"{_revision(task, contestant)}r",
            )
            for key, task in self._tasks.items()
        }

    def of(self, task: str, agents: int | None) -> str:
        return "-".join([_VERSION, *self._stamps[task, agents]])

    def difference(self, name: str, agents: int | None, stamp: str) -> str | None:
        """What is known to differ between a stored row and this sweep."""
        task = self._tasks.get((name, agents))
        if not stamp.startswith(_VERSION):
            return first_stamps.difference(stamp, self._contestant, self._settings, task)
        found = _Stamp(*stamp.split("-")[1:])._asdict()
        wanted = self._stamps[name, agents]._asdict() if task else self._shared
        wanted = {**found, "env": self._envs.get(name, found["env"]), **wanted}
        return next(
            (text for part, text in _DIFFERENCES.items() if found[part] != wanted[part]), None
        )

    def doubt(self, name: str, agents: int | None, stamp: str) -> str | None:
        """Why a row without a ``difference`` might still not be this sweep's."""
        task = self._tasks.get((name, agents))
        if self._contestant.code_name:
            return f"{self._contestant.code_name} may have changed"
        if task is None:
            return None
        if not _is_ours(task):
            return f"the code of {task.spec.id} may have changed"
        if unknown := first_unknown([task.spec.kwargs, dict(task.settings)]):
            return f"{unknown} may have changed"
        is_current = stamp.startswith(_VERSION)
        revision = stamp.rpartition("-")[2] if is_current else "1r"
        if revision != self._stamps[name, agents].revision:
            return f"the rules of {task.spec.id} have changed"
        return None if is_current else first_stamps.doubt(stamp, task)


def _env_digest(task: Task) -> str:
    return digest_of([task.spec.id, sorted(task.spec.kwargs.items()), task.spec.max_episode_steps])


def _revision(task: Task, contestant: Contestant) -> int:
    is_lifelong = {**task.spec.kwargs, **task.settings}.get("on_goal") == "respawn"
    if is_mapf(task.spec) and (is_lifelong or contestant.policy == "expert"):
        return _MAPF_WITH_NEW_GOALS_OR_EXPERT
    bases = getattr(creator_of(task.spec), "__mro__", ())
    return max((_REVISIONS.get(base.__name__, 1) for base in bases), default=1)


def _is_ours(task: Task) -> bool:
    """A user may register a class of their own under one of our ids."""
    spec = task.spec
    has_our_class = creator_of(spec).__module__.startswith("gym_gridnav.")
    return spec.id in ENVIRONMENTS and has_our_class and not spec.additional_wrappers
