"""Episodes with seeds in a row, played a batch at a time."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array

type BatchPolicy = Callable[[Any], Any]


class Episode(NamedTuple):
    """Observations and infos have one more entry than the rest, from the reset."""

    seed: int
    observations: Any
    actions: Array
    rewards: Array
    terminations: Array
    truncations: Array
    infos: dict[str, Array]


def noisy_policy(envs: Any, policy: str | BatchPolicy, noise: float, seed: int) -> BatchPolicy:
    """With the chance ``noise``, a random action takes the place of the policy's own."""
    space, chance = copy.deepcopy(envs.action_space), np.random.default_rng([seed, 1])
    space.seed(seed)
    if not callable(policy) and checks.choice("policy", policy, ("expert", "random")) == "random":
        return lambda _: space.sample()
    own = policy if callable(policy) else lambda _: envs.expert_action()
    # Each agent of a team errs by itself, but the numbers of one continuous action go together.
    shape = space.shape if space.dtype.kind == "i" else (envs.num_envs, 1)

    def act(observations: Any) -> Any:
        actions = own(observations)
        return np.where(chance.random(shape) < noise, space.sample(), actions) if noise else actions

    return act


def episodes(envs: VectorEnv[Any, Any, Any], act: BatchPolicy, seed: int) -> Iterator[Episode]:
    """Each round plays one episode in every environment, so short ones are not favoured."""
    while True:
        observation, info = envs.reset(seed=seed)
        observations, infos, steps = [observation], [info], []
        lengths = np.zeros(envs.num_envs, np.int64)
        while not lengths.all():
            actions = np.asarray(act(observation))
            if actions.dtype.kind == "f":  # It is stored in the space's type, and must replay.
                actions = actions.astype(envs.action_space.dtype)
            observation, rewards, terminated, truncated, info = envs.step(actions)
            observations.append(observation)
            infos.append(info)
            steps.append((actions.astype(envs.action_space.dtype), rewards, terminated, truncated))
            lengths[(terminated | truncated) & (lengths == 0)] = len(steps)
        seen, reported = _by_env(observations), _by_env(infos)
        actions, rewards, terminated, truncated = (
            _by_env(list(x)) for x in zip(*steps, strict=True)
        )
        for env, length in enumerate(lengths.tolist()):
            yield Episode(
                seed + env,
                _cut(seen, env, length + 1),
                actions[env, :length],
                rewards[env, :length],
                terminated[env, :length],
                truncated[env, :length],
                _cut(reported, env, length + 1),
            )
        seed += envs.num_envs


def _by_env(batches: list[Any]) -> Any:
    """From a batch for each step, arrays of (envs, steps, ...)."""
    if not isinstance(first := batches[0], Mapping):
        kind = object if isinstance(first, tuple) else None  # of texts
        return np.stack([np.asarray(batch, kind) for batch in batches], axis=1)
    # A Python game may report a key only now and then, and that makes no array.
    keys = [
        key
        for key in first
        if key[0] != "_"
        and all(key in x and (f"_{key}" not in x or x[f"_{key}"].all()) for x in batches)
    ]
    return {key: _by_env([batch[key] for batch in batches]) for key in keys}


def _cut(arrays: Any, env: int, length: int) -> Any:
    if isinstance(arrays, dict):
        return {key: _cut(array, env, length) for key, array in arrays.items()}
    return arrays[env, :length]
