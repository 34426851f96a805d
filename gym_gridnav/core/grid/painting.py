"""Cells as the flat-coloured blocks of a pixel observation."""

from collections.abc import Sequence

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.windows import copy_bytes
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import flat, unsigned
from gym_gridnav.core.limits import check_cells

_USUAL_PIXELS = 84


def pixel_shape(pixel_size: object, cells: Sequence[int]) -> tuple[int, int, int]:
    """84×84 unless asked otherwise, and never so small that a cell would have no pixel."""
    if pixel_size is None:
        return max(_USUAL_PIXELS, cells[0]), max(_USUAL_PIXELS, cells[1]), 3
    height, width = checks.integer_pair("pixel_size", pixel_size, 1)
    check_cells(height, width)
    if height < cells[0] or width < cells[1]:
        raise SettingError(f"pixel_size {height}×{width} cannot show {cells[0]}×{cells[1]} cells")
    return height, width, 3


def pack(rgb: Sequence[int]) -> int:
    return rgb[0] << 16 | rgb[1] << 8 | rgb[2]


@kernel
def paint(pixels: Array, colours: Array, rows: int, cols: int) -> None:
    """Stretch ``rows × cols`` ``pack``-ed colours over (height, width, 3) pixels, or more.

    Cell ``i`` of ``n`` starts at pixel ``⌈i × length / n⌉``, so colours never blend.
    """
    height, width, _ = pixels.shape
    row = 0
    for y in range(height):
        line = flat(pixels[y])
        if y * rows < row * height:
            copy_bytes(line, flat(pixels[y - 1]))
            continue
        colours_of_row, x = colours[row], 0
        for col in range(cols):
            colour = colours_of_row[unsigned(col)]
            while x * cols < (col + 1) * width:
                line[unsigned(3 * x)], line[unsigned(3 * x + 1)] = colour >> 16, colour >> 8
                line[unsigned(3 * x + 2)] = colour
                x += 1
        row += 1
