"""Names for the array types that compiled code works on."""

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]
# A structured array or one of its elements. Compiled code reads the fields as attributes.
type Record = Any


def record_type(**fields: DTypeLike) -> np.dtype[np.void]:
    """A structured dtype, laid out as a C compiler would."""
    return np.dtype(list(fields.items()), align=True)


def record_reader(records: Record) -> Callable[[int], tuple[Any, ...]]:
    """A record's scalars, by its offset in bytes, three times as quickly as ``records.item``."""
    return functools.partial(_layout(records.dtype).unpack_from, records.view(np.uint8).data)


@functools.cache
def _layout(dtype: Any) -> struct.Struct:
    codes = "@"
    for name in dtype.names:
        field, offset = dtype.fields[name]
        codes += f"{offset - struct.calcsize(codes)}x{field.char}"
    return struct.Struct(codes)


def frozen(array: Array) -> Array:
    """A read-only copy, safe to share between environments and snapshots."""
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return copy


def same_fields(one: object, other: object) -> bool:
    """Equality for objects whose attributes may be arrays."""
    return type(other) is type(one) and all(
        np.array_equal(value, getattr(other, name)) for name, value in vars(one).items()
    )
