"""A fixed lifelong task: a start and a sequence of goals for each agent."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import InstanceError, SettingError
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.limits import MAX_AGENTS


@dataclass(frozen=True, eq=False)
class GoalSequences(Immutable):
    """An agent reaches its current goal by ending a step on it. After its last comes its first."""

    cells: Array  # (goals, 2) one agent's after another's
    firsts: Array  # (agents,)
    lengths: Array  # (agents,)

    @classmethod
    def of(cls, sequences: Any, agents: int) -> Self:
        """From a list of (row, col) cells for each agent."""
        if isinstance(sequences, str) or not isinstance(sequences, Sequence | np.ndarray):
            wanted = "a list of cells for each agent"
            raise SettingError(f"goal_sequences must be {wanted}, not {reprlib.repr(sequences)}")
        if len(sequences) != checks.integer("the number of agents", agents, 1, MAX_AGENTS):
            raise InstanceError(f"there are {agents} agents, but {len(sequences)} goal_sequences")
        each = [checks.cells(f"goal_sequences[{i}]", own) for i, own in enumerate(sequences)]
        lengths = np.array([len(own) for own in each])
        return cls(np.concatenate(each), np.cumsum(lengths) - lengths, lengths)

    def after(self, reached: Array | int) -> Array:
        """Each agent's goal once it has reached that many."""
        return self.cells[self.firsts + reached % self.lengths]

    def reached_by(self, paths: Array) -> Array:
        """For a plan of shape (T, N, 2), how many goals each agent has reached at each time."""
        reached = np.zeros(paths.shape[:2], np.int32)
        _count(reached, paths, self.cells, self.firsts, self.lengths)
        return reached


@kernel
def _count(reached: Array, paths: Array, cells: Array, firsts: Array, lengths: Array) -> None:
    for t in range(1, len(paths)):
        for agent in range(len(firsts)):
            before = reached[t - 1, agent]
            goal = cells[firsts[agent] + before % lengths[agent]]
            arrives = paths[t, agent, 0] == goal[0] and paths[t, agent, 1] == goal[1]
            reached[t, agent] = before + arrives
