"""``collect``: a policy's episodes as a Minari dataset."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gym_gridnav.core import checks
from gym_gridnav.core.errors import MissingExtraError, SettingError
from gym_gridnav.core.limits import check_memory
from gym_gridnav.datasets.episodes import BatchPolicy, episodes, noisy_policy
from gym_gridnav.envs.engine.spaces import Texts
from gym_gridnav.envs.registry import has_our_vector_env
from gym_gridnav.envs.stored_specs import storable
from gym_gridnav.evaluation.digests import name_of
from gym_gridnav.evaluation.importing import find_spec
from gym_gridnav.evaluation.tasks import without_files

try:
    import h5py
    import minari
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage.datasets_root_dir import get_dataset_path

    from gym_gridnav.datasets.hdf5 import EpisodeWriter
except ModuleNotFoundError as error:
    raise MissingExtraError.needed_for("Collecting a dataset", "minari") from error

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
) -> "minari.MinariDataset":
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
    steps, seed = checks.integer("steps", steps, 1), checks.integer("seed", seed, 0, _LAST_SEED)
    noise, spec = checks.number("noise", noise, 0, 1), find_spec(id)
    if not has_our_vector_env(spec):
        raise SettingError(f"{spec.id} is neither ours nor registered with gym_gridnav.register")
    folder, namespace = _new_folder(dataset_id)
    with gymnasium.make(spec, **settings) as env:
        portable = without_files(env.unwrapped, settings)
        limit = portable.pop("max_episode_steps", None)
        stored = storable(spec, portable)
        stored.max_episode_steps = limit or spec.max_episode_steps
        count = _batch_size(env, steps)
    name = policy if isinstance(policy, str) else name_of(policy)
    about = {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": f"{name}, with noise {noise:g}" if noise else name,
        "requirements": ["gym_gridnav"],
    }
    with closing(gymnasium.make_vec(spec, count, **settings)) as envs, _whole(folder) as partial:
        act = noisy_policy(envs, policy, noise, seed)
        seen = _storable_space(env.observation_space)
        storage = MinariStorage.new(
            partial / "data", seen, env.action_space, stored, jpeg_encoding=False
        )
        with h5py.File(partial / "data" / "main_data.hdf5", "w", libver="v108") as file:
            writer = EpisodeWriter(file)
            for episode in episodes(envs, act, seed):
                writer.add(episode)
                if progress:
                    progress(min(writer.steps, steps), steps)
                if writer.steps >= steps:
                    break
        totals = {"total_episodes": writer.episodes, "total_steps": writer.steps}
        storage.update_metadata(about | totals | {"dataset_size": storage.get_size()})
        if namespace is not None and namespace not in list_local_namespaces():
            create_namespace(namespace)
    return minari.load_dataset(dataset_id)


def _new_folder(dataset_id: str) -> tuple[Path, str | None]:
    """Where the dataset will be, and its namespace."""
    match = DATASET_ID_RE.fullmatch(checks.text("dataset_id", dataset_id))
    if match is None or match["version"] is None:
        raise SettingError(f"a dataset's id is like maze-v0 or my/maze-v0, not {dataset_id!r}")
    if (folder := get_dataset_path(dataset_id)).exists():
        raise SettingError(f"the dataset {dataset_id} already exists in {folder}")
    return folder, match["namespace"]


@contextmanager
def _whole(folder: Path) -> Iterator[Path]:
    """A hidden folder that becomes ``folder`` if the block succeeds."""
    (partial := get_dataset_path() / f".{uuid.uuid4().hex}.part").mkdir()
    try:
        yield partial
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _batch_size(env: Any, steps: int) -> int:
    """As many as fit in memory if all episodes take their longest, and not far more than needed."""
    observation, longest = env.reset(seed=0)[0], env.unwrapped.max_steps
    parts = observation.values() if isinstance(observation, dict) else [observation]
    size = (longest + 1) * sum(np.asarray(part).nbytes for part in parts)
    check_memory(size, f"an episode of {longest:,} steps, as max_steps allows,")
    return max(1, min(_MOST_ENVS, _ROUND_BYTES // size, 4 * steps // longest))


def _storable_space(space: spaces.Space[Any]) -> spaces.Space[Any]:
    if isinstance(space, Texts):
        letters = frozenset("".join(space.texts))
        return spaces.Text(max(map(len, space.texts)), charset=letters)
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _storable_space(part) for key, part in space.items()})
    return space
