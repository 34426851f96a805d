"""Square views of a map, the inner loop of every local observation."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.compiler import helper
from gym_gridnav.core.intrinsics import BLOCK, copy_block


@helper
def copy_window(target: Array, at: int, source: Array, corner: int, stride: int, side: int) -> None:
    """Copy ``side × side`` bytes, from ``corner`` of a flat map, to flat ``target[at:]``.

    Rows go in whole blocks where both arrays have room, so up to ``BLOCK - 1`` bytes after the
    window are overwritten too: fill ``target`` from front to back.
    """
    rounded = (side + BLOCK - 1) // BLOCK * BLOCK
    rows_before_last = side - 1
    if at + rows_before_last * side + rounded <= len(
        target
    ) and corner + rows_before_last * stride + rounded <= len(source):
        if side <= BLOCK:
            for row in range(side):
                copy_block(target, at + row * side, source, corner + row * stride)
        else:
            for row in range(side):
                for col in range(0, side, BLOCK):
                    copy_block(target, at + row * side + col, source, corner + row * stride + col)
    else:
        for row in range(side):
            into, line = target[at + row * side :], source[corner + row * stride :]
            for col in range(side):
                into[col] = line[col]
