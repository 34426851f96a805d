"""The one place that sets compiler options and owns the cache of compiled code.

Compiled functions never allocate: Python hands them every array, scratch space included. That
lets numba drop reference counting, which would cost more than most of our rules do.
"""

import functools
import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_LAYERS = ("core", "sim", "io", "planners", "render")
_machine_code: dict[tuple[object, bytes], object] = {}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba raises RuntimeError when no folder is writable; each process then compiles anew.
    with suppress(RuntimeError):
        cache = FunctionCache(function)
        cache._cache_file = _CacheFiles(Path(cache.cache_path), function)
        dispatcher._cache = cache
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. From Python it runs uncompiled."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper that takes other helpers as arguments, or returns a view of an array.

    numba allows these, in cached code that does not allocate, only when it inlines early. That
    also suits a helper that calls much code, which numba would optimise again at every level.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def specialised(function: Function, *arguments: object) -> Function:
    """The machine code of a kernel for arguments of exactly these types.

    This skips numba's type dispatch, which takes longer than a small step. Nothing checks the
    types of later calls, so pass only arrays that were made the same way.
    """
    # The dispatch tells types apart in this way too. Working them out is far slower.
    key = function, compute_fingerprint(cast(Any, arguments))
    if key not in _machine_code:
        _machine_code[key] = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
    return cast(Function, _machine_code[key])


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
