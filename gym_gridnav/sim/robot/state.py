"""The arrays that the robot's rules work on, and the snapshot that users see."""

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
    number_field,
)
from gym_gridnav.sim.robot.motion import STATE_SIZE

TRAIL_LENGTH, TRAIL_INTERVAL = 160, 8
ANY = -1

EPISODE = episode_type(
    is_success=np.bool_,
    collided=np.bool_,
    off_map=np.bool_,
    timed_out=np.bool_,
    target_index=np.int64,
)
PROGRESS = record_type(
    waypoints=np.int64,
    best=np.float64,  # the least distance to the target so far; in pursuit, the last to the goal
    contact=(np.float64, 2),
)


class Ground(NamedTuple):
    """One for each environment, or one given site for all."""

    frame: Record  # (maps,)
    data: Array  # (maps, most cells) row by row
    bits: Array  # (maps, most words) the lethal cells
    path: Array  # (maps, most waypoints, 3)


class Scratch(NamedTuple):
    corners: Array  # (1, footprint corners, 2)
    points: Array  # (1, 2 × poses per arm, 3) a path before it is refined
    walls: Array  # (1, most walls, 4)
    rng: Array  # (1, 1)


class World(NamedTuple):
    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    model: Record  # (1,)
    footprint: Array  # (1, corners, 2)
    ground: Ground
    progress: Record  # (envs,)
    robot: Array  # (envs, 7)
    # Rings in which step i, counting from 0, has the row i modulo their length.
    commands: Array  # (envs, control delay + 1, 2)
    history: Array  # (envs, longer output delay + 1, 7)
    trail: Array  # (envs, trail length, 2) a ring of every few positions
    scratch: Scratch


@dataclass(frozen=True, eq=False)
class PlanState(Snapshot):
    """A robot's episode at step ``t``."""

    FORMAT = "gridnav/robot"

    robot: Array = array_field(np.float64, STATE_SIZE)  # the true state, without delay
    costmap: Array = array_field(np.uint8, "rows", "cols")
    origin: Array = array_field(np.float64, 2)
    path: Array = array_field(np.float64, "waypoints", 3)  # all of it, refined
    target_index: int = integer_field()
    best: float = number_field()
    collided: bool = flag_field()
    contact: Array = array_field(np.float64, 2)  # the (x, y) of the collision
    commands: Array = array_field(np.float64, "commands", 2)  # the delay queues
    history: Array = array_field(np.float64, "history", STATE_SIZE)
    trail: Array = array_field(np.float64, TRAIL_LENGTH, 2)
