"""The CSV of a sweep: a row for each case, added as it finishes, from which a sweep resumes."""

import csv
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.writing import write_lines

Row = dict[str, Any]
Key = tuple[str, int | None, int]  # a case's task, agents and seed

FIGURES = {
    "success": int, "return": float, "steps": int, "share_on_goal": float, "sum_of_costs": int,
    "makespan": int, "throughput": float, "seconds": float,
}  # fmt: skip
_KEY_COLUMNS = {"task": str, "agents": int, "seed": int}
_COLUMNS = {**_KEY_COLUMNS, "status": str, **FIGURES, "error": str, "sweep": str}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Ledger:
    """Each row is stamped with the fingerprint of the ``sweep`` and of its task's ``files``."""

    def __init__(self, file: Path | None, sweep: str, files: Mapping[Any, str]) -> None:
        self._file, self._sweep, self._files = file, sweep, files
        self.rows: dict[Key, Row] = {}
        if file is not None and file.exists():
            self._read(file)
        elif file is not None:
            write_lines(file, [",".join(_COLUMNS)])

    def add(self, key: Key, figures: Row) -> None:
        case = dict(zip(_KEY_COLUMNS, key, strict=True))
        stamp = f"{self._sweep}-{self._files[key[:2]]}"
        self.rows[key] = row = {**dict.fromkeys(_COLUMNS), **case, **figures, "sweep": stamp}
        if self._file is not None:
            with self._file.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerow(map(_as_text, row.values()))
                file.flush()
                os.fsync(file.fileno())

    def _read(self, file: Path) -> None:
        stored = file.read_bytes()
        whole = stored[: stored.rfind(b"\n") + 1]  # A killed sweep may have left half a row.
        try:
            header, *lines = csv.reader(io.StringIO(whole.decode("utf-8-sig"), newline=""))
            if header != list(_COLUMNS):
                raise ValueError("its columns are not ours")
            rows = [_parse(line) for line in lines if line]
        except (ValueError, csv.Error) as error:
            raise FileFormatError(f"cannot resume from {file}: {error}") from None
        for row in rows:
            self._check_stamp(file, row)
        self.rows = {(row["task"], row["agents"], row["seed"]): row for row in rows}
        os.truncate(file, len(whole))

    def _check_stamp(self, file: Path, row: Row) -> None:
        """As far as it goes: the stamps of release 0.1.0 have only the first part."""
        ours = [*self._sweep.split("-"), self._files.get((row["task"], row["agents"]))]
        causes = "another policy, planner or settings", "other weights", "another map or level"
        for found, wanted, cause in zip(str(row["sweep"]).split("-"), ours, causes, strict=False):
            if wanted not in (found, None):
                raise FileFormatError(f"{file} holds results for {cause}: choose another file")


def _parse(line: list[str]) -> Row:
    return {
        name: kind(text.removeprefix("'")) if text else None
        for (name, kind), text in zip(_COLUMNS.items(), line, strict=True)
    }


def _as_text(value: object) -> object:
    """Spreadsheets must not take users' text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
