"""The policies that ``record`` and ``evaluate`` know by name."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.learned_actor import LearnedActor
from gym_gridnav.planners.mapf.learned import LearnedPolicy, loaded

type Env = gymnasium.Env[Any, Any]
type Policy = str | Callable[[Any], Any]

POLICIES = ("random", "expert", "learned")


def actor_for(env: Env, policy: Policy, seed: int | None) -> Callable[[Any], Any]:
    """A policy as a function from the observation to the action."""
    policy = loaded(policy)
    if isinstance(policy, LearnedPolicy):
        return LearnedActor(env.unwrapped, policy.seeded(seed))
    if callable(policy):
        return policy
    if checks.choice("policy", policy, POLICIES) == "random":
        space = copy.deepcopy(env.action_space)
        space.seed(seed)
        return lambda _: space.sample()
    if not env.has_wrapper_attr("expert_action"):
        raise SettingError("this environment has no expert")
    expert = env.get_wrapper_attr("expert_action")
    return lambda _: expert()
