"""The one place that sets compiler options.

Compiled functions never allocate: Python hands them every array, scratch space included. That
lets numba drop reference counting, which would cost more than most of our rules do.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba._dispatcher import compute_fingerprint
from numba.extending import register_jitable

from gym_gridnav.core.jit import uncompiled
from gym_gridnav.core.jit.code_cache import CodeCache

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_machine_code: dict[tuple[object, bytes], object] = {}


def kernel[Function: Callable[..., Any]](
    function: Function, *named_after: Callable[..., Any]
) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Closures of one function need names of their own, or their files and symbols would clash.
    """
    if uncompiled.IS_ON:
        return cast(Function, uncompiled.like_compiled(function))
    for part in named_after:
        function.__name__ += f"-{part.__module__}.{part.__name__}"
        function.__qualname__ += f".{part.__module__}.{part.__qualname__}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = CodeCache(dispatcher)
    return cast(Function, dispatcher)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it. From Python it runs uncompiled."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that takes other helpers as arguments, or returns a view of an array.

    numba allows these, in cached code that does not allocate, only when it inlines early. That
    also suits a helper that calls much code, which numba would optimise again at every level.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def specialised[Function: Callable[..., Any]](function: Function, *arguments: object) -> Function:
    """The machine code of a kernel for arguments of exactly these types.

    This skips numba's type dispatch, which takes longer than a small step. Nothing checks the
    types of later calls, so pass only arrays that were made the same way.
    """
    if uncompiled.IS_ON:
        return function
    # The dispatch tells types apart in this way too. Working them out is far slower.
    key = function, compute_fingerprint(cast(Any, arguments))
    if key not in _machine_code:
        _machine_code[key] = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
    return cast(Function, _machine_code[key])
