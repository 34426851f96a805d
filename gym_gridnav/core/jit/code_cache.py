"""Keeps compiled code on disk, for as long as nothing that it is built from changes.

numba's own cache notices edits only in the kernel's file, trusts a damaged file, writes its index
and its code separately, and on Windows hangs in a folder that it may not write to.
"""

import hashlib
import pickle
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from gym_gridnav.core.folders import user_cache_folder
from gym_gridnav.core.jit.recipes import recipe_digest

_SEAL_BYTES = hashlib.sha256().digest_size


class CodeCache(NullCache):
    """One self-contained file for each signature of a kernel, in the first writable folder."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._source = dispatcher, Path(dispatcher.py_func.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for file in self._files(signature, context):
            with suppress(OSError, ImportError):  # Loading imports the helpers' modules by name.
                stored = file.read_bytes()
                seal, code = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
                if seal == self._seal(signature, code):
                    return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        code = dumps(compiled._reduce())
        for file in self._files(signature, compiled.target_context):
            partial = file.with_name(f"{uuid.uuid4().hex}.part")
            with suppress(OSError):  # A full disk costs a recompilation, not the run.
                file.parent.mkdir(parents=True, exist_ok=True)
                try:
                    partial.write_bytes(self._seal(signature, code) + code)
                    partial.replace(file)
                    return
                finally:
                    partial.unlink(missing_ok=True)

    def _seal(self, signature: Any, code: bytes) -> bytes:
        """It fails to match if the code is stale, and also if the file is damaged."""
        return hashlib.sha256(recipe_digest(self._dispatcher, signature) + code).digest()

    def _files(self, signature: Any, context: Any) -> Iterator[Path]:
        processor, config = context.codegen().magic_tuple(), numba.config
        options = f"{config.BOUNDSCHECK} {config.OPT!r} {config.PYVERSION}"
        variant = f"{self._source} {signature} {processor} {options}"
        digest = hashlib.sha256(variant.encode(errors="replace")).hexdigest()
        name = re.sub(r"[^\w.-]", "", f"{self._dispatcher.__name__}-{digest[:16]}.nbc")
        if config.CACHE_DIR:
            yield Path(config.CACHE_DIR, "gym_gridnav", name)
            return
        if self._source.is_file():
            yield self._source.parent / "__pycache__" / name
        if folder := user_cache_folder():
            yield folder / "compiled" / name
