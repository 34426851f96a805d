"""Who plays in a sweep."""

import inspect
import os
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import cloudpickle

from gym_gridnav.adapters.sb3_models import Normalizer
from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.evaluation.digests import name_of
from gym_gridnav.evaluation.importing import import_users_object
from gym_gridnav.io.files import readable
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

Planner = Callable[[MAPFInstance], Any]


@dataclass(frozen=True)
class Contestant:
    """A policy ("random", "expert", a saved model's bytes or a function), or a planner."""

    policy: str | bytes | Callable[[Any], Any] | None
    planner: str | Planner | None
    time_limit: float | None
    max_iterations: int | None
    normalizer: Normalizer
    code_name: str | None  # of a user's function

    @classmethod
    def of(
        cls, policy: Any, planner: Any, time_limit: Any, max_iterations: Any, vec_normalize: Any
    ) -> Self:
        """From what a user gave."""
        if (policy is None) == (planner is None):
            raise SettingError("give either a policy or a planner")
        if time_limit is not None:
            time_limit = checks.number("time_limit", time_limit, 0)
        if max_iterations is not None:
            max_iterations = checks.integer("max_iterations", max_iterations)
        given = planner if policy is None else policy
        if planner not in (None, "ours"):
            planner = _function("planner", planner, "ours")
        policy, code_name = _policy(policy), None
        if callable(policy) or callable(planner):
            code_name = given if isinstance(given, str) else name_of(given)
        if not isinstance(policy, bytes):
            checks.unused("without a saved model", vec_normalize=vec_normalize)
        if vec_normalize is not None and vec_normalize is not False:
            vec_normalize = readable(vec_normalize).read_bytes()
        return cls(policy, planner, time_limit, max_iterations, vec_normalize, code_name)

    @property
    def identity(self) -> list[Any]:
        """All that is known of what decides its results."""
        if self.planner is None:
            return ["policy", self.code_name or self.policy, self.normalizer or None]
        budget = [] if self.code_name else [self.time_limit, self.max_iterations]
        return ["planner", self.code_name or self.planner, *budget]


def _policy(policy: Any) -> Any:
    if policy is None or policy in ("random", "expert"):
        return policy
    if isinstance(policy, os.PathLike) or str(policy).lower().endswith(".zip"):
        return readable(policy).read_bytes()
    return _function("policy", policy, "random, expert, a .zip")


def _function(name: str, given: Any, others: str) -> Callable[..., Any]:
    if not callable(given) and ":" not in str(given):
        raise SettingError(f"{name} must be {others} or module:function, not {given!r}")
    function = given if callable(given) else import_users_object(given)
    # A user's own module travels with its cases. Installed packages are expected on the workers.
    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None) or ""
    is_installed = "site-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    if module and file and not is_installed and not module.__name__.startswith("gym_gridnav"):
        cloudpickle.register_pickle_by_value(module)
    return function
