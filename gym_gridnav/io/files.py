"""Paths, and what every reader of text has in common."""

import functools
import os
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_FILE_BYTES, MAX_LINE

PathLike: TypeAlias = str | os.PathLike[str]
NumberedLines: TypeAlias = Iterator[tuple[int, str]]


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
    file = as_path(path)
    if file.stat().st_size > MAX_FILE_BYTES:
        raise FileFormatError(f"{file} is over the limit of {MAX_FILE_BYTES // 2**30} GiB")
    return file


@contextmanager
def numbered_lines(path: PathLike) -> Iterator[NumberedLines]:
    """The lines that are not blank, without their trailing whitespace, numbered from 1."""
    with readable(path).open(encoding="utf-8-sig") as file:
        try:
            yield _numbered(path, iter(functools.partial(file.readline, MAX_LINE), ""))
        except UnicodeDecodeError:
            raise FileFormatError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _numbered(path: PathLike, lines: Iterable[str]) -> NumberedLines:
    for number, line in enumerate(lines, 1):
        if len(line) == MAX_LINE:
            raise FileFormatError.at(path, number, f"over the limit of {MAX_LINE:,} characters")
        if not line.isspace():
            yield number, line.rstrip()


def quoted(line: str) -> str:
    """The start of a line, for an error message."""
    return repr(line if len(line) <= 60 else f"{line[:60]}...")
