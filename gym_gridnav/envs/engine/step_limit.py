"""Lets Gymnasium's ``max_episode_steps`` set an environment's own limit."""

import inspect
import traceback
from dataclasses import replace
from typing import Any

from gym_gridnav.core import checks
from gym_gridnav.envs.engine.settings import Arguments


def step_limit(env: Any, max_steps: object) -> int | None:
    """For a constructor: ``max_episode_steps`` if the user gave only that, else ``max_steps``."""
    arguments = getattr(env, "_arguments", None) or Arguments()
    asked = checks.given_or(arguments.episode_limit, _gymnasiums_limit(env))
    if asked is None or (arguments.episode_limit and arguments.named.get("max_steps") is not None):
        return None if max_steps is None else checks.integer("max_steps", max_steps, 1)
    env._arguments = replace(arguments, episode_limit=asked)
    return checks.integer("max_episode_steps", asked, 1)


def _gymnasiums_limit(env: object) -> object:
    """Gymnasium tells constructors nothing of it, so it is read from the call to ``make``.

    It only wraps them in a limit, which can shorten an episode but not lengthen it.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_gymnasium = frame.f_globals.get("__name__") == "gymnasium.envs.registration"
        if is_gymnasium and "env_creator" in (call := frame.f_locals):
            settings, creator = call["env_spec_kwargs"], call["env_creator"]
            asked = call.get("max_episode_steps", settings.get("max_episode_steps"))
            asked = checks.given_or(asked, call["env_spec"].max_episode_steps)
            is_part_of_another = isinstance(creator, type) and not isinstance(env, creator)
            if asked == -1 or settings.get("max_steps") is not None or is_part_of_another:
                break
            return asked
    return None
