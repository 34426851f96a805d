"""``collect``: a policy's episodes as a Minari dataset."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_memory
from gym_gridnav.datasets.episodes import BatchPolicy, Episode, episodes, noisy_policy
from gym_gridnav.envs.registry import has_our_vector_env
from gym_gridnav.envs.stored_specs import storable
from gym_gridnav.evaluation.digests import name_of
from gym_gridnav.evaluation.importing import find_spec
from gym_gridnav.evaluation.tasks import without_files

_MOST_ENVS, _ROUND_BYTES = 256, 2**27
_LAST_SEED = 2**62  # Minari stores 64 bits.


def collect(
    id: str,
    dataset_id: str,
    policy: str | BatchPolicy = "expert",
    steps: int = 100_000,
    *,
    noise: float = 0.0,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Any:
    """Write whole episodes into a new dataset in Minari's folder, and return that.

    Args:
        id: one of our environments, which also takes the ``settings``.
        dataset_id: such as "gridnav/maze/expert-v0". An existing one is never replaced.
        policy: "expert", "random", or a function from a batch of observations to its actions.
        steps: the last episode is the one that reaches this many.
        noise: the chance that a random action takes the place of the policy's.
        seed: of the first episode; the others count up.
        progress: is told the steps so far, and ``steps``.
    """
    from gym_gridnav.datasets import storage  # Only this needs the extra.

    steps, seed = checks.integer("steps", steps, 1), checks.integer("seed", seed, 0, _LAST_SEED)
    noise, spec = checks.number("noise", noise, 0, 1), find_spec(id)
    if not has_our_vector_env(spec):
        raise SettingError(f"{spec.id} is neither ours nor registered with gym_gridnav.register")
    with gymnasium.make(spec, **settings) as env:
        portable = without_files(env.unwrapped, settings)
        limit = portable.pop("max_episode_steps", None)
        stored = storable(spec, portable)
        stored.max_episode_steps = limit or spec.max_episode_steps
        count = _batch_size(env, steps)
    name = policy if isinstance(policy, str) else name_of(policy)
    name = f"{name}, with noise {noise:g}" if noise else name
    with closing(gymnasium.make_vec(spec, count, **settings)) as envs:
        played = episodes(envs, noisy_policy(envs, policy, noise, seed), seed)
        return storage.write(dataset_id, env, stored, name, _until(steps, played, progress))


def _until(
    steps: int, played: Iterator[Episode], progress: Callable[[int, int], None] | None
) -> Iterator[Episode]:
    total = 0
    while total < steps:
        yield (episode := next(played))
        total += len(episode.rewards)
        if progress:
            progress(min(total, steps), steps)


def _batch_size(env: Any, steps: int) -> int:
    """As many as fit in memory if all episodes take their longest, and not far more than needed."""
    observation, longest = env.reset(seed=0)[0], env.unwrapped.max_steps
    parts = observation.values() if isinstance(observation, dict) else [observation]
    size = (longest + 1) * sum(np.asarray(part).nbytes for part in parts)
    check_memory(size, f"an episode of {longest:,} steps, as max_steps allows,")
    return max(1, min(_MOST_ENVS, _ROUND_BYTES // size, 4 * steps // longest))
