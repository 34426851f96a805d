"""Plan files: NumPy arrays, and the two kinds of text that MAPF solvers write."""

import itertools
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_PLAN_POSITIONS
from gym_gridnav.io.files import NumberedLines, PathLike, as_path, numbered_lines, quoted, readable
from gym_gridnav.io.writing import whole_file, write_lines

FORMATS = ("npy", "visualizer", "eecbs")

_AGENT_LINE = re.compile(r"\s*agent\s*([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_TIME_LINE = re.compile(r"\s*([0-9]{1,9})\s*:(.*)")
_SETTING_LINE = re.compile(r"\s*([\w-]+)\s*=(.*)")
_PAIRS = re.compile(r"(?: *+\( *+-?[0-9]{1,9}+ *+, *+-?[0-9]{1,9}+ *+\) *+(?:,|->)?+)++")
_PUNCTUATION = str.maketrans("(),", "   ")


def load_paths(path: PathLike) -> Array:
    """A plan as an int64 array (T, N, 2) of (row, col), whichever format the file has.

    In EECBS text, where paths differ in length, an agent waits at the end of its path.
    """
    if as_path(path).suffix.lower() == ".npy":
        return _read_npy(readable(path))
    with numbered_lines(path) as lines:
        first = next(lines, None)
        if first is None:
            raise FileFormatError(f"{path} is empty")
        read = _read_by_agent if _AGENT_LINE.match(first[1]) else _read_by_time
        return read(path, itertools.chain([first], lines))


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


def _read_by_agent(path: PathLike, lines: NumberedLines) -> Array:
    """EECBS and MAPF-LNS2: ``Agent 0: (row,col)->(row,col)->``."""
    routes: list[Array] = []
    longest = 0
    for number, line in lines:
        if not (match := _AGENT_LINE.match(line)):
            cause = f"expected 'Agent {len(routes)}: (row,col)->...', found {quoted(line)}"
            raise FileFormatError.at(path, number, cause)
        routes.append(_read_pairs(path, number, match, "agent", len(routes)))
        longest = max(longest, len(routes[-1]))
        _check_size(path, longest * len(routes))
    paths = np.empty((longest, len(routes), 2), np.int64)
    for agent, route in enumerate(routes):
        paths[: len(route), agent] = route
        paths[len(route) :, agent] = route[-1]
    return paths


def _read_by_time(path: PathLike, lines: NumberedLines) -> Array:
    """lacam3 and mapf-visualizer: ``key=value`` lines, then ``0:(x,y),(x,y),``."""
    declared: dict[str, int] = {}
    steps: list[Array] = []
    for number, line in lines:
        if not steps and (setting := _SETTING_LINE.match(line)):
            if re.fullmatch(r"\s*[0-9]{1,9}", setting[2]):
                declared[setting[1].lower()] = int(setting[2])
            continue
        if not (match := _TIME_LINE.match(line)):
            other = "" if steps else " or 'Agent 0: (row,col)->...'"
            cause = f"expected '{len(steps)}:(x,y),...'{other}, found {quoted(line)}"
            raise FileFormatError.at(path, number, cause)
        steps.append(_read_pairs(path, number, match, "time", len(steps)))
        agents = declared.setdefault("agents", len(steps[0]))
        if len(steps[-1]) != agents:
            cause = f"{len(steps[-1])} positions, but the plan has {agents} agents"
            raise FileFormatError.at(path, number, cause)
        _check_size(path, len(steps) * agents)
    if not steps:
        reason = ": the solver reports solved=0" if declared.get("solved") == 0 else ""
        raise FileFormatError(f"{path} holds no plan{reason}")
    if len(steps) <= declared.get("makespan", 0):
        cause = f"the plan is truncated: it ends at time {len(steps) - 1}, before its makespan"
        raise FileFormatError.at(path, number, f"{cause} of {declared['makespan']}")
    return np.stack([step[:, ::-1] for step in steps])


def _read_pairs(path: PathLike, number: int, line: re.Match[str], label: str, index: int) -> Array:
    if int(line[1]) != index:
        raise FileFormatError.at(path, number, f"expected {label} {index}, found {label} {line[1]}")
    pairs = " ".join(line[2].split())
    good = _PAIRS.match(pairs)
    if good is None or good.end() < len(pairs):
        rest = pairs[good.end() if good else 0 :]
        cause = f"expected a pair of integers such as (3,4), found {quoted(rest)}"
        raise FileFormatError.at(path, number, cause)
    numbers = pairs.replace("->", " ").translate(_PUNCTUATION)
    return np.fromstring(numbers, np.int64, sep=" ").reshape(-1, 2)


def _check_size(path: PathLike, positions: int) -> None:
    if positions > MAX_PLAN_POSITIONS:
        raise FileFormatError(f"{path} is over the limit of {MAX_PLAN_POSITIONS:,} positions (T×N)")
