"""Maps, above all MovingAI's ``.map`` files (https://movingai.com/benchmarks/formats.html)."""

import itertools
import re
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io import drawings, libmrp
from gym_gridnav.io.files import (
    NumberedLines,
    PathLike,
    as_path,
    checked_map_size,
    numbered_lines,
    quoted,
)
from gym_gridnav.io.writing import write_lines
from gym_gridnav.io.yaml_files import is_yaml

type MapSource = PathLike | Sequence[str]

# E, an emitter, is the League of Robot Runners' addition. W, water, cannot be entered from land.
_FREE, _BLOCKED = ".GSE", "@OTW"
_KNOWN = _FREE + _FREE.lower() + _BLOCKED + _BLOCKED.lower()
_UNKNOWN_LETTER = re.compile(f"[^{_KNOWN}]")
_TO_CELLS = bytes.maketrans(_KNOWN.encode(), bytes(x.upper() in _BLOCKED for x in _KNOWN))

_HEADER_LINE = re.compile(r"\s*(type|height|width|map)(?:\s+(.*))?", re.IGNORECASE)
_ROWS_COLS = re.compile(r"\s*([0-9]{1,18})\s*,\s*([0-9]{1,18})")


def load_map(path: MapSource) -> Array:
    """A map as a 2-D uint8 array: 0 free, 1 obstacle.

    ``path`` is a MovingAI map, a libMultiRobotPlanning instance, or a file with a drawing of ``.``
    and ``#``. It may also be the drawing itself, as text or as a list of rows.
    """
    return (read_marked_map(path) == drawings.OBSTACLE).view(np.uint8)


def read_marked_map(path: MapSource) -> Array:
    """The same with a drawing's other marks, as their numbers in ``drawings``."""
    if isinstance(path, Sequence) and drawings.is_drawing(path):
        return drawings.read_drawing(path)
    file = as_path(path)
    if is_yaml(file):
        return libmrp.read_map(file)
    with numbered_lines(file) as lines:
        first = list(itertools.islice(lines, 1))
        is_drawn = first and drawings.looks_like_a_row(first[0][1])
        read = drawings.read_drawn_lines if is_drawn else _read_movingai
        return read(file, itertools.chain(first, lines))


def save_map(path: PathLike, grid: ArrayLike) -> None:
    """Write a 0/1 grid as a MovingAI map."""
    grid = checks.grid(grid)
    header = ["type octile", f"height {grid.shape[0]}", f"width {grid.shape[1]}", "map"]
    write_lines(path, header + map_rows(grid))


def map_rows(grid: Array) -> list[str]:
    return [row.tobytes().decode() for row in np.frombuffer(b".@", np.uint8)[grid]]


def _read_movingai(path: PathLike, lines: NumberedLines) -> Array:
    number, height, width = _read_header(path, lines)
    cells = bytearray()
    for row in range(height):
        number, line = next(lines, (number, ""))
        if not line:
            cause = f"the map is truncated: it ends after {row} of its {height} rows"
            raise FileFormatError.at(path, number, cause)
        cells += _read_row(path, number, line, width)
    _check_rest(path, lines, height)
    return np.frombuffer(cells, np.uint8).reshape(height, width)


def _read_header(path: PathLike, lines: NumberedLines) -> tuple[int, int, int]:
    """The header's last line number, and the height and width that it declares."""
    size: dict[str, int] = {}
    for number, line in lines:
        if not size and (short := _ROWS_COLS.fullmatch(line)):
            return number, *checked_map_size(path, number, int(short[1]), int(short[2]))
        if not (match := _HEADER_LINE.fullmatch(line)):
            drawn = "" if size else " or a row of . and #"
            cause = f"expected a header line (type, height, width or map){drawn}, found "
            cause += quoted(line)
            raise FileFormatError.at(path, number, cause)
        key, value = match[1].lower(), match[2] or ""
        if key == "map":
            if missing := [name for name in ("height", "width") if name not in size]:
                raise FileFormatError.at(path, number, f"the header gives no {missing[0]}")
            return number, *checked_map_size(path, number, size["height"], size["width"])
        if key in size:
            raise FileFormatError.at(path, number, f"the header gives the {key} twice")
        if key != "type":
            if not re.fullmatch("[0-9]{1,18}", value):
                cause = f"the {key} must be a whole number, not {quoted(value)}"
                raise FileFormatError.at(path, number, cause)
            size[key] = int(value)
    raise FileFormatError(f"{path} is empty or truncated: it has no 'map' line")


def _read_row(path: PathLike, number: int, line: str, width: int) -> bytes:
    # Indentation is harmless only where the row is whole without it: some authors use spaces as
    # free cells.
    row = line.lstrip() if len(line.lstrip()) == width else line
    if unknown := _UNKNOWN_LETTER.search(row):
        if row.strip().isdecimal():
            cause = f"expected a row of terrain letters, found the number {quoted(row)}"
        else:
            letter = "a space" if unknown[0] == " " else repr(unknown[0])
            cause = (
                f"unknown terrain {letter} in column {unknown.start() + 1} "
                f"(free: {' '.join(_FREE)}; blocked: {' '.join(_BLOCKED)})"
            )
        raise FileFormatError.at(path, number, cause)
    if len(row) != width:
        cause = f"the row has {len(row)} cells, but the header's width is {width}"
        raise FileFormatError.at(path, number, cause)
    return row.encode().translate(_TO_CELLS)


def _check_rest(path: PathLike, lines: NumberedLines, height: int) -> None:
    number, line = next(lines, (0, ""))
    if _HEADER_LINE.fullmatch(line):
        warnings.warn(f"{path}, line {number}: ignoring a second map in the file", stacklevel=5)
    elif line:
        raise FileFormatError.at(path, number, f"more rows than the header's height of {height}")
