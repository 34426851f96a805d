"""Keeping a robot on a route.

The front wheel can roll in almost any direction, so it tracks the route's front wheel, and the body
follows as a trailer does. Noise grows with speed, so the robot slows where there is little room.
The numbers were found by trial.
"""

import cmath
import math
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.geometry import clip, wrap
from gym_gridnav.planners.robot.search import STEP
from gym_gridnav.sim.robot.config import PlanParams
from gym_gridnav.sim.robot.motion import MAX_WHEEL_ANGLE, STEERING_GAIN
from gym_gridnav.sim.robot.robots import Action, RobotState, Tricycle

_X, _Y, _HEADING, _WHEEL, _ROOM = range(5)  # the columns of a route

# How far the robot may stray: a share of the room on the next moves, and near the end of the reach.
_LEAST_STRAY = 0.025  # metres
_STRAY_OF_ROOM, _STRAY_MOVES = 0.5, 8
_STRAY_OF_REACH, _LAST_MOVES = 0.4, 10

_MID_MOVE = 0.5
_REJOIN_DISTANCE = 0.2  # metres ahead at which the wheel aims to be back on the route
_LAG_CLOSED = 0.6  # the share of the wheel's error that one step should remove
_LAG_ALLOWANCE, _LEAST_LAG_SCALE = 1.4, 0.1  # It stops at a lag of allowance × (scale + room).

# Speeds are in m/s, and gains in m/s for each metre.
_CRAWL, _ROOM_GAIN, _WASTED_ROOM, _ROOM_MOVES = 0.08, 1.15, 0.03, 5
_PARKING_SPEED, _REACH_GAIN, _APPROACH_GAIN = 0.12, 0.5, 0.25
_NOISELESS_BOOST = 1.5
_TIME_MARGIN, _SPARE_SECONDS = 1.32, 2


class Tracker:
    """``route`` has a row of x, y, heading, wheel angle and clearance after each short move."""

    def __init__(self, params: PlanParams, wheelbase: float, route: Array) -> None:
        self._params, self._wheelbase, self._route = params, wheelbase, route
        self._index = 0  # of the row at which the current move starts

    def moves_left_on_course(self, state: RobotState, reach: float) -> float:
        """How many moves remain; minus infinity if the robot has strayed."""
        along, aside, _ = self._locate(state)
        before, after = self._route[self._index : self._index + 2]
        expected = before + along * (after - before)
        error = max(abs(aside), math.hypot(state.x - expected[_X], state.y - expected[_Y]))
        allowed = max(_LEAST_STRAY, _STRAY_OF_ROOM * self._room_ahead(_STRAY_MOVES))
        if (left := self._moves_left(along)) < _LAST_MOVES:
            allowed = min(allowed, _STRAY_OF_REACH * reach)
        return left if error < allowed else -math.inf

    def command(self, state: RobotState, room_here: float, step: int) -> Action:
        robot, (along, aside, bearing) = self._params.robot, self._locate(state)
        wanted = clip(wrap(self._aim(along, aside, bearing) - state.theta), MAX_WHEEL_ANGLE)
        room = min(self._room_ahead(_ROOM_MOVES), room_here)
        speed = min(robot.command_range[1, 0], self._speed(along, room, step))
        if not isinstance(robot, Tricycle):
            speed = min(speed, robot.command_range[1, 1] * self._wheelbase)
            return Action(speed * math.cos(wanted), speed * math.sin(wanted) / self._wheelbase)
        if not robot.steering_lag:
            return Action(speed, wanted)
        lag = wanted - state.wheel_angle
        steering = clip(state.wheel_angle + lag * _LAG_CLOSED / STEERING_GAIN, math.pi / 2)
        share = _LAG_ALLOWANCE - abs(lag) / (_LEAST_LAG_SCALE + room)
        return Action(speed * min(1.0, max(0.0, share)), steering)

    def _aim(self, along: float, aside: float, bearing: float) -> float:
        """The direction in which the front wheel should roll."""
        route, index = self._route, self._index
        move, following = route[index + 1], route[min(index + 2, len(route) - 1)]
        curve = (along - _MID_MOVE) * (move[_HEADING] - route[index, _HEADING])
        # The wheel turns slowly, so it starts on the next move's angle before that move begins.
        preview = max(0.0, min(1.0, along) - _MID_MOVE) * (following[_WHEEL] - move[_WHEEL])
        return bearing + curve + preview - math.atan2(aside, _REJOIN_DISTANCE)

    def _speed(self, along: float, room: float, step: int) -> float:
        """A careful speed, raised if time would otherwise run out."""
        params, metres_left = self._params, self._moves_left(along) * STEP
        parking = (
            _PARKING_SPEED + _REACH_GAIN * params.goal_spat_dist + _APPROACH_GAIN * metres_left
        )
        careful = min(_careful_speed(room), parking) * (
            1 if any(params.noise) else _NOISELESS_BOOST
        )
        seconds_needed = (STEP / _careful_speed(self._route[self._index + 1 :, _ROOM])).sum()
        seconds_left = max(1.0, (params.iteration_timeout - step) * params.dt - _SPARE_SECONDS)
        return careful * max(1.0, _TIME_MARGIN * seconds_needed / seconds_left)

    def _locate(self, state: RobotState) -> tuple[float, float, float]:
        """How far along its move the front wheel is, how far left of it, and the move's bearing."""
        here = self._front(state)
        while True:
            start, end = map(self._front, self._route[self._index : self._index + 2].tolist())
            move = end - start
            relative = (here - start) / move
            if relative.real < 1 or self._index == len(self._route) - 2:
                return relative.real, relative.imag * abs(move), math.atan2(move.imag, move.real)
            self._index += 1

    def _front(self, pose: Any) -> complex:
        """The front wheel's place, as x + iy."""
        return complex(pose[_X], pose[_Y]) + cmath.rect(self._wheelbase, pose[_HEADING])

    def _moves_left(self, along: float) -> float:
        return len(self._route) - 1 - self._index - along

    def _room_ahead(self, moves: int) -> float:
        return self._route[self._index : self._index + moves, _ROOM].min()


def _careful_speed(room: Any) -> Any:
    return _CRAWL + _ROOM_GAIN * np.maximum(0.0, room - _WASTED_ROOM)
