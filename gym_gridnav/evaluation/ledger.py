"""The CSV of a sweep: a row for each case, added as it finishes, from which a sweep resumes."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.io.files import quoted, readable
from gym_gridnav.io.writing import check_writable, whole_file

type Row = dict[str, Any]


class Key(NamedTuple):
    """What names a case."""

    contestant: str | None  # None in rows of the first releases
    task: str
    scenario: str | None
    agents: int | None
    seed: int


FIGURES = {
    "success": int, "return": float, "steps": int, "share_on_goal": float, "sum_of_costs": int,
    "lower_bound": int, "makespan": int, "throughput": float, "collisions": int, "seconds": float,
    "cpu_seconds": float,
}  # fmt: skip
_COLUMNS = {
    "contestant": str, "task": str, "scenario": str, "agents": int, "seed": int, "status": str,
    **FIGURES, "error": str, "instance": str, "sweep": str,
}  # fmt: skip
_SINCE_VERSION_2 = (
    "contestant",
    "scenario",
    "lower_bound",
    "collisions",
    "cpu_seconds",
    "instance",
)
_HEADERS = list(_COLUMNS), [name for name in _COLUMNS if name not in _SINCE_VERSION_2]
_REQUIRED = ("task", "seed", "status")
# As ``stamps`` writes them, or as the releases of ``first_stamps`` did.
_STAMP = re.compile(r"v2(-[0-9a-f]{11}){4}-\d+r|s[0-9a-f]{11}((-[0-9a-f]{11}){2})?")
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def key_of(row: Row) -> Key:
    return Key(*(row[name] for name in Key._fields))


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
    """The file stays as it is until a row is added. An older one then gains the newer columns."""

    def __init__(self, file: Path | None, names: Collection[str] | None = None) -> None:
        """``names`` are those that a sweep's rows begin with; None if the file is only read."""
        self.rows: dict[Key, Row] = {}
        self._file, self._can_append = file, False
        if file is not None and file.exists():
            self._read(file, names)

    def add(self, key: Key, figures: Row, stamp: str) -> None:
        """It takes the place of an earlier row for the same case."""
        case, is_new = key._asdict(), key not in self.rows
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

    def _read(self, file: Path, names: Collection[str] | None) -> None:
        lines = readable(file).read_bytes().splitlines(keepends=True)
        is_ended = bool(lines) and lines[-1].endswith(b"\n")
        if len(lines) > 1 and not is_ended and _is_torn(lines[-1], names):
            lines.pop()
        try:
            reader = csv.reader(
                io.StringIO(b"".join(lines).decode("utf-8-sig"), newline=""), skipinitialspace=True
            )
        except UnicodeDecodeError:
            raise FileFormatError(f"{file} is not UTF-8 text; save it as UTF-8") from None
        filled = (cells for cells in reader if "".join(cells).strip())
        try:
            header = [name.strip().lower() for name in next(filled, [])]
            # Columns of the user's own would be lost in writing, but do no harm in reading.
            known = sorted(name for name in header if name in _COLUMNS or names is not None)
            if header and known not in map(sorted, _HEADERS):
                wanted = "a sweep has just these columns, with commas between them"
                raise ValueError(f"{wanted}: {','.join(_COLUMNS)}")
            self._can_append = is_ended and header == list(_COLUMNS)
            for cells in filled:
                row = _parse(header, cells)
                if self.rows.setdefault(key_of(row), row)["sweep"] != row["sweep"]:
                    raise ValueError("an earlier row has the same case from another sweep")
                self.rows[key_of(row)] = row
        except (ValueError, csv.Error) as error:
            cause = f"{error}; mend it, or choose another file"
            raise FileFormatError.at(file, reader.line_num, cause) from None


def _is_torn(line: bytes, names: Collection[str] | None) -> bool:
    """Whether this is the start of a row, as a sweep that was killed may leave it."""
    starts = [b""] if names is None else [_as_csv([[name, ""]]).rstrip() for name in set(names)]
    is_ours = any(line.startswith(start) or start.startswith(line) for start in starts)
    cells = next(csv.reader([line.decode(errors="replace")]))
    has_stamp = any(_STAMP.fullmatch(cell.strip()) for cell in cells)
    return is_ours and len(cells) <= len(_COLUMNS) and not has_stamp


def _parse(header: list[str], cells: list[str]) -> Row:
    if len(cells) != len(header):
        raise ValueError(f"it has {len(cells)} columns, not {len(header)}")
    texts = dict(zip(header, cells, strict=True))
    row = {name: _value(name, texts.get(name, "")) for name in _COLUMNS}
    row["sweep"] = texts["sweep"].strip()
    if not _STAMP.fullmatch(row["sweep"]):
        raise ValueError(f"the stamp {quoted(row['sweep'])} is damaged, or of a later release")
    return row


def _value(name: str, text: str) -> Any:
    kind, text = _COLUMNS[name], text[1:] if text.startswith("'") else text.strip()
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
    """Spreadsheets must not take users' text for a formula, nor we its spaces for padding."""
    if isinstance(value, str) and (value.startswith(_FORMULA_STARTS) or value != value.strip()):
        return f"'{value}"
    return value
