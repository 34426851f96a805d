"""What others scored on the POGEMA suites.

``published.csv`` has the means of the raw results in Cognitive-AI-Systems/pogema-benchmark, which
is under the Apache 2.0 licence.
"""

import csv
from collections.abc import Iterator
from importlib import resources
from typing import Any

from gym_gridnav.evaluation.summaries import Summary

CREDIT = "Published results: Skrynnik et al., the POGEMA benchmark, ICLR 2025."
_REMARKS = {
    "LaCAM": "LaCAM had 1 s, and up to 60 s where that failed.",
    "RHCR": "RHCR had 10 s for each replanning, and saw the goals to come.",
}
_LONGER_EPISODES = "In lifelong mazes, Follower and MATS-LP evidently ran 256 steps."


def published_beside(summary: list[Summary]) -> list[Summary]:
    """Rows in the form of a summary's, for its suites and numbers of agents."""
    ours: dict[tuple[str, int | None], list[Summary]] = {}
    for row in summary:
        ours.setdefault((row["task"], row["agents"]), []).append(row)
    rows = []
    for stored in _stored():
        task, name = stored.pop("task"), stored.pop("contestant")
        agents, count = int(stored.pop("agents")), int(stored.pop("instances"))
        if (task, agents) not in ours:
            continue
        means = {figure: float(text) for figure, text in stored.items() if text}
        for own in ours[task, agents]:  # Only a whole suite has the same mean lower bound.
            if "lower_bound" in own and own["instances"] == count and not own["failed"]:
                means["cost_ratio"] = means["sum_of_costs"] / own["lower_bound"]["mean"]
        labels = {"contestant": name, "task": task, "agents": agents, "published": True}
        figures = {name: {"mean": x, "low": None, "high": None} for name, x in means.items()}
        rows.append({**labels, "instances": count, "episodes": count, **figures})
    return rows


def notes_on(published: list[Summary]) -> list[str]:
    """The credit, and how those runs differed from a user's."""
    names, tasks = ({row[key] for row in published} for key in ("contestant", "task"))
    remarks = [remark for name, remark in _REMARKS.items() if name in names]
    remarks += [_LONGER_EPISODES] * ("pogema-lifelong-mazes" in tasks)
    return [CREDIT, *remarks] if published else []


def _stored() -> Iterator[dict[str, Any]]:
    return csv.DictReader((resources.files(__package__) / "published.csv").read_text().splitlines())
