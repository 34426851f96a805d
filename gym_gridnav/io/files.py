"""What every reader and writer has in common."""

import os
import reprlib
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_FILE_BYTES

PathLike: TypeAlias = str | os.PathLike[str]
NumberedLines: TypeAlias = Iterator[tuple[int, str]]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"expected the path of a file, not {reprlib.repr(path)}")
    file = Path(path).expanduser()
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
            yield ((n, line.rstrip()) for n, line in enumerate(file, 1) if not line.isspace())
        except UnicodeDecodeError:
            raise FileFormatError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def quoted(line: str) -> str:
    """The start of a line, for an error message."""
    return repr(line if len(line) <= 60 else f"{line[:60]}...")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """A path to write to, which replaces ``path`` only if the block succeeds."""
    final = as_path(path).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{uuid.uuid4().hex}.part{final.suffix.lower()}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def check_writable(path: PathLike) -> None:
    """Raise now what ``whole_file`` would raise after long work."""
    folder = as_path(path).resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
