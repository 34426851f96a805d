"""The explorer's expert, which knows the true state.

It measures the way to its targets on a fine grid, turns to the heading along which that distance
falls most, and drives only while it could still brake clear of walls and poison.
"""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import smooth_distances
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.limits import check_memory
from gym_gridnav.sim.explorer.config import (
    FORWARD,
    FULL_BATTERY,
    ITEM_RADIUS,
    LEFT,
    RADIUS,
    RIGHT,
    TILE,
    TURN,
    ExplorerConfig,
)
from gym_gridnav.sim.explorer.motion import box_hits_wall, move
from gym_gridnav.sim.explorer.rules import battery_after
from gym_gridnav.sim.explorer.simulation import walls_of
from gym_gridnav.sim.explorer.state import APPLE, POISON, ExplorerState

_FINE = 5  # points along a tile
_BYTES_PER_POINT = 36
_SPACING = TILE / _FINE
_TOUCH = RADIUS + ITEM_RADIUS
_HEADINGS = round(math.tau / TURN)
_SIGHT, _TURN_COST, _WAY_COST = 40, 0.8, 0.75  # units; a unit driven must cost less than it gains


class ExplorerExpert:
    """The action depends on the state alone; what is kept only saves time."""

    def __init__(self, config: ExplorerConfig) -> None:
        rows, cols = config.shape
        check_memory(rows * cols * _FINE**2 * _BYTES_PER_POINT, "the expert, on this map,")
        self._config = config
        self._task: tuple[bytes, ...] = ()
        self._fields: dict[int, Array] = {}  # by the number of poison items avoided

    def __call__(self, state: ExplorerState) -> int:
        targets, poison = self._targets(state), state.items[state.kinds == POISON]
        task = (state.grid.tobytes(), targets.tobytes(), poison.tobytes())
        if task != self._task:
            self._task, self._walls, self._fields = task, walls_of(state.grid), {}
        # Where poison cuts off every apple, one bite of it is worth those that lie beyond.
        for avoided in (poison, poison[:0]):
            if len(avoided) not in self._fields:
                self._fields[len(avoided)] = _distance_field(state.grid, targets, avoided)
            motion = (*state.position.tolist(), state.heading, state.speed)
            action, has_way = _choose(self._walls, self._fields[len(avoided)], avoided, *motion)
            if has_way or len(targets) < 3:
                break
        return action

    def _targets(self, state: ExplorerState) -> Array:
        """Points (x, y). With none, the agent turns on the spot, which also drains its battery."""
        if self._config.mode == "eat":
            return state.items[state.kinds == APPLE]
        wanted = state.grid[::-1] == 0
        if battery_after(state.effort, self._config.battery_drain) > FULL_BATTERY / 2:
            wanted &= ~state.visited[::-1]
        elif (state.position // TILE != state.spawn // TILE).any():
            return state.spawn[None]
        else:  # Home must be entered, so first leave it.
            wanted[*(state.spawn[::-1] // TILE).astype(int)] = False
        return (np.argwhere(wanted)[:, ::-1] + 0.5) * TILE


def _distance_field(grid: Array, targets: Array, poison: Array) -> Array:
    fine = np.pad(grid[::-1].repeat(_FINE, axis=0).repeat(_FINE, axis=1), 1, constant_values=1)
    fine = fine[:-2] | fine[1:-1] | fine[2:]
    blocked = fine[:, :-2] | fine[:, 1:-1] | fine[:, 2:]  # where the agent's box would hit a wall
    nearby = np.argwhere(np.ones((9, 9))) - 4
    points = (poison[:, None, ::-1] // _SPACING + nearby).astype(int)
    touching = np.hypot(*((points + 0.5) * _SPACING - poison[:, None, ::-1]).T).T < _TOUCH + 0.7
    blocked[*np.clip(points[touching], 0, np.subtract(blocked.shape, 1)).T] = 1
    sources = np.clip(targets[:, ::-1] // _SPACING, 0, np.subtract(blocked.shape, 1)).astype(int)
    return smooth_distances(blocked, sources) * _SPACING


@kernel
def _choose(
    walls: Array, field: Array, poison: Array, x: float, y: float, heading: float, speed: float
) -> tuple[int, bool]:
    """The action, and whether any heading leads to a target."""
    best, best_turns = math.inf, _HEADINGS
    here = field[int(y / _SPACING), int(x / _SPACING)]
    for turns in range(-_HEADINGS // 2 + 1, _HEADINGS // 2 + 1):
        bearing = heading + turns * TURN
        # The agent moves one axis at a time, so a corner can stop it where a line would pass.
        if not _is_safe(walls, poison, x, y, bearing, 0.0, FORWARD):
            continue
        dx, dy = math.sin(bearing), math.cos(bearing)
        way = 0.0
        while way < _SIGHT:
            way += 0.2 if way < 1.9 else 1.0  # as finely as it drives off, lest it miss a corner
            ahead_x, ahead_y = x + way * dx, y + way * dy
            half = RADIUS + min(0.5, 0.1 * (way - 0.2))
            hits_wall = box_hits_wall(walls, ahead_x, ahead_y, half)
            if hits_wall or _is_poisoned(poison, ahead_x, ahead_y):
                break
            to_go = field[int(ahead_y / _SPACING), int(ahead_x / _SPACING)]
            cost = to_go + _WAY_COST * way + _TURN_COST * abs(turns)
            if cost < best and to_go < here:
                best, best_turns = cost, turns
    side = (best_turns > 0) - (best_turns < 0)
    spin = RIGHT if best_turns >= 0 else LEFT
    if abs(best_turns) <= 3 and _is_safe(walls, poison, x, y, heading, speed, FORWARD + side):
        return FORWARD + side, True
    if not _is_safe(walls, poison, x, y, heading, speed, spin):
        spin = LEFT + RIGHT - spin
    return spin, best < math.inf


@helper
def _is_safe(
    walls: Array, poison: Array, x: float, y: float, heading: float, speed: float, action: int
) -> bool:
    """Whether the action, and then braking to one side or the other, touches nothing."""
    for brake in (LEFT, RIGHT):
        at_x, at_y, facing, pace, harmed = move(walls, x, y, heading, speed, action)
        harmed |= _is_poisoned(poison, at_x, at_y)
        while pace > 0 and not harmed:
            at_x, at_y, facing, pace, harmed = move(walls, at_x, at_y, facing, pace, brake)
            harmed |= _is_poisoned(poison, at_x, at_y)
        if not harmed:
            return True
    return False


@helper
def _is_poisoned(poison: Array, x: float, y: float) -> bool:
    touches = False
    for index in range(len(poison)):
        touches |= (poison[index, 0] - x) ** 2 + (poison[index, 1] - y) ** 2 < _TOUCH**2
    return touches
