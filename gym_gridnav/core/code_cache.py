"""Keeps compiled code on disk, for as long as no source that it could be built from changes."""

import functools
import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching
from numba.core.serialize import dumps

_COMPILED_LAYERS = ("core", "sim", "io", "planners", "render")


class _InHomeFolder(caching.UserWideCacheLocator):
    def ensure_cache_path(self) -> None:
        # For a user with no home, numba would keep code under a "~" in the current folder.
        if not Path(self.get_cache_path()).is_absolute():
            raise OSError("there is no home folder")
        super().ensure_cache_path()


class _Places(caching.CompileResultCacheImpl):
    _locator_classes = [caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, _InHomeFolder]


class CodeCache(caching.FunctionCache):
    """In ``$NUMBA_CACHE_DIR``, else beside the source, else in the user's cache folder."""

    _impl_class = _Places

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(Path(self.cache_path), function)


@functools.cache
def _source_digest() -> bytes:
    """Changes whenever anything that a kernel could be built from does."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for layer in _COMPILED_LAYERS:
        for source in sorted((package / layer).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.digest()


class _CacheFiles:
    """Stands in for numba's cache index, with one self-contained file per signature.

    numba's own notices edits only in the kernel's file, and writes index and code separately, so
    a worker could pair a new index with stale code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._digest = _source_digest()

    def load(self, key: tuple[Any, ...]) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        if not stored.startswith(self._digest):
            return None
        return pickle.loads(stored[len(self._digest) :])

    def save(self, key: tuple[Any, ...], code: Any) -> None:
        partial = self._folder / f"{uuid.uuid4().hex}.part"
        with suppress(OSError):  # A full disk costs a recompilation, not the run.
            partial.write_bytes(self._digest + dumps(code))
            partial.replace(self._path(key))
        partial.unlink(missing_ok=True)

    def _path(self, key: tuple[Any, ...]) -> Path:
        signature, processor = key[:2]
        variant = f"{signature} {processor} {numba.config.BOUNDSCHECK} {numba.config.PYVERSION}"
        digest = hashlib.sha256(variant.encode()).hexdigest()
        return self._folder / f"{self._name}-{digest[:16]}.nbc"
