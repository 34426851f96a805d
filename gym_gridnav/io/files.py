"""Paths, and what every reader of text has in common."""

import functools
import os
import re
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_LINE

type PathLike = str | os.PathLike[str]
type NumberedLines = Iterator[tuple[int, str]]

INTEGER = re.compile(r"[-+]?[0-9]{1,9}")

_files_read: ContextVar[list[Path]] = ContextVar("files_read")


def expanded(path: PathLike) -> Path:
    """With the home folder for ``~``. Unlike pathlib's, this keeps a ``~name`` that is no user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"expected the path of a file, not {reprlib.repr(path)}")
    file = expanded(path)
    if file.is_dir():
        raise SettingError(f"{file} is a folder, not a file")
    return file


def readable(path: PathLike) -> Path:
    """Every reader opens its file through this."""
    file = as_path(path)
    if file.stat().st_size > MAX_FILE_BYTES:
        raise FileFormatError(f"{file} is over the limit of {MAX_FILE_BYTES // 2**30} GiB")
    _files_read.get([]).append(file)
    return file


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """A list that gains each file read within the block, however it was found."""
    token = _files_read.set([])
    try:
        yield _files_read.get()
    finally:
        _files_read.reset(token)


@contextmanager
def opened_text(path: PathLike) -> Iterator[IO[str]]:
    with readable(path).open(encoding="utf-8-sig") as file:
        try:
            yield file
        except UnicodeDecodeError:
            raise FileFormatError(f"{path} is not UTF-8 text; save it as UTF-8") from None


@contextmanager
def numbered_lines(path: PathLike) -> Iterator[NumberedLines]:
    """The lines that are not blank, without their trailing whitespace, numbered from 1."""
    with opened_text(path) as file:
        yield _numbered(path, iter(functools.partial(file.readline, MAX_LINE), ""))


def _numbered(path: PathLike, lines: Iterable[str]) -> NumberedLines:
    for number, line in enumerate(lines, 1):
        if len(line) == MAX_LINE:
            raise FileFormatError.at(path, number, f"over the limit of {MAX_LINE:,} characters")
        if not line.isspace():
            yield number, line.rstrip()


def checked_map_size(source: object, line: int, height: int, width: int) -> tuple[int, int]:
    if min(height, width) < 1 or height * width > MAX_CELLS:
        cause = f"a map of {height}×{width} cells is outside the limit of 1 to {MAX_CELLS:,} cells"
        raise FileFormatError.at(source, line, cause)
    return height, width


def quoted(line: str) -> str:
    """The start of a line, for an error message."""
    return repr(line if len(line) <= 60 else f"{line[:60]}...")
