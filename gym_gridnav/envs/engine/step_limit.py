"""Lets Gymnasium's ``max_episode_steps`` set an environment's own limit."""

import inspect
import traceback

from gym_gridnav.core import checks


def step_limit(env: object, max_steps: object) -> int | None:
    """For a constructor: ``max_episode_steps`` if the user gave only that, else ``max_steps``.

    Gymnasium tells constructors nothing of it, and only wraps them in a limit that can shorten an
    episode but not lengthen it. So it is read from the call to ``make`` or ``make_vec``.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_gymnasium = frame.f_globals.get("__name__") == "gymnasium.envs.registration"
        if is_gymnasium and "env_creator" in (call := frame.f_locals):
            settings, creator = call["env_spec_kwargs"], call["env_creator"]
            asked = call.get("max_episode_steps", settings.get("max_episode_steps"))
            asked = checks.given_or(asked, call["env_spec"].max_episode_steps)
            is_part_of_another = isinstance(creator, type) and not isinstance(env, creator)
            if asked in (None, -1) or settings.get("max_steps") is not None or is_part_of_another:
                break
            return checks.integer("max_episode_steps", asked, 1)
    return None if max_steps is None else checks.integer("max_steps", max_steps, 1)
