"""The checked settings of a maze environment."""

from dataclasses import dataclass

from gym_gridnav.core.immutable import Immutable

OBSERVATIONS = ("dict", "channels", "window")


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
