"""MiniGrid's observations, ours or the real ones, as numbers that a network can take."""

import functools
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from gym_gridnav.core.arrays import Array
from gym_gridnav.sim.minigrid.cells import COLOURS, KINDS, PORTABLE_KINDS

# Where a cell's kind, colour and state start. In the full grid, a state may be a direction.
*_CHANNEL_STARTS, _PER_CELL = np.cumsum([0, len(KINDS), len(COLOURS), 4]).tolist()
_WORDS = COLOURS, PORTABLE_KINDS
_NAMED = 2  # Two colours and two kinds tell every mission of a task from the others.
_PER_MISSION = _NAMED * sum(map(len, _WORDS))
_DIRECTIONS = np.eye(4, dtype=np.float32)


class Features:
    """One float32 vector of one-hot codes: the cells, the direction, and what the mission names.

    Pixels stay a picture, in a dict beside the codes of the direction and the mission.
    """

    is_needed = True

    def __init__(self, image: spaces.Space[Any], is_picture: bool) -> None:
        width, height, _ = image.shape or ()
        self._cells = 0 if is_picture else width * height
        self._starts = np.add.outer(np.arange(self._cells) * _PER_CELL, _CHANNEL_STARTS).ravel()
        self._size = self._cells * _PER_CELL + len(_DIRECTIONS) + _PER_MISSION
        codes = spaces.Box(0, 1, (self._size,), np.float32)
        self.space = spaces.Dict({"image": image, "codes": codes}) if is_picture else codes

    @classmethod
    def of(cls, env: Any) -> "Features | None":
        """None unless the environment's observations have a mission in words."""
        space = env.observation_space
        if not (isinstance(space, spaces.Dict) and set(space) == {"image", "direction", "mission"}):
            return None
        config = getattr(env.unwrapped, "config", None)
        return cls(space["image"], getattr(config, "observation", None) == "pixels")

    def __call__(self, observation: Any) -> Any:
        """For one observation or a batch."""
        image, missions = observation["image"], observation["mission"]
        missions = [missions] if isinstance(missions, str) else missions
        codes = np.zeros((len(missions), self._size), np.float32)
        codes[:, -_PER_MISSION:] = [_mission_codes(mission) for mission in missions]
        codes[:, self._cells * _PER_CELL : -_PER_MISSION] = _DIRECTIONS[observation["direction"]]
        if self._cells:
            ones = image.reshape(len(codes), -1) + self._starts
            codes.ravel()[ones + np.arange(0, codes.size, self._size)[:, None]] = 1
        codes = codes.reshape(*image.shape[:-3], -1)
        return codes if self._cells else {"image": image, "codes": codes}


def with_features(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """A MiniGrid environment, ours or the real one, as ``make_vec_env`` shows it to a policy."""
    features = Features.of(env)
    return env if features is None else TransformObservation(env, features, features.space)


@functools.lru_cache(maxsize=4096)
def _mission_codes(mission: str) -> Array:
    codes = []
    for known in _WORDS:
        named = [word for word in mission.split() if word in known] + [""] * _NAMED
        codes += [word == each for word in named[:_NAMED] for each in known]
    return np.array(codes, np.float32)
