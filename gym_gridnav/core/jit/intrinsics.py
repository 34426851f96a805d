"""The few operations that numba cannot express, or not quickly, in plain Python."""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit import uncompiled

BLOCK = 16


def _select(typing_context: Any, batch: Any, env: Any) -> Any:
    def row_type(whole: Any) -> Any:
        if isinstance(whole, types.BaseTuple):
            members = [row_type(member) for member in whole]
            return types.BaseTuple.from_types(members, getattr(whole, "instance_class", None))
        return whole.dtype if whole.ndim == 1 else whole.copy(ndim=whole.ndim - 1)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row(whole: Any, value: Any) -> Any:
            if isinstance(whole, types.BaseTuple):
                members = map(row, whole, cgutils.unpack_tuple(builder, value), strict=True)
                return context.make_tuple(builder, row_type(whole), list(members))
            length = builder.extract_value(
                context.make_array(whole)(context, builder, value).shape, 0
            )
            shared = builder.icmp_signed("==", length, length.type(1))
            index = builder.select(shared, length.type(0), arguments[1])
            get_item = context.get_function(operator.getitem, row_type(whole)(whole, types.uintp))
            return get_item(builder, (value, index))

        return row(batch, arguments[0])

    return row_type(batch)(batch, types.intp), generate


def _flat(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(signature.return_type)(context, builder)
        populate_array(
            view, whole.data, [whole.nitems], [whole.itemsize], whole.itemsize, whole.meminfo
        )
        return impl_ret_borrowed(context, builder, signature.return_type, view._getvalue())

    return (array.copy(ndim=1)(array), generate) if array.layout == "C" else None


def _copy_block(
    typing_context: Any, target: Any, at: Any, source: Any, start: Any, flags: Any
) -> Any:
    byte = ir.IntType(8)
    zeros = ir.VectorType(byte, BLOCK)(None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def block(array_type: Any, value: Any, index: Any) -> Any:
            array = context.make_array(array_type)(context, builder, value)
            if context.enable_boundscheck:
                for end in (index, builder.add(index, index.type(BLOCK - 1))):
                    cgutils.do_boundscheck(context, builder, end, array.nitems)
            return builder.bitcast(builder.gep(array.data, [index]), zeros.type.as_pointer())

        value = builder.load(block(source, *arguments[2:4]), align=1)
        if flags != types.none:
            mask = builder.insert_element(zeros, builder.trunc(arguments[4], byte), byte(0))
            mask = builder.shuffle_vector(mask, zeros, ir.VectorType(ir.IntType(32), BLOCK)(None))
            found = builder.icmp_unsigned("!=", builder.and_(value, mask), zeros)
            value = builder.zext(found, zeros.type)
        builder.store(value, block(target, *arguments[:2]), align=1)

    if all(array.layout == "C" and array.dtype.bitwidth == 8 for array in (target, source)):
        return types.void(target, types.intp, source, types.intp, flags), generate
    return None


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _unsigned(typing_context: Any, value: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, arguments: arguments[0]


def _compiled_as[Function: Callable[..., Any]](
    definition: Callable[..., Any],
) -> Callable[[Function], Function]:
    def choose(plain: Function) -> Function:
        return plain if uncompiled.IS_ON else cast(Function, intrinsic(definition))

    return choose


@_compiled_as(_select)
def select[Batch](batch: Batch, env: int) -> Batch:
    """One environment's view of a tuple of batched arrays, nested or not.

    An array whose first axis has length 1 is shared by the whole batch.
    """
    whole: Any = batch
    if isinstance(whole, tuple):
        return cast(Batch, getattr(whole, "_make", tuple)(select(each, env) for each in whole))
    return whole[0 if len(whole) == 1 else env]


@_compiled_as(_flat)
def flat(array: Array) -> Array:
    """A 1-D view of a contiguous array. numba's ``reshape`` calls into C each time."""
    return array.reshape(-1)


@_compiled_as(_copy_block)
def copy_block(target: Array, at: int, source: Array, start: int, flags: int | None) -> None:
    """Copy ``BLOCK`` bytes at once, or only whether each has any of some ``flags``.

    Offsets count from each array's first byte.
    """
    values = flat(source)[start + np.arange(BLOCK)]
    flat(target)[at + np.arange(BLOCK)] = values if flags is None else values & flags != 0


@_compiled_as(_lowest_bit)
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit."""
    return int(bits & -bits).bit_length() - 1


@_compiled_as(_unsigned)
def unsigned(value: int) -> int:
    """As an index, this skips the test for a negative one. Compared, a negative one is huge."""
    return int(value) % 2**64
