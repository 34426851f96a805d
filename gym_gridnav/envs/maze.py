"""``gridnav/Maze-v0``."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from gym_gridnav.core import checks
from gym_gridnav.core.batch.levels import checked_levels, largest
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_cells
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.keys import Step
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.planners.maze import MazeExpert
from gym_gridnav.sim.maze.simulation import MazeSimulation
from gym_gridnav.sim.maze.state import OBSERVATIONS, MazeConfig, MazeState


class MazeEnv(NavigationEnv):
    """Find the target in a perfect maze that is grown anew at each reset. See ``docs/maze.md``.

    Args:
        height_range: the fewest and most rows, both included; or one number.
        width_range: the same for columns.
        nr_ratio: the chance that growth continues from the newest cell rather than a random one.
            1 gives long corridors, and 0 many dead ends. Also a reset option.
        observation: "dict", "channels" or "window".
        obs_radius: how many cells the window sees to each side.
        action_start: -1 declares ``Discrete(5, start=-1)``.
        goal_reward: for reaching the target.
        step_reward: for any other move.
        bump_reward: for walking into a wall; by default ``step_reward``.
        noop_reward: for the no-op; by default ``step_reward``.
        shaping: adds ``shaping × (before - shaping_gamma × after)`` to the reward, where those
            are the true distances to the target before and after the step.
        shaping_gamma: set it to your discount, and shaping leaves the optimal policy unchanged.
        max_steps: by default four times the cells of the largest maze.
        levels: snapshots to start from. Only with a window may they be larger than the ranges.
    """

    batch_expert = MazeExpert

    def __init__(
        self,
        height_range: Sequence[int] | int = (5, 10),
        width_range: Sequence[int] | int = (5, 10),
        nr_ratio: float = 0.75,
        *,
        observation: str = "dict",
        obs_radius: int = 2,
        action_start: int = 0,
        goal_reward: float = 1.0,
        step_reward: float = -0.01,
        bump_reward: float | None = None,
        noop_reward: float | None = None,
        shaping: float = 0.0,
        shaping_gamma: float = 1.0,
        max_steps: int | None = None,
        levels: Iterable[MazeState] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        min_rows, max_rows = _size_range("height_range", height_range)
        min_cols, max_cols = _size_range("width_range", width_range)
        if levels is not None:
            levels = checked_levels(levels, MazeState)
            if observation == "window":
                max_rows, max_cols = largest(
                    [(max_rows, max_cols), *(x.maze.shape for x in levels)]
                )
        check_cells(max_rows, max_cols)
        step_reward = checks.number("step_reward", step_reward)
        self.config = MazeConfig(
            min_rows=min_rows,
            max_rows=max_rows,
            min_cols=min_cols,
            max_cols=max_cols,
            nr_ratio=MazeSimulation.reset_options["nr_ratio"](nr_ratio),
            observation=checks.choice("observation", observation, OBSERVATIONS),
            obs_radius=checks.radius(obs_radius),
            action_start=checks.integer("action_start", action_start, -1, 0),
            goal_reward=checks.number("goal_reward", goal_reward),
            step_reward=step_reward,
            bump_reward=checks.number("bump_reward", checks.given_or(bump_reward, step_reward)),
            noop_reward=checks.number("noop_reward", checks.given_or(noop_reward, step_reward)),
            shaping=checks.number("shaping", shaping, low=0),
            shaping_gamma=checks.number("shaping_gamma", shaping_gamma, 0, 1),
            max_steps=step_limit(self, max_steps) or 4 * max_rows * max_cols,
        )
        super().__init__(
            CompiledEngine(MazeSimulation(self.config, 1)), render_mode, levels=levels, **shared
        )

    def _action_steps(self) -> dict[Step, int]:
        noop = self.config.action_start or 4
        return {(-1, 0): 0, (1, 0): 1, (0, -1): 2, (0, 1): 3, (0, 0): noop}


def _size_range(name: str, value: object) -> tuple[int, int]:
    low, high = checks.integer_pair(name, value, 2)
    if low > high:
        raise SettingError(f"{name} must go from low to high, not from {low} to {high}")
    return low, high
