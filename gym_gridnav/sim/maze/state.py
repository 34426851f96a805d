"""The maze's checked settings, the arrays of its rules, and the snapshot that users see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import episode_type
from gym_gridnav.core.batch.snapshot import Snapshot, array_field
from gym_gridnav.core.grid.moves import DOWN, LEFT, RIGHT, UP
from gym_gridnav.core.immutable import Immutable

OBSERVATIONS = ("dict", "channels", "window")
DIRECTION_OF_ACTION = np.array([UP, DOWN, LEFT, RIGHT])
# For each set of exits, whether each action can be taken.
PASSAGES_OF_EXITS = (np.arange(16)[:, None] >> DIRECTION_OF_ACTION & 1).astype(np.bool_)

EPISODE = episode_type(is_success=np.bool_)
MAZE = record_type(
    rows=np.int64,
    cols=np.int64,  # also the stride of cell numbers
    agent=np.int64,
    target=np.int64,
    drawn=np.bool_,  # whether the backdrop shows this maze
)


@dataclass(frozen=True)
class MazeConfig(Immutable):
    min_rows: int
    max_rows: int
    min_cols: int
    max_cols: int
    nr_ratio: float
    observation: str
    obs_radius: int
    action_start: int
    goal_reward: float
    step_reward: float
    bump_reward: float
    noop_reward: float
    shaping: float
    shaping_gamma: float
    max_steps: int


class World(NamedTuple):
    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    maze: Record  # (envs,)
    exits: Array  # (envs, cells)
    distance: Array  # (envs, cells) to the target; only with shaping
    backdrop: Array  # (envs, rows, cols) the part of the observation that a step cannot change
    scratch: Array  # (1, 2 × cells)


@dataclass(frozen=True, eq=False)
class MazeState(Snapshot):
    """A maze episode at step ``t``. Cells are (row, col)."""

    FORMAT = "gridnav/maze"

    # True where the agent can move up, down, left and right; without padding.
    maze: Array = array_field(np.bool_, "rows", "cols", 4)
    agent: Array = array_field(np.int64, 2)
    target: Array = array_field(np.int64, 2)

    def exits(self) -> Array:
        """The maze in the form of ``core.grid.moves``, with a stride of its own width."""
        return self.maze.reshape(-1, 4) @ (1 << DIRECTION_OF_ACTION).astype(np.uint8)

    def cell(self, place: Array) -> int:
        return int(place[0] * self.maze.shape[1] + place[1])
