"""The action model: 0 waits, and each other action is one more than a direction of ``moves``."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP
from gym_gridnav.core.jit.compiler import helper

WAIT, _FIRST_MOVE = 0, 1
_STEPS = [(0, 0), *zip(ROW_STEP.tolist(), COL_STEP.tolist(), strict=True)]
_ACTION_OF_STEP = np.zeros((3, 3), np.int64)
_ACTION_OF_STEP[*np.transpose(_STEPS)] = range(len(_STEPS))


@dataclass(frozen=True)
class AgentActions:
    """What one agent can do, with four or with eight ``directions``."""

    directions: int

    @property
    def count(self) -> int:
        return _FIRST_MOVE + self.directions

    @property
    def steps(self) -> list[tuple[int, int]]:
        """Each action's change of (row, col)."""
        return _STEPS[: self.count]

    def for_agents(self, *agents: int) -> DiscreteActions:
        """The action set of a team of that many; without a number, that of one agent."""
        return DiscreteActions(self.count - 1, agents)

    def masks(self, exits: Array) -> Array:
        """For each set of exits, whether each action is legal."""
        return _masks_by_exits(self.directions).take(exits, axis=0)


@functools.cache
def _masks_by_exits(directions: int) -> Array:
    all_exits = np.arange(256, dtype=np.uint8)[:, None]
    can_move = np.unpackbits(all_exits, axis=1, count=directions, bitorder="little")
    return np.insert(can_move, WAIT, True, axis=1).astype(np.bool_)


@helper
def direction_of(action: int) -> int:
    """For waiting, too, it is some direction, so that callers need no branch."""
    return (action - _FIRST_MOVE) % len(ROW_STEP)


def paths_to_actions(paths: ArrayLike) -> Array:
    """The (T - 1, N) actions with which ``gridnav/MAPF-v0`` follows a plan of shape (T, N, 2)."""
    steps = np.diff(checks.cells("paths", paths, "TN"), axis=0)
    if (jumps := (steps < -1) | (steps > 1)).any():
        t, agent, _ = np.argwhere(jumps)[0]
        raise SettingError(
            f"agent {agent} jumps between times {t} and {t + 1}; no action does that"
        )
    return _ACTION_OF_STEP[steps[..., 0], steps[..., 1]]
