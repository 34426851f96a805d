"""The CSV of a sweep: a row for each case, added as it finishes, from which a sweep resumes."""

import csv
import io
import os
from pathlib import Path
from typing import Any

from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.files import write_lines

Row = dict[str, Any]

FIGURES = {
    "success": int, "return": float, "steps": int, "share_on_goal": float, "sum_of_costs": int,
    "makespan": int, "throughput": float, "seconds": float,
}  # fmt: skip
_COLUMNS = {
    "task": str,
    "agents": int,
    "seed": int,
    "status": str,
    **FIGURES,
    "error": str,
    "sweep": str,
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Ledger:
    """``sweep`` is a digest of who plays under what settings, so that results are never mixed."""

    def __init__(self, file: Path | None, sweep: str) -> None:
        self._file, self._sweep = file, sweep
        self.rows: list[Row] = []
        if file is not None and file.exists():
            self._read(file)
        elif file is not None:
            write_lines(file, [",".join(_COLUMNS)])

    def add(self, row: Row) -> None:
        row = {**dict.fromkeys(_COLUMNS), **row, "sweep": self._sweep}
        self.rows.append(row)
        if self._file is not None:
            with self._file.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerow(map(_as_text, row.values()))
                file.flush()
                os.fsync(file.fileno())

    def _read(self, file: Path) -> None:
        stored = file.read_bytes()
        whole = stored[: stored.rfind(b"\n") + 1]  # A killed sweep may have left half a row.
        try:
            header, *rows = csv.reader(io.StringIO(whole.decode("utf-8-sig"), newline=""))
            if header != list(_COLUMNS):
                raise ValueError("its columns are not ours")
            self.rows = [
                {
                    name: kind(text.removeprefix("'")) if text else None
                    for (name, kind), text in zip(_COLUMNS.items(), row, strict=True)
                }
                for row in filter(None, rows)
            ]
        except (ValueError, csv.Error) as error:
            raise FileFormatError(f"cannot resume from {file}: {error}") from None
        if any(row["sweep"] != self._sweep for row in self.rows):
            raise FileFormatError(
                f"{file} is from another policy, planner or settings: choose another"
            )
        os.truncate(file, len(whole))


def _as_text(value: object) -> object:
    """Spreadsheets must not take users' text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
