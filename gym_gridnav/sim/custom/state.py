"""A game's state as one record, which its rules call ``game``; and the snapshot that users see."""

import copy
import keyword
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import OUTCOME
from gym_gridnav.core.batch.snapshot import Snapshot, checked_field, text_field
from gym_gridnav.core.errors import SettingError, StateError

_HEAD = record_type(**OUTCOME, rng=(np.uint64, (1,)))
HEAD_BYTES, HEAD_NAMES = _HEAD.itemsize, _HEAD.names or ()


class World(NamedTuple):
    """All but ``settings`` and ``fresh`` are views of one array of records, the games."""

    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    memory: Array  # (envs, bytes) the head, and then the declared fields
    fresh: Array  # (1, bytes) as declared
    scratch: tuple[()] = ()


def declared_record(state: object) -> Record:
    """An array of one record, which holds the declared values."""
    if not isinstance(state, Mapping):
        raise SettingError(
            f"state must be a dict of arrays and numbers, not {type(state).__name__}"
        )
    values = {"is_success": np.array(False)}
    for name, value in state.items():
        if not str(name).isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
            raise SettingError(f"the state's {name!r} must be a name that can follow `game.`")
        if name in HEAD_NAMES:
            raise SettingError(f"every game has a {name!r} already; choose another name")
        values[name] = array = checks.numeric_array(f"the state's {name}", value)
        if array.size == 0 or array.dtype == np.float16:
            raise SettingError(f"the state's {name} must not be empty, or of float16")
    if values["is_success"].dtype.kind != "b" or values["is_success"].shape:
        raise SettingError("the state's is_success must be True or False")
    head = {name: _HEAD[name] for name in HEAD_NAMES}
    own = {name: (value.dtype.newbyteorder("="), value.shape) for name, value in values.items()}
    record = np.zeros(1, record_type(**head, **own))
    for name, value in values.items():
        record[name] = value
    return record


def world_of(settings: Record, games: Record, fresh: Record, scalars: Sequence[str]) -> World:
    """``scalars`` are the fields that ``info`` reports."""
    memory, episode = games.view(np.uint8).reshape(len(games), -1), games[[*OUTCOME, *scalars]]
    return World(settings, episode, games["rng"], memory, fresh.view(np.uint8)[None].copy())


def _checked_fields(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise SettingError(f"{name} must be a dict")
    arrays = {key: checks.numeric_array(str(key), each) for key, each in value.items()}
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}


@dataclass(frozen=True, eq=False)
class CompiledState(Snapshot):
    """A game's episode at step ``t``. ``state.tiles`` is short for ``state.game["tiles"]``."""

    FORMAT = "gridnav/compiled-game"

    game_name: str = text_field()  # of the class that made it
    game: dict[str, Any] = checked_field(_checked_fields, codec=(copy.deepcopy, copy.deepcopy))

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("game", ()):
            raise AttributeError(f"the state has no {name!r}")
        return self.game[name]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, CompiledState)
            and vars(self) | {"game": set(self.game)} == vars(other) | {"game": set(other.game)}
            and all(np.array_equal(x, other.game[name], True) for name, x in self.game.items())
        )

    def as_record(self, layout: np.dtype[np.void]) -> Record:
        """An array of one record, with a blank head but for the time."""
        record, names = np.zeros(1, layout), (layout.names or ())[len(HEAD_NAMES) :]
        if self.game.keys() != set(names):
            raise StateError(f"the state has {list(self.game)}, but this game {list(names)}")
        record["t"] = self.t
        for name in names:
            value, wanted = np.asarray(self.game[name]), layout[name]
            if value.shape != wanted.shape:
                raise StateError(f"the state's {name} has shape {value.shape}, not {wanted.shape}")
            with np.errstate(invalid="ignore", over="ignore"):
                record[name] = value
            if wanted.base.kind != "f" and not np.array_equal(record[name][0], value):
                raise StateError(f"the state's {name} holds values that are not {wanted.base}")
        return record
