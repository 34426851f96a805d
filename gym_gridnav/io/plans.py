"""Plan files: NumPy arrays, the two kinds of text that MAPF solvers write, and YAML schedules."""

import itertools
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, NoPlanError, SettingError
from gym_gridnav.core.limits import MAX_PLAN_POSITIONS
from gym_gridnav.io import libmrp
from gym_gridnav.io.files import NumberedLines, PathLike, as_path, numbered_lines, quoted, readable
from gym_gridnav.io.writing import whole_file, write_lines
from gym_gridnav.io.yaml_files import is_yaml

FORMATS = ("npy", "visualizer", "eecbs")

_AGENT_LINE = re.compile(r"\s*agent\s*([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_TIME_LINE = re.compile(r"\s*([0-9]{1,9})\s*:(.*)")
_SETTING_LINE = re.compile(r"\s*([\w-]+)\s*=(.*)")
_PAIR = r" *+\( *+-?[0-9]{1,9}+ *+, *+-?[0-9]{1,9}+ *+"
_HEADING = r", *+-?[\w.]++ *+"
_CELL_END = r"\) *+(?:,|->)?+"
_PAIRS = re.compile(f"(?:{_PAIR}{_CELL_END})++")
_HEADED_PAIRS = re.compile(f"(?:{_PAIR}{_HEADING}{_CELL_END})++")
_LAST_FIELD = re.compile(rf"{_HEADING}\)")
_PUNCTUATION = str.maketrans("(),", "   ")


def load_paths(path: PathLike) -> Array:
    """A plan as an int64 array (T, N, 2) of (row, col), whichever format the file has.

    Where paths differ in length, an agent waits at the end of its path. Headings are dropped.
    """
    if as_path(path).suffix.lower() == ".npy":
        return _read_npy(readable(path))
    declared: dict[str, int] = {}
    with numbered_lines(path) as all_lines:
        lines = _plan_lines(all_lines, declared)
        first = next(lines, None)
        if first is None:
            reason = ": the solver reports solved=0" if declared.get("solved") == 0 else ""
            raise NoPlanError(f"{path} {'' if declared else 'is empty or '}holds no plan{reason}")
        lines = itertools.chain([first], lines)
        if _AGENT_LINE.match(first[1]):
            return _read_by_agent(path, lines, declared)
        if is_yaml(path) and not _TIME_LINE.match(first[1]):
            return _read_schedule(path)
        return _read_by_time(path, lines, declared)


def save_paths(path: PathLike, paths: ArrayLike, format: str | None = None) -> None:
    """Write a plan: as an array if ``path`` ends in ``.npy``, else as text.

    Text is mapf-visualizer's (x, y) unless ``format="eecbs"`` asks for EECBS's (row, col).
    """
    paths = checks.cells("paths", paths, "TN")
    is_npy = as_path(path).suffix.lower() == ".npy"
    format = checks.choice("format", format or ("npy" if is_npy else "visualizer"), FORMATS)
    if is_npy != (format == "npy"):
        raise SettingError(f"format {format!r} does not go with the suffix of {path}")
    if is_npy:
        with whole_file(path) as file:
            np.save(file, paths)
    elif format == "eecbs":
        write_lines(path, _text("Agent {}: ", paths.swapaxes(0, 1), "(%d,%d)->"))
    else:
        write_lines(path, _text("{}:", paths[..., ::-1], "(%d,%d),"))


def _text(label: str, lines: Array, pair: str) -> Iterator[str]:
    for index, pairs in enumerate(lines):
        yield label.format(index) + pair * len(pairs) % tuple(pairs.ravel().tolist())


def _read_npy(file: Path) -> Array:
    try:
        # Mapping the file refuses both pickles and headers that claim more than the file holds.
        stored = np.lib.format.open_memmap(file, mode="r")
    except (ValueError, OverflowError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise FileFormatError(f"{file} is not a whole NumPy array of numbers: {error}") from None
    _check_size(file, stored.size // 2)
    try:
        return checks.cells("the plan", np.array(stored), "TN")
    except SettingError as error:
        raise FileFormatError(f"{file}: {error}") from None


def _plan_lines(lines: NumberedLines, declared: dict[str, int]) -> NumberedLines:
    """Leaves out settings, whose whole numbers go into ``declared``, and other sections.

    ``key=`` alone opens a section. A lifelong solver's ``goals=`` looks just like a plan.
    """
    has_begun, is_plan = False, True
    for number, line in lines:
        if not (setting := _SETTING_LINE.match(line)):
            if is_plan:
                has_begun = True
                yield number, line
        elif not setting[2]:
            section = setting[1].lower()
            is_plan = section == "solution" or not (has_begun or section == "goals")
            has_begun |= section == "solution"
        elif not has_begun and re.fullmatch(r"\s*[0-9]{1,9}", setting[2]):
            declared[setting[1].lower()] = int(setting[2])


def _read_schedule(path: PathLike) -> Array:
    routes = libmrp.read_schedule(path)
    _check_size(path, len(routes) * max(int(route[-1, 0]) + 1 for route in routes))
    return _padded([r[:, 1:].repeat(np.diff(r[:, 0], append=r[-1, 0] + 1), 0) for r in routes])


def _read_by_agent(path: PathLike, lines: NumberedLines, declared: dict[str, int]) -> Array:
    """EECBS and MAPF-LNS2: ``Agent 0: (row,col)->(row,col)->``."""
    routes: list[Array] = []
    longest, read_cells = 0, _CellReader(path, "agent")
    for number, line in lines:
        if not (match := _AGENT_LINE.match(line)):
            cause = f"expected 'Agent {len(routes)}: (row,col)->...', found {quoted(line)}"
            raise FileFormatError.at(path, number, cause)
        routes.append(read_cells(number, match, len(routes)))
        longest = max(longest, len(routes[-1]))
        _check_size(path, longest * len(routes))
    if len(routes) != declared.get("agents", len(routes)):
        cause = f"{len(routes)} paths, but the plan has {declared['agents']} agents"
        raise FileFormatError.at(path, number, cause)
    return _padded(routes)


def _padded(routes: list[Array]) -> Array:
    paths = np.empty((max(map(len, routes)), len(routes), 2), np.int64)
    for agent, route in enumerate(routes):
        paths[: len(route), agent] = route
        paths[len(route) :, agent] = route[-1]
    return paths


def _read_by_time(path: PathLike, lines: NumberedLines, declared: dict[str, int]) -> Array:
    """lacam3 and mapf-visualizer: ``0:(x,y),(x,y),``."""
    steps: list[Array] = []
    read_cells = _CellReader(path, "time")
    for number, line in lines:
        if not (match := _TIME_LINE.match(line)):
            other = "" if steps else " or 'Agent 0: (row,col)->...', or a name that ends in .yaml"
            cause = f"expected '{len(steps)}:(x,y),...'{other}, found {quoted(line)}"
            raise FileFormatError.at(path, number, cause)
        steps.append(read_cells(number, match, len(steps)))
        agents = declared.setdefault("agents", len(steps[0]))
        if len(steps[-1]) != agents:
            cause = f"{len(steps[-1])} positions, but the plan has {agents} agents"
            raise FileFormatError.at(path, number, cause)
        _check_size(path, len(steps) * agents)
    if len(steps) <= declared.get("makespan", 0):
        cause = f"the plan is truncated: it ends at time {len(steps) - 1}, before its makespan"
        raise FileFormatError.at(path, number, f"{cause} of {declared['makespan']}")
    return np.stack([step[:, ::-1] for step in steps])


class _CellReader:
    """Reads the cells of numbered lines. If the first has a heading, all must have one."""

    def __init__(self, path: PathLike, label: str) -> None:
        self._path, self._label, self._has_headings = path, label, False

    def __call__(self, number: int, line: re.Match[str], index: int) -> Array:
        if int(line[1]) != index:
            cause = f"expected {self._label} {index}, found {self._label} {line[1]}"
            raise FileFormatError.at(self._path, number, cause)
        cells = " ".join(line[2].split())
        if index == 0:
            self._has_headings = _HEADED_PAIRS.match(cells) is not None
        good = (_HEADED_PAIRS if self._has_headings else _PAIRS).match(cells)
        if good is None or good.end() < len(cells):
            form = "and a heading, such as (3,4,90)" if self._has_headings else "such as (3,4)"
            rest = cells[good.end() if good else 0 :]
            cause = f"expected a pair of integers {form}, found {quoted(rest)}"
            raise FileFormatError.at(self._path, number, cause)
        if self._has_headings:
            cells = _LAST_FIELD.sub(")", cells)
        numbers = cells.replace("->", " ").translate(_PUNCTUATION)
        return np.fromstring(numbers, np.int64, sep=" ").reshape(-1, 2)


def _check_size(path: PathLike, positions: int) -> None:
    if positions > MAX_PLAN_POSITIONS:
        raise FileFormatError(f"{path} is over the limit of {MAX_PLAN_POSITIONS:,} positions (T×N)")
