"""Who plays in a sweep."""

import inspect
import os
import re
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from gym_gridnav.adapters.sb3_models import Normalizer
from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.policies import POLICIES
from gym_gridnav.evaluation.digests import name_of
from gym_gridnav.evaluation.importing import import_users_object
from gym_gridnav.evaluation.programs import Program
from gym_gridnav.io.files import expanded, readable
from gym_gridnav.planners.mapf.learned import LearnedPolicy, loaded
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

type Planner = Callable[[MAPFInstance], Any]

_GRACE_SECONDS, _GRACE_SHARE = 1.0, 0.1
_NAMED = re.compile(r"([^=/\\{]+?)\s*=\s*(.+)", re.DOTALL)


@dataclass(frozen=True)
class Contestant:
    """A policy (built in, learned, a saved model's bytes or a function), or a planner."""

    name: str
    time_limit: float | None
    max_iterations: int | None
    policy: str | bytes | Callable[[Any], Any] | None = None
    planner: str | Planner | Program | None = None
    normalizer: Normalizer = None
    code_name: str | None = None  # of a user's function or program

    @property
    def identity(self) -> list[Any]:
        """All that is known of what decides its results."""
        if isinstance(self.policy, LearnedPolicy):
            return ["learned", self.policy.layers]
        if self.planner is None:
            return ["policy", self.code_name or self.policy, self.normalizer or None]
        iterations = [] if self.code_name else [self.max_iterations]
        return ["planner", self.code_name or self.planner, self.time_limit, *iterations]

    @property
    def allowed_seconds(self) -> float | None:
        """The time limit and its grace, in which a planner may wind up."""
        limit = self.time_limit
        return None if limit is None else limit + _GRACE_SECONDS + _GRACE_SHARE * limit


def contestants_of(
    policy: Any, planner: Any, solver: Any, time_limit: Any, max_iterations: Any, normalizer: Any
) -> list[Contestant]:
    """From what a user gave: for each kind one contestant, a list, or a dict by name."""
    if time_limit is not None:
        time_limit = checks.number("time_limit", time_limit, 0, 1e8)
    if max_iterations is not None:
        max_iterations = checks.integer("max_iterations", max_iterations)
    entries = [(name or _name(x), _policy(x, normalizer)) for name, x in _named(policy)]
    entries += [(name or _name(x), _planner(x)) for name, x in _named(planner)]
    for name, command in _named(solver):
        if name is None:
            raise SettingError(f"a solver is given as NAME=COMMAND, not as {command!r}")
        program = Program.of(command, time_limit is not None)
        entries.append((name, {"planner": program, "code_name": " ".join(program.words)}))
    if not entries:
        raise SettingError("give a policy, a planner or a solver")
    if sum(isinstance(fields.get("policy"), bytes) for _, fields in entries) != 1:
        checks.unused("without a saved model, or with several", vec_normalize=normalizer)
    names = [name for name, _ in entries]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise SettingError(f"two contestants are called {twice!r}; name each, as in NAME={twice}")
    return [Contestant(name, time_limit, max_iterations, **fields) for name, fields in entries]


def _named(given: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        yield from ((checks.text("a name", name).strip(), each) for name, each in given.items())
        return
    for each in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        is_text = isinstance(each, str) and not os.path.isfile(expanded(each))  # noqa: PTH113
        named = _NAMED.fullmatch(each.strip()) if is_text else None
        yield (named[1], named[2]) if named else (None, each)


def _name(given: Any) -> str:
    return name_of(given) if callable(given) else Path(str(given)).name


def _policy(given: Any, normalizer: Any) -> dict[str, Any]:
    given = loaded(given)
    if given in POLICIES or isinstance(given, LearnedPolicy):
        return {"policy": given}
    if not (isinstance(given, os.PathLike) or str(given).lower().endswith(".zip")):
        return _function("policy", given, f"{', '.join(POLICIES)}, a .npz, a .zip")
    if normalizer is not None and normalizer is not False:
        normalizer = readable(normalizer).read_bytes()
    return {"policy": readable(given).read_bytes(), "normalizer": normalizer}


def _planner(given: Any) -> dict[str, Any]:
    return {"planner": given} if given == "ours" else _function("planner", given, "ours")


def _function(role: str, given: Any, others: str) -> dict[str, Any]:
    if not callable(given) and ":" not in str(given):
        raise SettingError(f"{role} must be {others} or module:function, not {given!r}")
    function = given if callable(given) else import_users_object(given)
    # A user's own module travels with its cases. Installed packages are expected on the workers.
    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None) or ""
    is_installed = "site-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    if module and file and not is_installed and not module.__name__.startswith("gym_gridnav"):
        cloudpickle.register_pickle_by_value(module)
    return {role: function, "code_name": given if isinstance(given, str) else name_of(given)}
