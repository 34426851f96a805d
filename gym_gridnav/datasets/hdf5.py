"""Writes episodes in the layout of Minari's HDF5 storage.

Minari's own writer takes milliseconds for each episode, which would be nearly all of the time. This
one uses h5py's low-level calls, and stores a small array that it has met before as a link.
"""

import functools
from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5p, h5s, h5t

from gym_gridnav.core.arrays import Array
from gym_gridnav.datasets.episodes import Episode

_SMALL_BYTES, _REMEMBERED = 1024, 4096
_COMPRESSED_BYTES, _CHUNK_BYTES = 2**15, 2**20


class EpisodeWriter:
    def __init__(self, file: h5py.File) -> None:
        self._root, self.episodes, self.steps = file["/"].id, 0, 0
        self._stored: dict[object, bytes] = {}  # where each small array is
        self._plain = h5p.create(h5p.DATASET_CREATE)
        self._plain.set_obj_track_times(False)

    def add(self, episode: Episode) -> None:
        arrays, length = episode._asdict(), len(episode.rewards)
        numbers = {"id": self.episodes, "seed": arrays.pop("seed"), "total_steps": length}
        group = self._write_group(f"/episode_{self.episodes}".encode(), arrays)
        for name, number in numbers.items():
            attribute = h5a.create(group, name.encode(), h5t.NATIVE_INT64, _space(()))
            attribute.write(np.array(number, np.int64), h5t.NATIVE_INT64)
        self.episodes, self.steps = self.episodes + 1, self.steps + length

    def _write_group(self, path: bytes, arrays: Mapping[str, Any]) -> h5g.GroupID:
        group = h5g.create(self._root, path)
        for name, array in arrays.items():
            write = self._write_group if isinstance(array, Mapping) else self._write_array
            write(b"%s/%s" % (path, name.encode()), array)
        return group

    def _write_array(self, path: bytes, array: Array) -> None:
        is_text = array.dtype == object
        if is_text:
            array = np.array([str(text).encode() for text in array])
        if is_text or array.nbytes <= _SMALL_BYTES:
            key = array.dtype, array.shape, array.tobytes()
            if key in self._stored:
                self._root.links.create_hard(path, self._root, self._stored[key])
                return
            if len(self._stored) == _REMEMBERED:
                self._stored.clear()
            self._stored[key] = path
        kind = _type(array.dtype)
        options = self._plain if array.nbytes < _COMPRESSED_BYTES else _compressing(array)
        dataset = h5d.create(self._root, path, kind, _space(array.shape), options)
        dataset.write(h5s.ALL, h5s.ALL, np.ascontiguousarray(array), kind)


def _compressing(array: Array) -> h5p.PropDCID:
    """Without loss, and in a form that every reader of HDF5 knows."""
    options = h5p.create(h5p.DATASET_CREATE)
    steps = min(len(array), max(1, _CHUNK_BYTES // array[0].nbytes))
    options.set_chunk((steps, *array.shape[1:]))
    options.set_deflate(1)
    return options


_type = functools.cache(h5t.py_create)


@functools.lru_cache(_REMEMBERED)
def _space(shape: tuple[int, ...]) -> h5s.SpaceID:
    return h5s.create_simple(shape) if shape else h5s.create(h5s.SCALAR)
