"""Files that are written whole or not at all."""

import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gym_gridnav.io.files import PathLike, as_path


@contextmanager
def whole_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A file to write to, which replaces ``path`` only if the block succeeds.

    Until then it has no name, so that even a process that is killed outright leaves nothing.
    """
    target = as_path(path)
    with _draft_for(target) as draft:
        yield draft
        if is_stream(target):  # /dev/null or a pipe must stay what it is.
            _copy(draft, target)
        else:
            _publish(draft, target.resolve())


def check_writable(path: PathLike) -> None:
    """Raise now what ``whole_file`` would raise after long work."""
    _draft_for(as_path(path)).close()


def is_stream(target: Path) -> bool:
    return target.exists() and not target.is_file()


def _draft_for(target: Path) -> IO[bytes]:
    if is_stream(target):
        return tempfile.TemporaryFile()
    folder = target.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # On Windows, tempfile takes a refusal for a clash of names, and tries 2**31 others.
        trial = _unused_name(folder)
        trial.touch(exist_ok=False)
        trial.unlink()
        return tempfile.TemporaryFile(dir=folder)
    except OSError as error:  # The draft's own name would mean nothing to the user.
        raise type(error)(error.errno, error.strerror, str(target)) from None


def _unused_name(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.part"


def _publish(draft: IO[bytes], target: Path) -> None:
    whole = _unused_name(target.parent)
    try:
        _copy(draft, whole)
        with suppress(FileNotFoundError):
            shutil.copymode(target, whole)
        whole.replace(target)
    finally:
        whole.unlink(missing_ok=True)


def _copy(draft: IO[bytes], target: Path) -> None:
    draft.seek(0)
    with target.open("wb") as file:
        shutil.copyfileobj(draft, file, 2**20)


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with whole_file(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)
