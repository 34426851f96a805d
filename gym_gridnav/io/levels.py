"""Levels from wherever users have them: rows, text, a file or a bundled name."""

import difflib
import os
import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_CELLS
from gym_gridnav.io.files import PathLike, expanded, numbered_lines
from gym_gridnav.sim.tiles.legend import FLOOR_LETTER, HERO_LETTER, Tile
from gym_gridnav.sim.tiles.level import Level, Sketch

type LevelSource = Level | PathLike | Sequence[str]

_BUNDLED = Path(__file__).parent / "bundled" / "levels"


def bundled_levels() -> list[str]:
    return sorted(file.stem for file in _BUNDLED.glob("*.txt"))


def load_level(level: LevelSource, legend: Mapping[str, Tile] | None = None) -> Level:
    """A key-door level from a list of rows, a multi-line string, a file or a bundled name.

    ``legend`` adds tiles to the standard ones, or replaces them.
    """
    if isinstance(level, Level):
        legend = {**level.legend, **(legend or {})}
    return Level.from_sketch(read_sketch(level), legend)


def read_sketch(source: LevelSource) -> Sketch:
    if isinstance(source, Level):
        return Sketch.of(source.rows)
    if isinstance(source, str):
        if source in bundled_levels():
            return _read_file(_BUNDLED / f"{source}.txt")
        if _is_text(source):
            return Sketch.of(source.removeprefix("\ufeff").splitlines())
        if not expanded(source).exists():
            close = difflib.get_close_matches(source, bundled_levels()) or bundled_levels()
            raise FileNotFoundError(f"no level file {source!r}; bundled levels: {', '.join(close)}")
    if isinstance(source, str | os.PathLike):
        return _read_file(source)
    if not isinstance(source, Sequence) or not all(isinstance(row, str) for row in source):
        raise SettingError(
            f"level must be rows, text, a file or a name, not {reprlib.repr(source)}"
        )
    return Sketch.of(source)


def _is_text(source: str) -> bool:
    """Several lines, or one that has a hero and nothing of a file's name."""
    if len(source.splitlines()) != 1 or "\n" in source:
        return True
    suffix = source.rpartition(FLOOR_LETTER)[2] if FLOOR_LETTER in source else ""
    like_a_path = "/" in source or "\\" in source or (len(suffix) > 1 and suffix.islower())
    return HERO_LETTER in source and not like_a_path and not os.path.isfile(source)  # noqa: PTH113


def _read_file(path: PathLike) -> Sketch:
    rows, cells = [], 0
    with numbered_lines(path) as lines:
        for number, line in lines:
            rows.append((number, line))
            if (cells := cells + len(line.lstrip())) > MAX_CELLS:
                raise FileFormatError.at(path, number, f"over the limit of {MAX_CELLS:,} cells")
    return Sketch(tuple(rows), path)
