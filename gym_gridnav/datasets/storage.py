"""A new dataset in Minari's folder, written whole or not at all."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from gym_gridnav.core import checks
from gym_gridnav.core.errors import MissingExtraError, SettingError
from gym_gridnav.datasets.episodes import Episode
from gym_gridnav.envs.engine.spaces import Texts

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


def write(
    dataset_id: str,
    env: gymnasium.Env[Any, Any],
    spec: EnvSpec,
    policy: str,
    episodes: Iterable[Episode],
) -> Any:
    """``env`` gives the spaces, and ``spec`` is what readers will make. Returns the dataset."""
    folder, namespace = _new_folder(dataset_id)
    with _whole(folder) as partial:
        seen, data = _storable_space(env.observation_space), partial / "data"
        storage = MinariStorage.new(data, seen, env.action_space, spec, jpeg_encoding=False)
        with h5py.File(data / "main_data.hdf5", "w", libver="v108") as file:
            writer = EpisodeWriter(file)
            for episode in episodes:
                writer.add(episode)
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": policy,
                "requirements": ["gym_gridnav"],
                "total_episodes": writer.episodes,
                "total_steps": writer.steps,
                "dataset_size": storage.get_size(),
            }
        )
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
    # Minari cannot measure a dataset whose path is relative.
    (partial := get_dataset_path().absolute() / f".{uuid.uuid4().hex}.part").mkdir()
    try:
        yield partial
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _storable_space(space: spaces.Space[Any]) -> spaces.Space[Any]:
    if isinstance(space, Texts):
        letters = frozenset("".join(space.texts))
        return spaces.Text(max(map(len, space.texts)), charset=letters)
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _storable_space(part) for key, part in space.items()})
    return space
