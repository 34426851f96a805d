"""The entry points of ``gymnasium.make_vec``."""

import functools
from collections.abc import Callable
from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers import RenderCollection, TimeLimit

from gym_gridnav import envs
from gym_gridnav.core import checks
from gym_gridnav.core.limits import MAX_ENVS
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.native import NativeVectorEnv
from gym_gridnav.envs.engine.shared_policy import SharedPolicyEnv
from gym_gridnav.envs.engine.stock import PythonVectorEnv


def make_vector_env(
    env_class: Callable[..., NavigationEnv],
    num_envs: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    num_threads: int = 1,
    max_episode_steps: int | None = None,
    shared_policy: bool = False,
    disable_env_checker: bool | None = None,
    **settings: Any,
) -> VectorEnv[Any, Any, Any]:
    """The native vector env, or a loop over single ones where some of the rules run in Python.

    Args:
        env_class: the single environment, which also takes the other ``settings``.
        num_envs: the size of the batch.
        autoreset_mode: an ``AutoresetMode`` or its value.
        num_threads: how many threads share a compiled batch. Results do not depend on it.
        max_episode_steps: the step limit; beside ``max_steps``, the earlier one applies.
        shared_policy: for MAPF, give each agent a row of its own.
        disable_env_checker: taken as ``gymnasium.make`` takes it. A batch checks its own input.
    """
    num_envs = checks.integer("num_envs", num_envs, 1, MAX_ENVS)
    num_threads = checks.integer("num_threads", num_threads, 1, 1024)
    modes = [known.value for known in AutoresetMode]
    named_mode = getattr(autoreset_mode, "value", autoreset_mode)
    mode = AutoresetMode(checks.choice("autoreset_mode", named_mode, modes))
    limit = None
    if max_episode_steps not in (None, -1):
        limit = checks.integer("max_episode_steps", max_episode_steps, 1)

    if keeps_frames := str(settings.get("render_mode")).endswith("_list"):
        settings["render_mode"] = settings["render_mode"].removesuffix("_list")

    single = env_class(**settings)
    kind = type(single)
    inherited = kind.step is NavigationEnv.step and kind.reset is NavigationEnv.reset
    batch: VectorEnv[Any, Any, Any]
    if inherited and isinstance(single.engine, CompiledEngine) and single.engine.batchable:
        batch = NativeVectorEnv(single, num_envs, mode, num_threads, limit, keeps_frames)
    else:
        singles: list[Any] = [single, *(env_class(**settings) for _ in range(num_envs - 1))]
        singles = [each if limit is None else TimeLimit(each, limit) for each in singles]
        singles = [RenderCollection(each) if keeps_frames else each for each in singles]
        batch = PythonVectorEnv(
            [functools.partial(_itself, x) for x in singles], autoreset_mode=mode
        )
    return SharedPolicyEnv(batch) if checks.flag("shared_policy", shared_policy) else batch


def _itself(env: Any) -> Any:
    return env


def __getattr__(name: str) -> Callable[..., VectorEnv[Any, Any, Any]]:
    """``gym_gridnav.envs.vector:MAPFEnv`` is the vector entry point for ``MAPFEnv``, and so on."""
    if not name.endswith("Env"):
        raise AttributeError(name)
    return functools.partial(make_vector_env, getattr(envs, name))
