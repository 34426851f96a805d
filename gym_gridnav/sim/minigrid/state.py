"""The checked settings, the arrays of the rules, and the snapshot that users see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import episode_type
from gym_gridnav.core.batch.snapshot import (
    Snapshot,
    array_field,
    flag_field,
    integer_field,
    text_field,
)
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.sim.minigrid.cells import BALL, LAVA

OBSERVATIONS = ("dict", "image", "full", "pixels")
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE = range(7)
# How an episode ends, besides on a goal square or in lava.
REACH, DODGE, FETCH, PICK_UP, GO_TO, UNLOCK, REMEMBER, PUT_NEAR, RED_THEN_BLUE = range(9)
ANYWHERE = -1

EPISODE = episode_type(is_success=np.bool_)
AGENT_RECORD = record_type(cell=np.int64, direction=np.int64, hand=np.int64, mission=np.int64)


@dataclass(frozen=True)
class MiniGridConfig(Immutable):
    generate: Callable[[World], None]
    width: int
    height: int
    max_steps: int
    missions: tuple[str, ...]
    aim: int = REACH
    num_spots: int = 0
    see_through_walls: bool = False
    view_size: int = 7
    observation: str = "dict"
    any_size: bool = False  # whether states may be smaller, as those of a level set are
    reward_steps: int = 0  # A win after this many steps would earn 0.1.
    # Each generator reads some of the rest.
    count: int = 0  # objects, crossings, quarters or the most rooms
    fewest_rooms: int = 0
    room_size: int = 0
    obstacle: int = LAVA
    prize: int = BALL
    start_x: int = ANYWHERE  # a cell, or a room of ObstructedMaze
    start_y: int = ANYWHERE
    start_direction: int = ANYWHERE
    goal_x: int = ANYWHERE
    goal_y: int = ANYWHERE
    lava_row: int = 0
    random_length: bool = False
    key_in_box: bool = False
    blocked: bool = False
    keys_last: bool = False


class World(NamedTuple):
    settings: Record  # (1,) with ``stride`` and ``origin``
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    agent: Record  # (envs,)
    size: Array  # (envs, 2) the level's width and height
    cells: Array  # (envs, cells) column by column, amid walls as thick as the agent sees far
    spots: Array  # (envs, spots) the cells that the aim refers to
    scratch: Array  # (1, some × cells)


@helper
def cell_at(world: World, x: int, y: int) -> int:
    return world.settings.origin + x * world.settings.stride + y


@helper
def offset(world: World, direction: int) -> int:
    """From a cell to the next one east, south, west or north."""
    return (1 if direction & 1 else world.settings.stride) * (1 - (direction & 2))


@dataclass(frozen=True, eq=False)
class MiniGridState(Snapshot):
    """An episode at step ``t``. As in MiniGrid, places are (x, y), and direction 0 is east."""

    FORMAT = "gridnav/minigrid"

    # Kind, colour, state and a hidden byte: 8 × kind + colour of a box's contents, plus 128 on
    # what the mission asks for.
    grid: Array = array_field(np.uint8, "width", "height", 4)
    carrying: Array = array_field(np.uint8, 4)  # an empty cell for nothing
    agent_pos: Array = array_field(np.int64, 2)
    agent_dir: int = integer_field(high=3)
    mission: str = text_field()
    # The moving obstacles; Memory's right and wrong ends; the red and the blue door; or what
    # PutNear's object must lie beside.
    spots: Array = array_field(np.int64, "spots", 2)
    is_success: bool = flag_field()
