"""The arrays that the key-door rules work on, and the snapshot that users see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import episode_type
from gym_gridnav.core.batch.snapshot import Snapshot, array_field, integer_field
from gym_gridnav.sim.tiles.legend import FLOOR_LETTER, HERO_LETTER

EPISODE = episode_type(is_success=np.bool_, has_key=np.bool_)
HERO_RECORD = record_type(
    cell=np.int64,
    keys=np.int64,
    changed_tiles=np.bool_,
    rows=np.int32,  # of its level, which in a level set may be smaller than the array
    cols=np.int32,
)
# A tile of the legend. Keys are sets of bits.
RULE = record_type(
    reward=np.float64,
    needs=np.int64,
    gives=np.int64,
    colour=np.uint32,
    blocks=np.bool_,
    vanishes=np.bool_,
    ends=np.bool_,
    wins=np.bool_,
)
ROOM = record_type(top=np.int64, left=np.int64, bottom=np.int64, right=np.int64, doorway=np.int64)


class Tables(NamedTuple):
    legend: Record  # (1, tile ids)
    steps: Array  # (1, actions, 2) what each action's row and column step add to a cell's number


class Scratch(NamedTuple):
    colours: Array  # (1, rows, cols) for the pixel observation
    rooms: Record  # (1, rooms) these three for drawing levels
    reached: Array  # (1, cells)
    queue: Array  # (1, cells)


class World(NamedTuple):
    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    tables: Tables
    fresh_tiles: Array  # (1, cells) the fixed level, or else one empty room
    tiles: Array  # (envs, rows + 2 margins, cols + 2 margins) ids, without the hero
    hero: Record  # (envs,)
    position: Array  # (envs, 2) the hero's (row, col)
    scratch: Scratch


@dataclass(frozen=True, eq=False)
class KeyDoorState(Snapshot):
    """A key-door episode at step ``t``. ``str(state)`` is the level as it now stands."""

    FORMAT = "gridnav/keydoor"

    tiles: Array = array_field(np.uint8, "rows", "cols")  # the legend's characters, as ASCII codes
    hero: Array = array_field(np.int64, 2)  # (row, col)
    keys: int = integer_field()  # a bit for each of the level's keys, in alphabetical order

    @classmethod
    def start_of(cls, rows: tuple[str, ...]) -> KeyDoorState:
        """From a checked level's text."""
        text = "".join(rows)
        tiles = np.frombuffer(text.replace(HERO_LETTER, FLOOR_LETTER).encode(), np.uint8)
        hero = np.array(divmod(text.index(HERO_LETTER), len(rows[0])))
        return cls(0, False, 0, tiles.reshape(len(rows), -1).copy(), hero, 0)

    def __str__(self) -> str:
        letters = self.tiles.copy()
        letters[*self.hero] = ord(HERO_LETTER)
        return "\n".join(row.tobytes().decode() for row in letters)
