"""Keeping what happened, for imitation learning and for the validator."""

import copy
from collections import deque
from dataclasses import dataclass
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.writing import whole_file


@dataclass(frozen=True, eq=False)
class Trajectory:
    """An episode of T steps. ``actions[t]`` was taken on seeing ``observations[t]``."""

    observations: Array | dict[str, Array]  # T + 1 of them
    actions: Array
    rewards: Array
    terminated: bool
    truncated: bool
    # For MAPF: the arguments of validate_paths. The goals are the last ones.
    grid: Array | None = None
    paths: Array | None = None
    goals: Array | None = None

    def save(self, path: PathLike) -> None:
        """Write an ``.npz``. The parts of a Dict observation become ``observations.NAME``."""
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        if isinstance(self.observations, dict):
            parts = arrays.pop("observations")
            arrays |= {f"observations.{key}": part for key, part in parts.items()}
        with whole_file(path) as file:
            np.savez_compressed(file, **arrays)


class RecordTrajectory(
    gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """``trajectory`` is the episode so far, and ``episodes`` the last ``keep`` that have ended."""

    def __init__(self, env: gymnasium.Env[Any, Any], keep: int | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, keep=keep)
        gymnasium.Wrapper.__init__(self, env)
        self.episodes: deque[Trajectory] = deque(maxlen=keep)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._observations: list[Any] = []
        self._positions: list[Array] = []
        self._actions: list[Array] = []
        self._rewards: list[float] = []
        self._note(observation, False, False)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._actions.append(np.array(getattr(action, "commands", action)))
        self._rewards.append(float(reward))
        self._note(observation, terminated, truncated)
        if terminated or truncated:
            self.episodes.append(self.trajectory)
        return observation, reward, terminated, truncated, info

    @property
    def trajectory(self) -> Trajectory:
        """The current episode so far."""
        seen, plan = self._observations, {}
        if self._positions:
            last = self._state
            plan = {"grid": last.grid, "paths": np.array(self._positions), "goals": last.goals}
        stacked: Array | dict[str, Array]
        if isinstance(seen[0], dict):
            stacked = {key: np.array([each[key] for each in seen]) for key in seen[0]}
        else:
            stacked = np.array(seen)
        actions, rewards = np.array(self._actions), np.array(self._rewards)
        return Trajectory(stacked, actions, rewards, *self._flags, **plan)

    def _note(self, observation: Any, terminated: bool, truncated: bool) -> None:
        self._observations.append(copy.deepcopy(observation))
        self._flags = terminated, truncated
        if isinstance(self.unwrapped, MAPFEnv):
            self._state = self.unwrapped.state
            self._positions.append(self._state.pos)
