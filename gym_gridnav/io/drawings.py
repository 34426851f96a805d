"""Maps drawn as text, as POGEMA's are: ``.`` is free and ``#`` blocks."""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.files import checked_map_size

_POGEMA_MARKS = "@$!"
_ROW = re.compile(rf"\s*[.#{_POGEMA_MARKS}]+\s*")
_UNKNOWN_MARK = re.compile("[^.#]")
_TO_CELLS = bytes.maketrans(b".#", b"\0\1")


def is_drawing(map: object) -> bool:
    """Rows, several lines, or one row that is not also the name of a file."""
    if isinstance(map, str):
        return "\n" in map.strip() or (looks_like_a_row(map) and not os.path.exists(map))  # noqa: PTH110
    return isinstance(map, Sequence) and len(map) > 0 and all(isinstance(row, str) for row in map)


def looks_like_a_row(line: str) -> bool:
    return _ROW.fullmatch(line) is not None


def read_drawing(drawing: str | Sequence[str]) -> Array:
    rows = drawing.removeprefix("\ufeff").splitlines() if isinstance(drawing, str) else drawing
    return read_drawn_lines("the map's text", enumerate(rows, 1))


def read_drawn_lines(source: object, lines: Iterable[tuple[int, str]]) -> Array:
    cells, width = bytearray(), 0
    for number, line in lines:
        if not (row := line.strip()):
            continue
        if unknown := _UNKNOWN_MARK.search(row):
            raise FileFormatError.at(source, number, _refusal(unknown[0], unknown.start() + 1))
        width = width or len(row)
        if len(row) != width:
            cause = f"the row has {len(row)} cells, but the first has {width}"
            raise FileFormatError.at(source, number, cause)
        checked_map_size(source, number, len(cells) // width + 1, width)
        cells += row.encode().translate(_TO_CELLS)
    if not cells:
        raise FileFormatError(f"{source} is empty")
    return np.frombuffer(cells, np.uint8).reshape(-1, width)


def _refusal(mark: str, column: int) -> str:
    cause = f"{mark!r} in column {column}, but a drawn map has only . (free) and # (obstacle)"
    if mark in _POGEMA_MARKS:
        cause += "; POGEMA's marks for starts and goals (@ $ !) are not supported, so write ."
        cause += " for them" + (", or # if this @ is MovingAI's obstacle" if mark == "@" else "")
    return cause
