"""Names for the array types that compiled code works on."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
# A structured array or one of its elements. Compiled code reads the fields as attributes.
Record: TypeAlias = Any


def record_type(**fields: DTypeLike) -> np.dtype[np.void]:
    """A structured dtype, laid out as a C compiler would."""
    return np.dtype(list(fields.items()), align=True)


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
