"""The loop over a batch of environments, written once for every family.

A family keeps all its arrays in one named tuple, its *world*, each with a leading batch axis. The
loop needs ``world.settings.max_steps``, ``world.episode`` and ``world.rng``; it hands the family's
rules one environment's view, without that axis. Arrays that carry nothing from one call to the next
go in ``world.scratch``, which environments take turns to use, so that it stays in the CPU's cache.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import select

type Outputs = tuple[Array, ...]  # the arrays of an observation
type Stepper = Callable[[Outputs, int, int], None]

# What to do with each environment. A boolean "has ended" is the command for autoreset.
STEP, RESET, OBSERVE, SKIP, STEP_UNSEEN = range(5)

OUTCOME = {
    "t": np.int64,
    "reward": np.float64,
    "terminated": np.bool_,
    "truncated": np.bool_,
    "is_planned": np.bool_,  # An expert sets this; a reset or a restore clears it.
}


class Rules(NamedTuple):
    """Compiled functions of one environment's view of the world.

    ``step`` sees the new time in ``episode.t``, and returns the reward and whether it terminated.
    Once it has, nothing moves until the next reset.
    """

    reset: Callable[[Any], None]
    step: Callable[[Any, Any], tuple[float, bool]]
    observe: Callable[[Any, Any], None]


def episode_type(**info: DTypeLike) -> np.dtype[np.void]:
    """The record of a step's outcome, followed by the scalars that a family reports in ``info``."""
    return record_type(**OUTCOME, **info)


def common_arrays(
    num_envs: int, episode: np.dtype[np.void], config: Any, **derived: Any
) -> tuple[Record, Record, Array]:
    """The first three fields of every world: ``settings``, ``episode`` and ``rng``."""
    rng = np.zeros((num_envs, 1), np.uint64)
    return settings_of(config, **derived), np.zeros(num_envs, episode), rng


def settings_of(config: Any, **derived: Any) -> Record:
    """One record of the numbers and flags that a dataclass declares, and of ``derived``.

    Those may also be arrays of floats.
    """
    kinds: Any = tuple((name, type(x), getattr(x, "shape", ())) for name, x in derived.items())
    layout, values = _settings_type(config.__class__, kinds), vars(config) | derived
    return np.array([tuple(values[name] for name in layout.names or ())], layout)


@functools.cache
def _settings_type(config: Any, derived: tuple[tuple[str, type, Any], ...]) -> np.dtype[np.void]:
    declared = {x.name: x.type for x in dataclasses.fields(config) if x.type in (bool, int, float)}
    others = {name: (float, shape) if shape else kind for name, kind, shape in derived}
    return record_type(**declared | others)


@functools.cache
def batch_kernel(rules: Rules) -> Callable[..., None]:
    reset, step, observe = rules

    def advance(
        worlds: Any, commands: Array, actions: Array, observations: Outputs, first: int, last: int
    ) -> None:
        """Carry out the commands of environments ``first`` to ``last - 1``, and observe them."""
        for env in range(first, last):
            command = commands[env]
            if command == SKIP:
                continue
            world = select(worlds, env)
            episode = world.episode
            is_step = (command == STEP) | (command == STEP_UNSEEN)
            if is_step & (not episode.terminated):
                episode.t += 1
                reward, terminated = step(world, actions[env])
                episode.reward = reward
                episode.terminated = terminated
                episode.truncated = not terminated and episode.t >= world.settings.max_steps
            elif command == RESET:
                episode.t = 0
                episode.reward = 0.0
                episode.terminated = episode.truncated = episode.is_planned = False
                reset(world)
            elif is_step:
                episode.reward = 0.0
            if command != STEP_UNSEEN:
                observe(world, select(observations, env))

    return kernel(advance, reset, observe)
