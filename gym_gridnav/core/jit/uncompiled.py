"""Runs compiled code as plain Python, with the same results, under ``NUMBA_DISABLE_JIT=1``.

Compiled code computes in 64 bits whatever an array holds, cuts a number to size when it stores it,
and reads a record's fields as attributes. NumPy does none of these, so arguments are wrapped.
"""

import functools
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numba
import numpy as np

IS_ON = bool(numba.config.DISABLE_JIT)


def like_compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # Hashes and random numbers rely on wrapping round.
            return function(*map(wrapped, arguments))

    return run


def wrapped(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(wrapped, value))
    return value.item() if isinstance(value, np.generic) else value


def _cut(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, Integral) and dtype.kind in "iu":
        return np.uint64(int(value) % 2**64).astype(dtype)
    return value._fields if isinstance(value, _Record) else value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return wrapped(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _cut(value, self.dtype))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array_wrap__(self, result: Any, *_: Any) -> Any:
        return wrapped(result if result.ndim else result[()])


class _Record:
    _fields: np.void

    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dir__():
            raise AttributeError(f"the record has no field {name!r}")
        return wrapped(self._fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = _cut(value, self._fields.dtype[name])

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __dir__(self) -> tuple[str, ...]:
        return self._fields.dtype.names or ()

    def __repr__(self) -> str:
        return repr({name: self._fields[name] for name in self.__dir__()})
