"""The loop over a batch of environments, written once for every family.

A family keeps all its arrays in one named tuple, its *world*, each with a leading batch axis. The
loop needs ``world.settings.max_steps``, ``world.episode`` and ``world.rng``; it hands the family's
rules one environment's view, without that axis. Arrays that carry nothing from one call to the next
go in ``world.scratch``, which environments take turns to use, so that it stays in the CPU's cache.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.jit.compiler import inlined
from gym_gridnav.core.jit.intrinsics import select

Outputs: TypeAlias = tuple[Array, ...]  # the arrays of an observation

# What to do with each environment. A boolean "has ended" is the command for autoreset.
STEP, RESET, OBSERVE, SKIP = range(4)

OUTCOME = {"t": np.int64, "reward": np.float64, "terminated": np.bool_, "truncated": np.bool_}


def episode_type(**info: DTypeLike) -> np.dtype[np.void]:
    """The record of a step's outcome, followed by the scalars that a family reports in ``info``."""
    return record_type(**OUTCOME, **info)


def common_arrays(
    num_envs: int,
    settings: np.dtype[np.void],
    values: Mapping[str, Any],
    episode: np.dtype[np.void],
) -> tuple[Record, Record, Array]:
    """The first three fields of every world. The settings are picked from ``values`` by name."""
    chosen = np.array([tuple(values[name] for name in settings.names or ())], settings)
    return chosen, np.zeros(num_envs, episode), np.zeros((num_envs, 1), np.uint64)


@inlined
def advance(
    reset: Callable[[Any], None],
    step: Callable[[Any, Any], tuple[float, bool]],
    observe: Callable[[Any, Any], None],
    worlds: Any,
    commands: Array,
    actions: Array,
    observations: Outputs,
    first: int,
    last: int,
) -> None:
    """Carry out the commands of environments ``first`` to ``last - 1`` and observe them.

    ``step`` sees the new time in ``episode.t`` and returns the reward and whether it terminated.
    Once it has, nothing moves until the next reset.
    """
    for env in range(first, last):
        command = commands[env]
        if command == SKIP:
            continue
        world = select(worlds, env)
        episode = world.episode
        if command == STEP and episode.terminated:
            episode.reward = 0.0
        elif command == STEP:
            episode.t += 1
            reward, terminated = step(world, actions[env])
            episode.reward = reward
            episode.terminated = terminated
            episode.truncated = not terminated and episode.t >= world.settings.max_steps
        elif command == RESET:
            episode.t = 0
            episode.reward = 0.0
            episode.terminated = False
            episode.truncated = False
            reset(world)
        observe(world, select(observations, env))
