"""The checked settings of an explorer environment, and the sizes of its world."""

import math
from dataclasses import dataclass

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.immutable import Immutable

MODES = ("eat", "explore")
TILE, RADIUS, ITEM_RADIUS, ITEM_GAP = 10.0, 2.0, 4.0, 4.4
PATCH = 8.0  # the side of a square that is too small for two items
DT, TURN, ACCELERATION, BRAKING, TOP_SPEED = 0.2, math.radians(12), 1.0, 3.0, 10.0
FULL_BATTERY = 100.0
LEFT, FORWARD_LEFT, FORWARD, FORWARD_RIGHT, RIGHT = range(5)


@dataclass(frozen=True, eq=False)
class ExplorerConfig(Immutable):
    mode: str
    grid: Array | None  # a fixed map; otherwise mazes are drawn
    shape: tuple[int, int]
    num_sensors: int
    field_of_view: float
    sensor_range: float
    num_apples: int
    num_poison: int
    respawn: bool
    battery_drain: float
    apple_reward: float
    poison_reward: float
    wall_reward: float
    tile_reward: float
    home_reward: float
    battery_reward: float
    god_mode: bool
    max_steps: int
    any_size: bool = False  # whether states may have smaller maps, as those of a level set do
