"""A record as users' compiled code sees it.

numba's own records cannot hold an array of booleans, and fail on ``record.array += 1``.
"""

import hashlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model
from numba.np.arrayobj import populate_array

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit import uncompiled


def struct_viewer(layout: np.dtype[np.void]) -> Callable[[Array], Any]:
    """A function for compiled code, from the bytes of one record to its fields by name."""
    if uncompiled.IS_ON:
        return lambda memory: memory.view(layout)[0]

    def view(typing_context: Any, memory: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.make_array(memory)(context, builder, arguments[0]).data

        return _Struct(layout)(memory), generate

    return intrinsic(view)


class _Struct(types.Type):
    def __init__(self, layout: np.dtype[np.void]) -> None:
        self.layout = layout
        super().__init__("game")

    @property
    def key(self) -> Any:
        return self.layout

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return f"game{hashlib.sha256(repr(self.layout).encode()).hexdigest()[:16]}", ()

    def type_of(self, name: str) -> Any:
        element, axes = numba.from_dtype(self.layout[name].base), self.layout[name].ndim
        return types.Array(element, axes, "C") if axes else element


register_model(_Struct)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Struct

    def generic_resolve(self, struct: Any, name: str) -> Any:
        return struct.type_of(name) if name in struct.layout.names else None


def _address(context: Any, builder: Any, struct: Any, start: Any, name: str) -> Any:
    field, offset = struct.layout.fields[name]
    element = context.get_data_type(numba.from_dtype(field.base))
    return cgutils.pointer_add(builder, start, offset, element.as_pointer())


def _read(context: Any, builder: Any, struct: Any, start: Any, name: str) -> Any:
    address, field = _address(context, builder, struct, start, name), struct.layout[name]
    if not field.ndim:
        return context.unpack_value(builder, struct.type_of(name), address)

    def constants(values: Any) -> list[Any]:
        return [context.get_constant(types.intp, value) for value in values]

    array, like = context.make_array(struct.type_of(name))(context, builder), np.empty((), field)
    shape, strides = constants(like.shape), constants(like.strides)
    populate_array(array, address, shape, strides, like.itemsize, None)
    return array._getvalue()


def _fill(array: Array, value: Any) -> None:
    array[:] = value


def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, field), (start, value) = signature.args, arguments
    if struct.layout[name].ndim:
        array = _read(context, builder, struct, start, name)
        context.compile_internal(builder, _fill, types.none(field, field), [array, value])
    else:
        context.pack_value(builder, field, value, _address(context, builder, struct, start, name))


lower_getattr_generic(_Struct)(_read)
lower_setattr_generic(_Struct)(_write)
