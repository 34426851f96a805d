"""Views of a map: the inner loops of observations."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import row_and_col
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import BLOCK, copy_block


@helper
def copy_window(
    target: Array,
    at: int,
    source: Array,
    corner: int,
    stride: int,
    side: int,
    flags: int | None = None,
) -> None:
    """Copy ``side × side`` bytes, from ``corner`` of a flat map, to flat ``target[at:]``.

    With ``flags``, each byte becomes 1 if it has any of those bits, and otherwise 0.
    Rows go in whole blocks where both arrays have room, so up to ``BLOCK - 1`` bytes after the
    window are overwritten too: fill ``target`` from front to back.
    """
    rounded = (side + BLOCK - 1) // BLOCK * BLOCK
    quick_rows = side
    while quick_rows and (
        at + (quick_rows - 1) * side + rounded > len(target)
        or corner + (quick_rows - 1) * stride + rounded > len(source)
    ):
        quick_rows -= 1
    if side <= BLOCK:
        for row in range(quick_rows):
            copy_block(target, at + row * side, source, corner + row * stride, flags)
    else:
        for row in range(quick_rows):
            start = corner + row * stride
            for col in range(0, side, BLOCK):
                copy_block(target, at + row * side + col, source, start + col, flags)
    for row in range(quick_rows, side):
        into, line = target[at + row * side :], source[corner + row * stride :]
        for col in range(side):
            into[col] = line[col] if flags is None else line[col] & flags != 0


@helper
def clamped_into_window(centre: int, cell: int, stride: int, radius: int) -> tuple[int, int]:
    """The (row, col) of ``cell`` in the window around ``centre``, or the nearest that is in it."""
    centre_row, centre_col = row_and_col(centre, stride)
    row, col = row_and_col(cell, stride)
    return (
        min(max(row - centre_row + radius, 0), 2 * radius),
        min(max(col - centre_col + radius, 0), 2 * radius),
    )


@helper
def copy_bytes(target: Array, source: Array) -> None:
    """Copy all of a flat array to the start of another. Slice assignment would need to allocate."""
    if len(source) < BLOCK:
        for index in range(len(source)):
            target[index] = source[index]
        return
    for index in range(0, len(source) - BLOCK, BLOCK):
        copy_block(target, index, source, index, None)
    copy_block(target, len(source) - BLOCK, source, len(source) - BLOCK, None)
