"""The results of a sweep, or of stored ones, and their tables."""

import functools
import html
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.inline import data_url
from gym_gridnav.evaluation import plots, stamps
from gym_gridnav.evaluation.ledger import Ledger, Row, key_of
from gym_gridnav.evaluation.plot_files import checked_file
from gym_gridnav.evaluation.published import notes_on, published_beside
from gym_gridnav.evaluation.summaries import Summary, grouped, summarize
from gym_gridnav.io.files import PathLike, as_path, readable

type Table = list[list[str]]  # with its headings first

_LABELS = ("contestant", "task", "agents", "instances", "episodes", "failed")
_ONE_SHOT = ("success", "share_on_goal", "sum_of_costs", "cost_ratio", "makespan")
_OTHERS = ("success", "return", "steps", "share_on_goal", "sum_of_costs", "makespan", "throughput")


@dataclass(frozen=True)
class Report:
    """What ``evaluate`` found. ``print(report)`` shows its tables."""

    episodes: list[Row]  # as in the CSV
    skipped: Sequence[str] = ()  # a sentence for each kind of case that was left out

    @functools.cached_property
    def summary(self) -> list[Summary]:
        """For each contestant, task and number of agents: each figure's mean and 95% interval.

        A failed case counts against success, and is left out of the other figures.
        """
        return summarize(self.episodes)

    @functools.cached_property
    def published(self) -> list[Summary]:
        """Others' results on the same suites, in the same form but without intervals."""
        return published_beside(self.summary)

    def __str__(self) -> str:
        text = "\n\n".join(map(_as_text, self._tables()))
        return "\n".join([text, *notes_on(self.published), *self.skipped])

    def _repr_html_(self) -> str:
        self.plot().savefig(picture := io.BytesIO(), format="png", dpi=100)
        notes = (f"<p>{html.escape(x)}</p>" for x in (*notes_on(self.published), *self.skipped))
        figure = f'<img src="{data_url(picture.getvalue(), "image/png")}">'
        return "".join([*map(_as_html, self._tables()), *notes, figure])

    def _tables(self) -> list[Table]:
        rows = [*self.summary, *self.published]
        tasks = list(grouped(rows, lambda row: row["task"]))
        rows.sort(key=lambda row: (tasks.index(row["task"]), row["agents"] or 0))
        figures = {task: _figures_of(task, rows) for task in tasks}
        tables = grouped(rows, lambda row: figures[row["task"]])
        has_one_name = len({row["contestant"] for row in rows}) == 1
        return [_table(own, names, has_one_name) for names, own in tables.items()]

    def plot(self, out: PathLike | None = None) -> Any:
        """A Matplotlib figure of the results; also saved, if ``out`` is a .png, .svg or .pdf."""
        file = None if out is None else checked_file(out)
        figure = plots.draw(self.summary, self.published)
        if file is not None:
            plots.save(figure, file)
        return figure


def load_report(*files: PathLike) -> Report:
    """The report of the sweeps in some CSVs. Nothing is run.

    Where two files give one name to different contestants or settings, the file's name is added.
    """
    if not files:
        raise SettingError("give at least one CSV of a sweep")
    paths = list(dict.fromkeys(map(as_path, files)))
    has_namesakes = len({path.stem for path in paths}) < len(paths)
    rows = [
        {**row, "file": str(path) if has_namesakes else path.stem}
        for path in paths
        for row in _rows_of(path)
    ]
    for namesakes in grouped(rows, lambda row: row["contestant"]).values():
        tasks = grouped(namesakes, lambda row: row["task"]).values()
        clash = any(len({stamps.origin(row["sweep"]) for row in own}) > 1 for own in tasks)
        for row in namesakes:
            name, file = row["contestant"], row.pop("file")
            row["contestant"] = file if name is None else f"{name} ({file})" if clash else name
    return Report(list({key_of(row): row for row in rows}.values()))


def _rows_of(file: Path) -> list[Row]:
    if not (rows := list(Ledger(readable(file)).rows.values())):
        raise FileFormatError(f"{file} holds no results")
    return rows


def _figures_of(task: str, rows: list[Summary]) -> tuple[str, ...]:
    """Those that say something about a task. The summary and the CSV have all."""
    own = [row for row in rows if row["task"] == task]
    if any("lower_bound" in row for row in own):
        return *_ONE_SHOT, "collisions", "seconds"
    is_lifelong_suite = any(row.get("published") and "throughput" in row for row in own)
    return *(["throughput"] if is_lifelong_suite else _OTHERS), "collisions", "seconds"


def _table(rows: list[Summary], figures: Sequence[str], has_one_name: bool) -> Table:
    has_repeats = any(row["instances"] < row["episodes"] for row in rows)
    hidden = ["contestant"] * has_one_name + ["episodes"] * (not has_repeats)
    names = [x for x in (*_LABELS, *figures) if x not in hidden]
    names = [x for x in names if any(row.get(x) is not None for row in rows)]
    rows = [{**row, "contestant": plots.label_of(row)} for row in rows]
    return [names, *([_cell(row.get(name)) for name in names] for row in rows)]


def _as_html(table: Table) -> str:
    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(x)}</{tag}>' for x in cells)}</tr>"

    return f"<table>{line(table[0], 'th')}{''.join(line(x, 'td') for x in table[1:])}</table>"


def _as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in table
    )


def _cell(value: Any) -> str:
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    mean, *interval = (_number(x) for x in value.values() if x is not None)
    return mean if len(set(interval)) < 2 else f"{mean} [{', '.join(interval)}]"


def _number(value: float) -> str:
    size = abs(value)
    return f"{value:.0f}" if size >= 100 else f"{value:.4g}" if 1 < size < 2 else f"{value:.3g}"
