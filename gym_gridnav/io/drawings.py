"""Maps drawn as text, as POGEMA's are: ``#`` blocks, and all else is free.

A *marked* map says where starts and goals may be:
``@`` starts, ``$`` goals, ``.`` both, ``!`` neither.
"""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.files import checked_map_size

_MARKS = ".#@$!"
BOTH, OBSTACLE, STARTS, GOALS, NEITHER = range(len(_MARKS))

_ROW = re.compile(rf"\s*[{_MARKS}]+\s*")
_UNKNOWN_MARK = re.compile(f"[^{_MARKS}]")
_TO_CELLS = bytes.maketrans(_MARKS.encode(), bytes(range(len(_MARKS))))


def is_drawing(map: object) -> bool:
    """Rows, several lines, or one row that is not also the name of a file."""
    if isinstance(map, str):
        return "\n" in map.strip() or (looks_like_a_row(map) and not os.path.exists(map))  # noqa: PTH110
    return isinstance(map, Sequence) and len(map) > 0 and all(isinstance(row, str) for row in map)


def looks_like_a_row(line: str) -> bool:
    return _ROW.fullmatch(line) is not None


def cells_for(marks: Array, use: int) -> Array:
    """The (row, col) cells that may be ``STARTS``, or ``GOALS``."""
    return np.argwhere((marks == use) | (marks == BOTH))


def read_drawing(drawing: str | Sequence[str]) -> Array:
    rows = drawing.removeprefix("\ufeff").splitlines() if isinstance(drawing, str) else drawing
    return read_drawn_lines("the map's text", enumerate(rows, 1))


def read_drawn_lines(source: object, lines: Iterable[tuple[int, str]]) -> Array:
    """Each cell's mark, as its number."""
    cells, width, first_at = bytearray(), 0, 0
    for number, line in lines:
        if not (row := line.strip()):
            continue
        if unknown := _UNKNOWN_MARK.search(row):
            cause = f"{unknown[0]!r} in column {unknown.start() + 1}, but a drawn map has only "
            raise FileFormatError.at(source, number, f"{cause}. (free), # (obstacle) and @ $ !")
        width, first_at = width or len(row), first_at or number * ("@" in row)
        if len(row) != width:
            cause = f"the row has {len(row)} cells, but the first has {width}"
            raise FileFormatError.at(source, number, cause)
        checked_map_size(source, number, len(cells) // width + 1, width)
        cells += row.encode().translate(_TO_CELLS)
    if not cells:
        raise FileFormatError(f"{source} is empty")
    if first_at and not any(mark in cells for mark in (OBSTACLE, GOALS, NEITHER)):
        cause = "'@' could be POGEMA's start or MovingAI's obstacle, in a map with only . beside it"
        advice = "write # for an obstacle, or give the starts as start_cells"
        raise FileFormatError.at(source, first_at, f"{cause}: {advice}")
    return np.frombuffer(cells, np.uint8).reshape(-1, width)
