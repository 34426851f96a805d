"""The layers of a small network, as plain arrays in a ``.npz``."""

import zipfile
import zlib
from collections.abc import Sequence

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.files import PathLike, readable
from gym_gridnav.io.writing import whole_file

_VERSION = 1
_MOST_BYTES = 2**30


def save_layers(path: PathLike, layers: Sequence[tuple[Array, Array]]) -> None:
    arrays = {
        f"{name}{index}": array
        for index, layer in enumerate(layers)
        for name, array in zip(("weight", "bias"), layer, strict=True)
    }
    with whole_file(path) as file:
        np.savez_compressed(file, version=_VERSION, **arrays)  # type: ignore[arg-type]


def load_layers(path: PathLike) -> list[tuple[Array, Array]]:
    file = readable(path)
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(x.file_size for x in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it holds over {_MOST_BYTES // 2**30} GiB")
        with np.load(file, allow_pickle=False) as stored:
            if (version := stored["version"].item()) != _VERSION:
                raise ValueError(f"this release reads version {_VERSION}, not {version}")
            return [(stored[f"weight{x}"], stored[f"bias{x}"]) for x in range(len(stored) // 2)]
    except (ValueError, KeyError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise FileFormatError(f"{file} is not a saved policy: {error}") from None
