"""Scenarios: MovingAI's ``.scen`` (x, y), EECBS's and CBSH2's agent lists (row, col), and YAML."""

import itertools
import re
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.core.limits import MAX_AGENTS
from gym_gridnav.io import libmrp
from gym_gridnav.io.files import INTEGER, NumberedLines, PathLike, as_path, numbered_lines, quoted
from gym_gridnav.io.octile import octile_lengths
from gym_gridnav.io.writing import write_lines
from gym_gridnav.io.yaml_files import is_yaml
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance, paired_cells

UNKNOWN_MAP = "unknown"

_LENGTH = re.compile(r"[-+]?[0-9.,]+(?:e[-+]?[0-9]+)?|inf|nan", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: tuple[int, ...]  # start row, start col, goal row, goal col
    map_name: str = UNKNOWN_MAP
    map_shape: tuple[int, int] = (0, 0)  # zeros where the file does not say


def load_scen(path: PathLike) -> tuple[Array, Array]:
    """A scenario's starts and goals, each (N, 2) as (row, col)."""
    return starts_and_goals(read_rows(path))


def save_scen(
    path: PathLike,
    starts: ArrayLike,
    goals: ArrayLike,
    grid: ArrayLike | None = None,
    map_name: str = f"{UNKNOWN_MAP}.map",
) -> None:
    """Write (row, col) cells as a MovingAI scenario. Without ``grid``, sizes and lengths are 0."""
    starts, goals = paired_cells(starts, goals)
    height, width, lengths = 0, 0, np.zeros(len(starts))
    if grid is not None:
        grid = MAPFInstance(grid, starts, goals).grid
        (height, width), lengths = grid.shape, octile_lengths(grid, starts, goals)
    name = " ".join(str(map_name).split())
    rows = [
        f"{int(length // 4)}\t{name}\t{width}\t{height}\t{x}\t{y}\t{goal_x}\t{goal_y}\t{length:.8f}"
        for (y, x), (goal_y, goal_x), length in zip(starts, goals, lengths, strict=True)
    ]
    write_lines(path, ["version 1", *rows])


def starts_and_goals(rows: list[Row]) -> tuple[Array, Array]:
    cells = np.array([row.cells for row in rows], np.int64)
    return cells[:, :2].copy(), cells[:, 2:].copy()


def base_name(map_file: object) -> str:
    """``maps/dao/Arena.map`` and ``arena`` name the same map."""
    return PureWindowsPath(str(map_file)).name.casefold().removesuffix(".map")


def read_rows(path: PathLike) -> list[Row]:
    if is_yaml(as_path(path)):
        rows = [Row(line, cells) for line, cells in libmrp.read_agents(path)]
    else:
        rows = _read_text(path)
    if not 0 < len(rows) <= MAX_AGENTS:
        found = f"more than the limit of {MAX_AGENTS:,}" if rows else "no"
        raise FileFormatError(f"{path} has {found} agents")
    return rows


def _read_text(path: PathLike) -> list[Row]:
    with numbered_lines(path) as all_lines:
        number, first = next(all_lines, (1, ""))
        lines = itertools.islice(all_lines, MAX_AGENTS + 1)
        if INTEGER.fullmatch(first.strip()):
            return _read_agent_list(path, lines, number, declared=int(first))
        if not first or first.split()[0].lower() == "version":
            return _read_movingai(path, lines)
        return _read_movingai(path, itertools.chain([(number, first)], lines))


def _read_agent_list(path: PathLike, lines: NumberedLines, first: int, declared: int) -> list[Row]:
    rows = []
    for number, line in lines:
        fields = line.replace(",", " ").split()
        if len(fields) != 4 or not all(map(INTEGER.fullmatch, fields)):
            cause = f"expected start_row,start_col,goal_row,goal_col, found {quoted(line)}"
            raise FileFormatError.at(path, number, cause)
        rows.append(Row(number, tuple(map(int, fields))))
    if len(rows) != declared:
        raise FileFormatError.at(path, first, f"declares {declared} agents, but {len(rows)} follow")
    return rows


def _read_movingai(path: PathLike, lines: NumberedLines) -> list[Row]:
    rows: list[Row] = []
    all_have_length = False
    for number, line in lines:
        # The map's name may hold spaces, so the numbers are counted from the right.
        fields = line.split()
        has_length = len(fields) >= 9 and INTEGER.fullmatch(fields[-7]) is not None
        if has_length and not _LENGTH.fullmatch(length := fields.pop()):
            raise FileFormatError.at(path, number, f"the length {quoted(length)} is not a number")
        if len(fields) < 8 or not all(map(INTEGER.fullmatch, [fields[0], *fields[-6:]])):
            cause = (
                "expected bucket, map, width, height, start x, start y, goal x, goal y and length, "
                f"separated by tabs or spaces; found {quoted(line)}"
            )
            raise FileFormatError.at(path, number, cause)
        if rows and has_length != all_have_length:
            cause = f"{8 + has_length} columns, unlike the rows above; is a row truncated?"
            raise FileFormatError.at(path, number, cause)
        all_have_length = has_length
        width, height, x, y, goal_x, goal_y = map(int, fields[-6:])
        rows.append(Row(number, (y, x, goal_y, goal_x), " ".join(fields[1:-6]), (height, width)))
    return rows
