"""Lifelong tasks as JSON: ``{"starts": [[row, col], ...], "goal_sequences": [[...], ...]}``."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import FileFormatError, GridnavError
from gym_gridnav.io.files import PathLike, opened_text
from gym_gridnav.io.writing import write_lines
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences

_KEYS = ("starts", "goal_sequences")


def load_task(path: PathLike) -> dict[str, Any]:
    """A lifelong task's ``starts`` and ``goal_sequences``, ready to pass as those arguments."""
    with opened_text(path) as file:
        text = file.read()
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileFormatError(f"{path} is not a lifelong task in JSON: {error}") from None
    task = {key.lower(): x for key, x in stored.items()} if isinstance(stored, dict) else {}
    if sorted(task) != sorted(_KEYS):
        raise FileFormatError(f'{path} must have just the keys "starts" and "goal_sequences"')
    try:
        return _checked(**task)
    except GridnavError as error:
        raise FileFormatError(f"{path}: {error}") from None


def save_task(path: PathLike, starts: ArrayLike, goal_sequences: Any) -> None:
    """Write a start, and a list of goals, for each agent. Cells are (row, col)."""
    write_lines(path, [json.dumps(_checked(starts, goal_sequences), default=np.ndarray.tolist)])


def _checked(starts: ArrayLike, goal_sequences: Any) -> dict[str, Any]:
    starts = checks.cells("starts", starts)
    goals = GoalSequences.of(goal_sequences, len(starts))
    return {"starts": starts, "goal_sequences": np.split(goals.cells, goals.firsts[1:])}
