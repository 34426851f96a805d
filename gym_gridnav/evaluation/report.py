"""The table and the plot of a sweep."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gym_gridnav.evaluation.ledger import FIGURES, Row
from gym_gridnav.io.writing import whole_file

_Z = 1.959964
_RESAMPLES = 1000
_PLOT_MARK = {"Software": "gridnav evaluate"}


@dataclass(frozen=True)
class Report:
    """``str(report)`` is its table."""

    episodes: list[Row]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """For each task and number of agents, each figure's mean and 95% confidence interval.

        A failed case counts against success, and is left out of the other figures.
        """
        groups: dict[tuple[str, int | None], list[Row]] = {}
        for row in self.episodes:
            groups.setdefault((row["task"], row["agents"]), []).append(row)
        summary: list[dict[str, Any]] = []
        for (task, agents), rows in groups.items():
            failed = sum(row["status"] in ("failed", "invalid") for row in rows)
            summary.append(
                {"task": task, "agents": agents, "episodes": len(rows), "failed": failed}
            )
            for name in FIGURES:
                if values := [row[name] for row in rows if row[name] is not None]:
                    low, high = _wilson(values) if name == "success" else _bootstrap(values)
                    summary[-1][name] = {"mean": float(np.mean(values)), "low": low, "high": high}
        return summary

    def __str__(self) -> str:
        summary = self.summary
        names = ["task", "agents", "episodes", "failed", *FIGURES]
        names = [name for name in names if any(row.get(name) is not None for row in summary)]
        table = [names, *([_cell(row.get(name)) for name in names] for row in summary)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)

    def plot(self, out: Path) -> None:
        from matplotlib.figure import Figure

        summary = self.summary
        names = [name for name in FIGURES if any(name in row for row in summary)]
        labels = [
            row["task"] + (f", {row['agents']} agents" if row["agents"] else "") for row in summary
        ]
        size = 2.5 + 2.2 * len(names), min(60, 1.2 + 0.35 * len(summary))
        figure = Figure(size, layout="constrained")
        (panels,) = figure.subplots(1, len(names), sharey=True, squeeze=False)
        for axes, name in zip(panels, names, strict=True):
            for place, row in enumerate(summary):
                if name in row:
                    axes.plot([row[name]["low"], row[name]["high"]], [place] * 2, color="C0")
                    axes.plot(row[name]["mean"], place, "o", color="C0")
            axes.set_title(name.replace("_", " "))
            axes.set_yticks(range(len(summary)), labels, parse_math=False)
            axes.set_ylim(len(summary) - 0.5, -0.5)
            axes.locator_params(axis="x", nbins=3)
            axes.grid(alpha=0.3)
        with whole_file(out) as file:
            figure.savefig(file, format="png", dpi=110, metadata=_PLOT_MARK)


def may_plot_to(out: Path) -> bool:
    """Whether nothing is there but, at most, an earlier sweep's plot."""
    if not out.exists():
        return True
    from PIL.PngImagePlugin import PngImageFile

    with suppress(OSError, SyntaxError, ValueError), PngImageFile(out) as picture:
        return _PLOT_MARK.items() <= picture.info.items()
    return False


def _cell(value: Any) -> str:
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    mean, low, high = (f"{x:.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in value.values())
    return mean if low == high else f"{mean} [{low}, {high}]"


def _wilson(outcomes: list[int]) -> tuple[float, float]:
    count, wins = len(outcomes), sum(outcomes)
    centre, spread = wins + _Z**2 / 2, _Z * math.sqrt(wins * (count - wins) / count + _Z**2 / 4)
    low, high = (round((centre + sign * spread) / (count + _Z**2), 9) for sign in (-1, 1))
    return abs(low), high  # Rounding can give -0.0.


def _bootstrap(values: list[float]) -> tuple[float, float]:
    rng, sample = np.random.default_rng(0), np.array(values)
    means = [rng.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
