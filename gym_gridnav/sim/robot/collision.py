"""Whether a footprint covers a lethal cell."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import lowest_bit

LETHAL, UNKNOWN = 254, 255

# Where a costmap lies. The origin is the centre of cell (0, 0); rows run along y.
FRAME = record_type(rows=np.int64, cols=np.int64, x=np.float64, y=np.float64, resolution=np.float64)


def lethal_bits(obstacles: Array) -> Array:
    """A bit for each of some 2-D booleans, row by row, in rows of whole 64-bit words."""
    rows, cols = obstacles.shape
    padded = np.zeros((rows, 64 * words_per_row(cols)), np.bool_)
    padded[:, :cols] = obstacles
    return np.packbits(padded, bitorder="little").view(np.int64)


@helper
def words_per_row(cols: int) -> int:
    return (cols + 63) // 64


@helper
def cell_of(frame: Record, x: float, y: float) -> tuple[int, int]:
    """(row, col), which may be off the map."""
    return _nearest((y - frame.y) / frame.resolution), _nearest((x - frame.x) / frame.resolution)


@helper
def _nearest(value: float) -> int:
    return int(np.rint(min(max(value, -1e9), 1e9)))


@helper
def is_on_map(frame: Record, x: float, y: float) -> bool:
    row, col = cell_of(frame, x, y)
    return 0 <= row < frame.rows and 0 <= col < frame.cols


@kernel
def find_contact(
    frame: Record, bits: Array, footprint: Array, corners: Array, x: float, y: float, theta: float
) -> tuple[int, int]:
    """The (row, col) of a lethal cell that the footprint covers, or (-1, -1).

    The footprint's vertices are rounded to cells, in ``corners``, and the polygon between them is
    filled, its outline included. Only the lethal cells in its bounding box need to be looked at.
    """
    row, col = cell_of(frame, x, y)
    cos, sin = math.cos(theta) / frame.resolution, math.sin(theta) / frame.resolution
    top = left = 2**40
    bottom = right = -(2**40)
    for i in range(len(footprint)):
        corners[i, 0] = down = row + _nearest(footprint[i, 0] * sin + footprint[i, 1] * cos)
        corners[i, 1] = across = col + _nearest(footprint[i, 0] * cos - footprint[i, 1] * sin)
        top, bottom = min(top, down), max(bottom, down)
        left, right = min(left, across), max(right, across)
    left, right, words = max(left, 0), min(right, frame.cols - 1), words_per_row(frame.cols)
    for word in range(left >> 6, (right >> 6) + 1 if left <= right else 0):
        mask = -1 << max(0, left - 64 * word) & ~(-2 << min(63, right - 64 * word))
        for row in range(max(top, 0), min(bottom + 1, frame.rows)):
            lethal = bits[np.uint64(row * words + word)] & mask
            while lethal:
                col = 64 * word + lowest_bit(lethal)
                if _covers(corners, row, col):
                    return row, col
                lethal &= lethal - 1
    return -1, -1


@helper
def _covers(corners: Array, row: int, col: int) -> bool:
    inside = False
    row_a, col_a = corners[-1, 0] - row, corners[-1, 1] - col
    for i in range(len(corners)):
        row_b, col_b = corners[i, 0] - row, corners[i, 1] - col
        if row_a * row_b <= 0:
            cross = col_a * row_b - col_b * row_a
            # A drawn line takes the cells that are within half a cell of it, across its length.
            longer = max(abs(row_b - row_a), abs(col_b - col_a))
            if col_a * col_b <= 0 and 2 * abs(cross) <= longer:
                return True
            if (row_a > 0) != (row_b > 0) and (cross > 0) == (row_b > row_a):
                inside = not inside
        row_a, col_a = row_b, col_b
    return inside
