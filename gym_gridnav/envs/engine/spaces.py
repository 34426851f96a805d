"""Gymnasium spaces for what a simulation declares."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridnav.core.batch.actions import ContinuousActions, DiscreteActions
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.errors import SettingError

_BYTE_VALUES = 256


class Texts(spaces.Space[str]):
    """One of some texts, such as a task's missions."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        super().__init__(dtype=str)
        self.texts = texts

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return self.texts[self.np_random.choice(len(self.texts), p=probability)]

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and x in self.texts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Texts) and other.texts == self.texts

    def __repr__(self) -> str:
        return f"Texts({reprlib.repr(self.texts)})"


def observation_space(parts: tuple[Part, ...]) -> spaces.Space[Any]:
    if len(parts) == 1:
        return _part_space(parts[0])
    return spaces.Dict({part.name: _part_space(part) for part in parts})


def parts_of(space: Any) -> tuple[Part, ...]:
    """The reverse of ``observation_space``, for what a user declared."""
    is_dict = isinstance(space, Mapping)
    if is_dict and len(space) < 2:
        raise SettingError("observation_space needs two keys or more; give a single space alone")
    return tuple(_part(*each) for each in (space if is_dict else {"out": space}).items())


def _part(name: str, space: object) -> Part:
    if isinstance(space, spaces.MultiBinary):
        return Part(name, space.shape, np.int8, 1, binary=True)
    if isinstance(space, spaces.Box) and space.shape and space.dtype != np.float16:
        values = space.high.astype(float) - space.low + 1
        are_ids = space.low.dtype.kind in "iu" and 2 < values.max() < _BYTE_VALUES
        kinds = values.astype(np.int64) if are_ids else None
        return Part(name, space.shape, space.low.dtype.type, space.high, space.low, kinds=kinds)
    wanted = "a Box with at least one axis, a MultiBinary, or a dict of them"
    raise SettingError(f"observation_space must be {wanted}, not {space!r}")


def action_space(actions: DiscreteActions | ContinuousActions) -> spaces.Space[Any]:
    if isinstance(actions, ContinuousActions):
        return spaces.Box(-1, 1, actions.shape, np.float32)
    count = actions.high - actions.undeclared - actions.start + 1
    if actions.shape:
        return spaces.MultiDiscrete(np.full(actions.shape, count))
    return spaces.Discrete(count, start=actions.start)


def _part_space(part: Part) -> spaces.Space[Any]:
    if part.choices is not None:
        is_text = part.choices.dtype == object
        return Texts(tuple(part.choices)) if is_text else spaces.Discrete(len(part.choices))
    if part.binary:
        return spaces.MultiBinary(part.shape)
    low, high = (np.full(part.shape, bound, part.dtype) for bound in (part.low, part.high))
    return spaces.Box(low, high, dtype=part.dtype)


def one_agents_view(space: spaces.Space[Any]) -> spaces.Box:
    """One agent's share of a MAPF observation."""
    if not isinstance(space, spaces.Box):
        raise SettingError("an agent's own view needs observation='local', 'guided' or 'intent'")
    return spaces.Box(space.low[0], space.high[0], dtype=space.low.dtype.type)
