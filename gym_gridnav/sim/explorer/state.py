"""The arrays that the explorer's rules work on, and the snapshot that users see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import episode_type
from gym_gridnav.core.batch.snapshot import Snapshot, array_field, integer_field, number_field

NOTHING, APPLE, POISON = range(3)

EPISODE = episode_type(is_success=np.bool_, bumped=np.bool_, battery=np.float64, score=np.float64)
AGENT = record_type(
    x=np.float64,
    y=np.float64,
    heading=np.float64,
    speed=np.float64,
    effort=np.int64,  # turns and pushes so far; counting keeps the battery's half exact
    spawn_x=np.float64,
    spawn_y=np.float64,
)
ITEM = record_type(x=np.float64, y=np.float64, kind=np.int64)


class Scratch(NamedTuple):
    rooms: Array  # (1, rooms, 4) a stack of those still to divide
    rays: Array  # (1, sensors, 4) each ray's direction, its distance, and what it hit


class World(NamedTuple):
    """Maps have their bottom row first, and one more tile of wall all around."""

    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    walls: Array  # (envs, rows + 2, cols + 2), or one fixed map for all
    size: Array  # (envs, 2) the map's rows and columns; beyond them, all is wall
    floor: Array  # (1, tiles, 2) the (x, y) of the lower left corners of tiles that items may be on
    spawns: Array  # (1, 4, 3) x, y and heading
    sensors: Array  # (1, sensors, 2) the sine and cosine of each one's angle
    agent: Record  # (envs,)
    items: Record  # (envs, items)
    item_on: Array  # (envs, patches up, patches across) the last item put on each; it may have gone
    visited: Array  # (envs, rows + 2, cols + 2); no tiles when eating
    scratch: Scratch


@dataclass(frozen=True, eq=False)
class ExplorerState(Snapshot):
    """An explorer's episode at step ``t``. Its maps run from the top left, as all maps do."""

    FORMAT = "gridnav/explorer"

    grid: Array = array_field(np.uint8, "rows", "cols")
    visited: Array = array_field(np.bool_, "visited_rows", "cols")  # no rows when eating
    position: Array = array_field(np.float64, 2)
    heading: float = number_field()
    speed: float = number_field()
    effort: int = integer_field()
    spawn: Array = array_field(np.float64, 2)
    items: Array = array_field(np.float64, "items", 2)
    kinds: Array = array_field(np.int64, "items")  # 0 gone, 1 apple, 2 poison
    score: float = number_field()
