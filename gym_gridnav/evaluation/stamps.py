"""What a stored row remembers of how it came about, and whether it may stand for a case now."""

import functools
import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gym_gridnav.core import checks
from gym_gridnav.envs.registry import ENVIRONMENTS
from gym_gridnav.evaluation import first_stamps
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.digests import digest_of, first_unknown
from gym_gridnav.evaluation.importing import creator_of, is_mapf
from gym_gridnav.evaluation.ledger import Key
from gym_gridnav.evaluation.tasks import Task

# Raise a class's number when its rules, its defaults or its expert change. Its subclasses follow,
# and all others are at 1.
_REVISIONS = {"PlanEnv": 2}
_MAPF_WITH_NEW_GOALS_OR_PLANNERS = 2

_VERSION = "v2"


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
    """Those of one sweep. A stored row may also be of a task or a contestant that it lacks."""

    def __init__(
        self, contestants: list[Contestant], settings: Mapping[str, Any], tasks: Iterable[Task]
    ) -> None:
        self._contestants, self._settings = {x.name: x for x in contestants}, settings
        self._tasks = {(task.name, task.scenario, task.agents): task for task in tasks}
        self._identities = {x.name: digest_of(x.identity) for x in contestants}
        self._envs = {task.name: _env_digest(task) for task in self._tasks.values()}
        # More scenarios may join a sweep later; each row's own is among its files.
        shared = [(name, x) for name, x in sorted(settings.items()) if name != "scen" or x is None]
        self._shared = digest_of(shared)
        self._files = functools.cache(lambda place: _files_digest(self._tasks[place]))

    def of(self, key: Key) -> str:
        return "-".join([_VERSION, *_Stamp(**self._known(key))])

    def difference(self, key: Key, stamp: str) -> str | None:
        """What is known to differ between a stored row and this sweep."""
        if key.contestant is None:  # No name fits, so the best fit says why.
            found = [self.difference(each, stamp) for each in self._guesses(key)]
            return None if None in found else min(filter(None, found))
        contestant, task = self._contestants.get(key.contestant), self._tasks.get(key[1:4])
        if first_stamps.is_first(stamp):
            if contestant is None:
                return None
            return first_stamps.difference(stamp, contestant, self._settings, task)
        stored, known = _Stamp(*stamp.split("-")[1:])._asdict(), self._known(key)
        differing = (x for x in _DIFFERENCES if stored[x] != known.get(x, stored[x]))
        return next(map(_DIFFERENCES.get, differing), None)

    def doubt(self, key: Key, stamp: str) -> str | None:
        """Why a row without a ``difference`` might still not be this sweep's."""
        contestant, task = self._contestants.get(key.contestant or ""), self._tasks.get(key[1:4])
        if contestant and contestant.code_name:
            return f"{contestant.name} may have changed"
        if contestant is None or task is None:
            return None
        if not _is_ours(task):
            return f"the code of {task.spec.id} may have changed"
        if unknown := first_unknown([task.spec.kwargs, dict(task.settings)]):
            return f"{unknown} may have changed"
        is_first = first_stamps.is_first(stamp)
        if ("1r" if is_first else stamp.rpartition("-")[2]) != self._known(key)["revision"]:
            return f"the rules of {task.spec.id}, or their expert or planner, have changed"
        return first_stamps.doubt(stamp, task) if is_first else None

    def names_for(self, key: Key, stamp: str) -> dict[str, str | None]:
        """The contestant and the scenario of a row that names neither, if it is this sweep's."""
        for guess in self._guesses(key):
            if guess[1:4] in self._tasks and self.difference(guess, stamp) is None:
                return {"contestant": guess.contestant, "scenario": guess.scenario}
        return {}

    def _guesses(self, key: Key) -> list[Key]:
        scenarios = [
            x for name, x, agents in self._tasks if (name, agents) == (key.task, key.agents)
        ]
        pairs = itertools.product(self._contestants, scenarios or [None])
        return [key._replace(contestant=name, scenario=scenario) for name, scenario in pairs]

    def _known(self, key: Key) -> dict[str, str]:
        """The parts of a case's stamp, as far as this sweep has its contestant and its task."""
        contestant, task = self._contestants.get(key.contestant or ""), self._tasks.get(key[1:4])
        return checks.given(
            contestant=contestant and self._identities[contestant.name],
            settings=self._shared,
            env=self._envs.get(key.task),
            files=task and self._files(key[1:4]),
            # The letter shows that the row is complete.
            revision=contestant and task and f"{_revision(task, contestant)}r",
        )


def origin(stamp: str) -> str:
    """The part of a stamp that all rows of one contestant in one task share."""
    return "-".join(stamp.split("-")[: 1 if first_stamps.is_first(stamp) else 4])


def _files_digest(task: Task) -> str:
    return digest_of(sorted(x for x in task.settings.items() if x[0] != "num_agents"))


def _env_digest(task: Task) -> str:
    return digest_of([task.spec.id, sorted(task.spec.kwargs.items()), task.spec.max_episode_steps])


def _revision(task: Task, contestant: Contestant) -> int:
    is_lifelong = {**task.spec.kwargs, **task.settings}.get("on_goal") == "respawn"
    is_planned = contestant.policy == "expert" or contestant.planner == "ours"
    if is_mapf(task.spec) and (is_lifelong or is_planned):
        return _MAPF_WITH_NEW_GOALS_OR_PLANNERS
    bases = getattr(creator_of(task.spec), "__mro__", ())
    return max((_REVISIONS.get(base.__name__, 1) for base in bases), default=1)


def _is_ours(task: Task) -> bool:
    """A user may register a class of their own under one of our ids."""
    spec = task.spec
    has_our_class = creator_of(spec).__module__.startswith("gym_gridnav.")
    return spec.id in ENVIRONMENTS and has_our_class and not spec.additional_wrappers
