"""How far a footprint is from the nearest obstacle."""

import math
from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.sim.robot.collision import find_contact, lethal_bits
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import THETA, X, Y, drive

HORIZON = 0.6  # metres; anything farther counts as this far
_SPACING = 0.05  # between the points of the outline that are looked at
_MOMENT, _LOOK_AHEAD = 0.2, 0.9  # seconds
_TRUSTED = 0.03  # with a cell and a half: below that, rounding to cells decides about collisions


class Surroundings(NamedTuple):
    frame: Record  # (1,)
    bits: Array
    distance: Array  # to the nearest lethal cell, for the map and ``border`` cells around it
    border: int
    footprint: Array
    corners: Array  # scratch space
    rim: Array  # (points, 2) evenly spaced around the footprint

    @classmethod
    def of(cls, costmap: Costmap, footprint: Array) -> Self:
        reach = math.ceil(HORIZON / costmap.resolution)
        obstacles = costmap.obstacles()
        lethal = np.pad(obstacles, reach + 1)
        inner = lethal[1:-1, 1:-1]
        buried = lethal[:-2, 1:-1] & lethal[2:, 1:-1] & lethal[1:-1, :-2] & lethal[1:-1, 2:]
        distance = np.where(inner, 0, HORIZON).astype(np.float32)
        steps = np.arange(-reach, reach + 1) * costmap.resolution
        _stamp(
            distance,
            np.argwhere(inner & ~buried),
            np.hypot(steps, steps[:, None]).astype(np.float32),
        )

        ring = np.vstack([footprint, footprint[:1]])
        around = np.concatenate([[0], np.hypot(*np.diff(ring, axis=0).T).cumsum()])
        marks = np.arange(0, around[-1], _SPACING)
        rim = np.column_stack([np.interp(marks, around, axis) for axis in ring.T])
        corners = np.empty(footprint.shape, np.int64)
        return cls(
            np.array([costmap.frame()]),
            lethal_bits(obstacles),
            distance,
            reach,
            footprint,
            corners,
            rim,
        )


@kernel
def _stamp(distance: Array, cells: Array, cone: Array) -> None:
    reach = len(cone) // 2
    for index in range(len(cells)):
        for row in range(len(cone)):
            line = distance[cells[index, 0] - reach + row][cells[index, 1] - reach :]
            values = cone[row]
            for col in range(len(values)):
                line[col] = min(line[col], values[col])


@helper
def distance_at(near: Surroundings, x: float, y: float) -> float:
    frame = near.frame[0]
    row = unsigned(math.floor((y - frame.y) / frame.resolution + 0.5) + near.border)
    col = unsigned(math.floor((x - frame.x) / frame.resolution + 0.5) + near.border)
    inside = row < unsigned(near.distance.shape[0]) and col < unsigned(near.distance.shape[1])
    return near.distance[row, col] if inside else HORIZON


@kernel
def clearance(near: Surroundings, x: float, y: float, theta: float, enough: float) -> float:
    """The outline's distance from obstacles, up to ``enough``; negative in a collision."""
    cos, sin, least = math.cos(theta), math.sin(theta), enough
    index = 0
    while index < len(near.rim):
        forward, left = near.rim[index, 0], near.rim[index, 1]
        distance = distance_at(near, x + forward * cos - left * sin, y + forward * sin + left * cos)
        least = min(least, distance)
        index += 1 + int((distance - least) / _SPACING)  # Those between can be no nearer.
    frame = near.frame[0]
    if least < _TRUSTED + 1.5 * frame.resolution:
        return (
            -1.0
            if find_contact(frame, near.bits, near.footprint, near.corners, x, y, theta)[0] >= 0
            else least
        )
    return least


def safe_share(
    near: Surroundings, model: Record, state: Array, speed: float, steering: float
) -> float:
    """How much of a command can be held for a moment, without noise, before braking in time."""
    for share in (1.0, 0.5, 0.25):
        turning = steering if model["wheelbase"][0] else share * steering
        if _can_stop(near, model, state.copy(), share * speed, turning, np.zeros(1, np.uint64)):
            return share
    return 0.0


@kernel
def _can_stop(
    near: Surroundings, models: Record, state: Array, speed: float, steering: float, rng: Array
) -> bool:
    model = models[0]
    for step in range(round(_LOOK_AHEAD / model.dt) + 1):
        braking = step * model.dt > _MOMENT
        drive(
            model,
            state,
            0.0 if braking else speed,
            0.0 if braking and not model.wheelbase else steering,
            rng,
        )
        if clearance(near, state[X], state[Y], state[THETA], HORIZON) < 0:
            return False
    return True
