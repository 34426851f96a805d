"""Means and 95% confidence intervals, over distinct instances."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.evaluation import first_stamps
from gym_gridnav.evaluation.ledger import FIGURES, Row

type Summary = dict[str, Any]

_Z = 1.959964
_RESAMPLES, _DRAWS_AT_ONCE = 1000, 4_000_000


def grouped[Label: Hashable](
    rows: Iterable[Row], label: Callable[[Row], Label]
) -> dict[Label, list[Row]]:
    groups: dict[Label, list[Row]] = {}
    for row in rows:
        groups.setdefault(label(row), []).append(row)
    return groups


def summarize(episodes: list[Row]) -> list[Summary]:
    groups = grouped(episodes, lambda row: (row["contestant"], row["task"], row["agents"]))
    return [_summary(rows) for rows in groups.values()]


def _summary(rows: list[Row]) -> Summary:
    instances = _by_instance(rows)
    summary = {name: rows[0][name] for name in ("contestant", "task", "agents")}
    summary |= {"instances": len(instances), "episodes": len(rows)}
    summary["failed"] = sum(row["status"] in ("failed", "invalid") for row in rows)
    for name in FIGURES:
        if len(values := _means(instances, name)):
            interval = _wilson(values) if name == "success" else _bootstrap(values)
            summary[name] = dict(zip(("mean", "low", "high"), interval, strict=True))
    costs = _means(instances, "sum_of_costs", "lower_bound")
    if len(costs := costs[costs[:, 1] > 0]):
        summary["cost_ratio"] = dict(zip(("mean", "low", "high"), _bootstrap(costs), strict=True))
    return summary


def _by_instance(rows: list[Row]) -> list[list[Row]]:
    """Seeds that all played one start are repeats. Otherwise each is a draw of its own."""
    instances = []
    for seeds in grouped(rows, lambda row: row["scenario"]).values():
        starts = {row["instance"] for row in seeds} - {None}
        is_fixed = len(starts) == 1 if starts else first_stamps.names_files(seeds[0]["sweep"])
        instances += [seeds] if is_fixed else [[row] for row in seeds]
    return instances


def _means(instances: list[list[Row]], *names: str) -> Array:
    """A line for each instance that has all these figures, with their means over its repeats."""
    lines = []
    for rows in instances:
        figures = [[row[name] for name in names] for row in rows]
        if known := [each for each in figures if None not in each]:
            lines.append([sum(column) / len(known) for column in zip(*known, strict=True)])
    return np.array(lines, np.float64).reshape(-1, len(names))


def _wilson(outcomes: Array) -> tuple[float, float, float]:
    count, wins = len(outcomes), float(outcomes.sum())
    centre, spread = wins + _Z**2 / 2, _Z * math.sqrt(wins * (count - wins) / count + _Z**2 / 4)
    low, high = (round((centre + sign * spread) / (count + _Z**2), 9) for sign in (-1, 1))
    return wins / count, abs(low), high  # Rounding can give -0.0.


def _bootstrap(sample: Array) -> tuple[float, float, float]:
    """Of one column's mean, or of the ratio of two columns' means."""

    def statistic(picks: Array) -> Array:
        means = [column[picks].mean(axis=-1) for column in sample.T]
        return means[0] / means[1] if len(means) == 2 else means[0]

    rng, count = np.random.default_rng(0), len(sample)
    batches = np.array_split(range(_RESAMPLES), -(-_RESAMPLES * count // _DRAWS_AT_ONCE))
    draws = [statistic(rng.integers(count, size=(len(batch), count))) for batch in batches]
    low, high = np.percentile(np.concatenate(draws), [2.5, 97.5])
    return float(statistic(np.arange(count))), float(low), float(high)
