"""The CSV of a sweep: a row for each case, added as it finishes, from which a sweep resumes."""

import csv
import io
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.evaluation import stamps
from gym_gridnav.io.files import quoted, readable
from gym_gridnav.io.writing import check_writable, whole_file

Row = dict[str, Any]
Key = tuple[str, int | None, int]  # a case's task, agents and seed

FIGURES = {
    "success": int, "return": float, "steps": int, "share_on_goal": float, "sum_of_costs": int,
    "makespan": int, "throughput": float, "seconds": float,
}  # fmt: skip
_KEY_COLUMNS = {"task": str, "agents": int, "seed": int}
_COLUMNS = {**_KEY_COLUMNS, "status": str, **FIGURES, "error": str, "sweep": str}
_REQUIRED = ("task", "seed", "status")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Keep other sweeps out. The system frees the lock even if this process is killed."""
    check_writable(file)
    target = file.resolve()
    try:
        held = FileLock(target.with_name(f".{target.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise SettingError(
            f"another sweep is writing {file}: wait for it, or choose another file"
        ) from None
    with held:
        yield


class Ledger:
    """The file stays as it is until a row is added."""

    def __init__(self, file: Path | None, task_names: Collection[str] = ()) -> None:
        self.rows: dict[Key, Row] = {}
        self.stamps: set[tuple[str, int | None, str]] = set()  # as read, with task and agents
        self._file, self._can_append = file, False
        if file is not None and file.exists():
            self._read(file, task_names)

    def add(self, key: Key, figures: Row, stamp: str) -> None:
        """It takes the place of an earlier row for the same case."""
        case, is_new = dict(zip(_KEY_COLUMNS, key, strict=True)), key not in self.rows
        self.rows[key] = row = {**dict.fromkeys(_COLUMNS), **case, **figures, "sweep": stamp}
        if self._file is None:
            return
        if is_new and self._can_append:
            with self._file.open("ab") as appended:
                appended.write(_as_csv([row.values()]))
                appended.flush()
                os.fsync(appended.fileno())
        else:
            with whole_file(self._file) as whole:
                whole.write(_as_csv([_COLUMNS, *(row.values() for row in self.rows.values())]))
            self._can_append = True

    def _read(self, file: Path, task_names: Collection[str]) -> None:
        lines = readable(file).read_bytes().splitlines(keepends=True)
        self._can_append = bool(lines) and lines[-1].endswith(b"\n")
        if len(lines) > 1 and not self._can_append and _is_torn(lines[-1], task_names):
            lines.pop()
        try:
            reader = csv.reader(io.StringIO(b"".join(lines).decode("utf-8-sig"), newline=""))
        except UnicodeDecodeError:
            raise FileFormatError(f"{file} is not UTF-8 text; save it as UTF-8") from None
        filled = (cells for cells in reader if "".join(cells).strip())
        try:
            if (header := next(filled, None)) is None:
                self._can_append = False
            elif header != list(_COLUMNS):
                wanted = "a sweep has just these columns, in this order, with commas between them"
                raise ValueError(f"{wanted}: {','.join(_COLUMNS)}")
            for row in map(_parse, filled):
                self.rows[row["task"], row["agents"], row["seed"]] = row
                self.stamps.add((row["task"], row["agents"], row["sweep"]))
        except (ValueError, csv.Error) as error:
            cause = f"{error}; mend it, or choose another file"
            raise FileFormatError.at(file, reader.line_num, cause) from None


def _is_torn(line: bytes, task_names: Collection[str]) -> bool:
    """Whether this is the start of a row, as a sweep that was killed may leave it."""
    starts = [_as_csv([[name, ""]]).rstrip() for name in task_names]
    is_ours = any(line.startswith(start) or start.startswith(line) for start in starts)
    cells = next(csv.reader([line.decode(errors="replace")]))
    lacks_stamp = len(cells) == len(_COLUMNS) and not stamps.PATTERN.fullmatch(cells[-1].strip())
    return is_ours and (len(cells) < len(_COLUMNS) or lacks_stamp)


def _parse(cells: list[str]) -> Row:
    if len(cells) != len(_COLUMNS):
        raise ValueError(f"it has {len(cells)} columns, not {len(_COLUMNS)}")
    row = {name: _value(name, text) for name, text in zip(_COLUMNS, cells, strict=True)}
    row["sweep"] = cells[-1].strip()
    if not stamps.PATTERN.fullmatch(row["sweep"]):
        raise ValueError(f"the stamp {quoted(row['sweep'])} is damaged, or of a later release")
    return row


def _value(name: str, text: str) -> Any:
    kind, text = _COLUMNS[name], text.removeprefix("'")
    if not text and name not in _REQUIRED:
        return None
    if text:
        with suppress(ValueError):  # pandas writes 3.0 for 3 in a column that has gaps.
            return kind(text.removesuffix(".0") if kind is int else text)
    raise ValueError(f"{name} cannot be {quoted(text)}")


def _as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(value: object) -> object:
    """Spreadsheets must not take users' text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
