"""Digests of settings. Stored rows are compared with them, so the recipe must never change."""

import dataclasses
import enum
import functools
import hashlib
import os
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

import numpy as np


class _Unknown(str):
    """The name of something that may have changed behind that name: code, or a file."""


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:11]


def digest_of(value: Any) -> str:
    """Of plain data's contents, and of anything else's name."""
    return digest(*(ascii(word).encode() + b"," for word in _words(value)))


def first_unknown(value: Any) -> str | None:
    """The name of something in ``value`` that is not plain data."""
    return next((word for word in _words(value) if isinstance(word, _Unknown)), None)


def name_of(code: Any) -> str:
    """As ``module:name``; an object goes by its class."""
    while isinstance(code, functools.partial):
        code = code.func
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{getattr(named, '__module__', None)}:{named.__qualname__}"


def _words(value: Any) -> Iterator[Any]:
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)  # Types must match exactly, since a subclass is code.
    is_ours = kind.__module__.startswith("gym_gridnav.")
    if value is None or kind in (bool, int, str):
        yield value
    elif kind is float:
        yield int(value) if value.is_integer() else value
    elif kind is bytes:
        yield ("bytes", digest(value))
    elif kind is np.ndarray and not value.dtype.hasobject:
        yield (value.dtype.name, value.shape, digest(value.tobytes()))
    elif kind in (list, tuple, range):
        yield ("list", len(value))
        for each in value:
            yield from _words(each)
    elif kind in (dict, MappingProxyType):
        yield from _words(list(value.items()))
    elif is_ours and isinstance(value, enum.Enum):
        yield value.name
    elif is_ours and dataclasses.is_dataclass(kind):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(kind)}
        yield from _words([kind.__name__, fields])
    else:
        yield _Unknown(os.fspath(value) if isinstance(value, os.PathLike) else name_of(value))
