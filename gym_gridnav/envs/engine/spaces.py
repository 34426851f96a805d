"""Gymnasium spaces for what a simulation declares."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridnav.core.batch.actions import ContinuousActions, DiscreteActions
from gym_gridnav.core.batch.simulation import Part
from gym_gridnav.core.errors import SettingError


def observation_space(parts: tuple[Part, ...]) -> spaces.Space[Any]:
    if len(parts) == 1:
        return _part_space(parts[0])
    return spaces.Dict({part.name: _part_space(part) for part in parts})


def action_space(actions: DiscreteActions | ContinuousActions) -> spaces.Space[Any]:
    if isinstance(actions, ContinuousActions):
        return spaces.Box(-1, 1, actions.shape, np.float32)
    count = actions.high - actions.start + 1
    if actions.shape:
        return spaces.MultiDiscrete(np.full(actions.shape, count))
    return spaces.Discrete(count, start=actions.start)


def _part_space(part: Part) -> spaces.Space[Any]:
    if part.dtype is np.int8:
        return spaces.MultiBinary(part.shape)
    low, high = (np.full(part.shape, bound, part.dtype) for bound in (part.low, part.high))
    return spaces.Box(low, high, dtype=part.dtype)


def one_agents_view(space: spaces.Space[Any]) -> spaces.Box:
    """One agent's share of a MAPF observation."""
    if not isinstance(space, spaces.Box):
        raise SettingError("an agent's own view needs observation='local' or 'guided'")
    return spaces.Box(0, 1, space.shape[1:], np.uint8)
