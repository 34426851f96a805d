"""A digest of everything that goes into a compiled function.

numba copies into machine code the helpers that a function calls and the constants that it reads,
from whichever module. So those are followed, as they are in memory: a comment changes nothing, and
neither does code that the function never reaches.
"""

import dis
import enum
import functools
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

# Their versions stand for their code.
_LIBRARIES = {"builtins", "cmath", "llvmlite", "math", "numba", "numpy", "operator", "random"}
_VERSIONS = numba.__version__, llvmlite.__version__, np.__version__


def recipe_digest(*ingredients: object) -> bytes:
    digest = hashlib.sha256()
    for part in _parts((_VERSIONS, *ingredients), {}):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.digest()


def is_library(value: object) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(name).partition(".")[0] in _LIBRARIES


def globals_read(function: FunctionType) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in _global_names(function.__code__) if name in known}


def attributes_read(module: ModuleType, function: FunctionType) -> dict[str, Any]:
    """Those that the function may read as ``module.name``."""
    names = [name for code in codes_in(function.__code__) for name in code.co_names]
    return {name: getattr(module, name) for name in names if hasattr(module, name)}


def codes_in(code: CodeType) -> list[CodeType]:
    """A function's code, and that of the functions and comprehensions in it."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in inner for each in codes_in(constant))]


@functools.cache
def _global_names(outer: CodeType) -> list[str]:
    steps = (step for code in codes_in(outer) for step in dis.get_instructions(code))
    return [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]


def _parts(value: Any, seen: dict[object, int]) -> Iterator[object]:
    if isinstance(value, np.ndarray | np.generic):
        yield from (value.dtype, value.shape, value.flags.f_contiguous, value.tobytes())
    elif isinstance(value, FunctionType) and not is_library(value):
        is_new = value not in seen
        yield seen.setdefault(value, len(seen))
        if is_new:
            yield from _parts(_function_members(value), seen)
    elif (members := _members(value)) is not None:
        yield type(value).__name__, getattr(value, "_fields", None), len(members)
        for member in members:
            yield from _parts(member, seen)
    else:  # Where this shows only an address, the code is compiled anew in each process.
        yield getattr(value, "__qualname__", value) if is_library(value) else value


def _function_members(function: FunctionType) -> list[Any]:
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    read = [*enclosed, *globals_read(function).values()]
    modules = set()
    for each in read:  # The list grows meanwhile.
        if isinstance(each, ModuleType) and not is_library(each) and each not in modules:
            modules.add(each)
            read += attributes_read(each, function).values()
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__module__, function.__code__, defaults, read]


def _members(value: Any) -> list[Any] | None:
    """What a value is made of; None if its ``repr`` says it all."""
    match value:
        case tuple() | list():
            return list(value)
        case dict():
            return list(value.items())
        case frozenset():
            return sorted(value, key=repr)
        case CodeType():
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        case ModuleType():
            return [value.__name__]
        case enum.EnumType():
            return list(value)
        case enum.Enum():
            return [value.name, value.value]
        case type() if hasattr(value, "_fields"):
            return [value._fields, value.__new__.__defaults__]
        case np.dtype():
            return [repr(value)]
        case numba.types.BaseTuple():  # Its name leaves out those of its fields.
            return [getattr(value, "fields", ()), value.types]
        case numba.core.dispatcher.Dispatcher():
            return [value.py_func, value.targetoptions]
    is_intrinsic = isinstance(value, numba.core.extending._Intrinsic)
    return [value.__wrapped__] if is_intrinsic else None
