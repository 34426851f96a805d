"""Actors: objects with ``act(observation) -> Action``."""

import math
from collections import deque
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.geometry import clip, wrap
from gym_gridnav.planners.robot.clearance import Surroundings, clearance, safe_share
from gym_gridnav.planners.robot.laps import next_leg, trace_path
from gym_gridnav.planners.robot.search import COMFORT, STEP, Goal, find_route, guide_to
from gym_gridnav.sim.robot.config import PlanParams, RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import MAX_WHEEL_ANGLE, STEERING_GAIN
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.observe import observation_of
from gym_gridnav.sim.robot.progress import PURSUIT_DISTANCE
from gym_gridnav.sim.robot.robots import Action, RobotState, Tricycle
from gym_gridnav.sim.robot.state import PlanState

_PATIENCE = 10  # steps between two searches, at the least
_VIRTUAL_WHEELBASE = 0.8  # A differential drive is driven like a tricycle of that length.


class SimpleActor:
    """The starting point: straight ahead, whatever comes."""

    def act(self, observation: Observation) -> Action:
        return Action.from_cmds(0.5, 0.0)


class KinodynamicActor:
    """Searches for a route to the path's last pose, tracks it, and searches again if it strays.

    A path that must be driven in order is followed closely, with searches only around obstacles.

    The front wheel can roll in almost any direction, so it tracks the route's front wheel, and the
    body follows as a trailer does. Noise grows with speed, so it slows where there is little room.
    """

    def __init__(self, params: PlanParams | None = None) -> None:
        self._params = params or PlanParams(goal_spat_dist=0.2, goal_ang_dist=math.pi / 8)
        self._wheelbase: float = getattr(self._params.robot, "wheelbase", _VIRTUAL_WHEELBASE)
        self._model = np.array([self._params.robot.model(self._params.dt)])
        self._costmap: Costmap | None = None
        self._goal: Goal | None = None
        self._last: tuple[Observation, Action] | None = None
        self._begin()

    def act(self, observation: Observation) -> Action:
        step = round(observation.time / observation.dt)
        if self._last is not None and self._last[0] == observation:
            return self._last[1]
        if (
            self._last is None
            or not 0 < observation.time - self._last[0].time < 1
            or self._costmap != observation.costmap
        ):
            self._begin()
        action = Action(0, 0)
        if len(observation.path):
            state = self._foresee(observation)
            self._update_route(observation, state, step)
            if self._route is not None:
                action = self._made_safe(self._track(self._route, state, step), state)
        self._sent.append(action)
        self._last = observation, action
        return action

    def _begin(self) -> None:
        params = self._params
        self._sent: deque[Action] = deque(maxlen=params.state_delay + params.control_delay)
        self._route: Array | None = None
        self._next_search, self._index, self._is_blocked = 0, 0, False

    def _foresee(self, observation: Observation) -> RobotState:
        """The state in which the next command will take effect."""
        state, robot = observation.robot_state, self._params.robot
        for action in self._sent:
            state = robot.step(state, action, observation.dt)
        if not isinstance(robot, Tricycle):
            state = state._replace(
                wheel_angle=math.atan2(state.omega * self._wheelbase, abs(state.v))
            )
        return state

    def _update_route(self, observation: Observation, state: RobotState, step: int) -> None:
        params = self._params
        if self._costmap != observation.costmap:
            self._costmap, self._goal = observation.costmap, None
            self._near = Surroundings.of(observation.costmap.upright(), params.robot.outline)
        goal = Goal(
            tuple(observation.path[-1].tolist()), params.goal_spat_dist, params.goal_ang_dist
        )
        if params.is_pursuit and math.dist(goal.pose[:2], observation.pose[:2]) > PURSUIT_DISTANCE:
            goal = goal._replace(reach=max(1.0, goal.reach), turn=math.pi)  # It may not be the end.
        route = None if self._is_blocked else self._route
        on_course = route is not None and self._is_on_course(route, state, goal)
        if on_course or step < self._next_search:
            return
        route = self._plan(observation, (*state[:3], state.wheel_angle), goal)
        if route is not None:
            self._route, self._index, self._next_search = route, 0, step + _PATIENCE
            return
        # Without any route the robot stands still, and the same search would fail again.
        self._next_search = step + (4 * _PATIENCE if self._route is not None else 100 * _PATIENCE)

    def _plan(self, observation: Observation, start: tuple[float, ...], goal: Goal) -> Array | None:
        near, path = self._near, observation.path
        if observation.in_order and not self._params.is_pursuit:
            if (route := trace_path(near, path, goal.reach, self._wheelbase, start)) is not None:
                self._goal = None
                return route
            goal = next_leg(near, path, observation.pose, goal)
        if goal != self._goal:
            self._goal, self._guide = goal, guide_to(near, goal)
        return find_route(near, self._guide, goal, self._wheelbase, start)

    def _made_safe(self, action: Action, state: RobotState) -> Action:
        """The action, at a speed from which the robot could still stop."""
        share = safe_share(self._near, self._model, np.array(state), action.speed, action.steering)
        self._is_blocked = share == 0
        is_tricycle = isinstance(self._params.robot, Tricycle)
        return Action(share * action.speed, action.steering * (1 if is_tricycle else share))

    def _front(self, poses: Array) -> Array:
        return poses[..., :2] + self._wheelbase * np.stack(
            [np.cos(poses[..., 2]), np.sin(poses[..., 2])], -1
        )

    def _locate(self, route: Array, state: RobotState) -> tuple[float, float, float]:
        """How far along its move the front wheel is, how far left of it, and the move's bearing."""
        here = self._front(np.array(state[:3]))
        while True:
            start, end = self._front(route[self._index : self._index + 2])
            (dx, dy), (x, y) = (end - start).tolist(), (here - start).tolist()
            length = math.hypot(dx, dy)
            along = (x * dx + y * dy) / length**2
            if along < 1 or self._index == len(route) - 2:
                return along, (y * dx - x * dy) / length, math.atan2(dy, dx)
            self._index += 1

    def _is_on_course(self, route: Array, state: RobotState, goal: Goal) -> bool:
        along, aside, _ = self._locate(route, state)
        before, after = route[self._index : self._index + 2]
        expected = before + along * (after - before)
        error = max(abs(aside), math.hypot(state.x - expected[0], state.y - expected[1]))
        room = route[self._index : self._index + 8, 4].min()
        remaining = len(route) - 1 - self._index - along
        allowed = min(max(0.025, 0.5 * room), 0.4 * goal.reach if remaining < 10 else math.inf)
        return error < allowed and remaining > (-0.3 if goal == self._goal else 5)

    def _track(self, route: Array, state: RobotState, step: int) -> Action:
        params, robot = self._params, self._params.robot
        along, aside, bearing = self._locate(route, state)
        # The wheel turns slowly, so it starts on the next move's angle before that move begins.
        move, following = route[self._index + 1], route[min(self._index + 2, len(route) - 1)]
        curve = (along - 0.5) * (move[2] - route[self._index, 2])
        preview = max(0.0, min(1.0, along) - 0.5) * (following[3] - move[3])
        wanted = wrap(bearing + curve + preview - math.atan2(aside, 0.2) - state.theta)
        wanted = clip(wanted, MAX_WHEEL_ANGLE)

        top = robot.command_range[1, 0]
        room = min(
            route[self._index : self._index + 5, 4].min(),
            clearance(self._near, *state[:3], COMFORT),
        )
        remaining = (len(route) - 1 - self._index - along) * STEP
        careful = min(_careful_speed(room), 0.12 + params.goal_spat_dist / 2 + 0.25 * remaining)
        if not any(params.noise):
            careful *= 1.5
        seconds_needed = 1.2 * (STEP / _careful_speed(route[self._index + 1 :, 4])).sum()
        seconds_left = max(1.0, (params.iteration_timeout - step) * params.dt - 2)
        speed = min(top, careful * max(1.0, 1.1 * seconds_needed / seconds_left))
        if not isinstance(robot, Tricycle):
            speed = min(speed, robot.command_range[1, 1] * self._wheelbase)
            return Action(speed * math.cos(wanted), speed * math.sin(wanted) / self._wheelbase)
        lag = wanted - state.wheel_angle
        if not robot.steering_lag:
            return Action(speed, wanted)
        steering = clip(state.wheel_angle + lag * 0.6 / STEERING_GAIN, math.pi / 2)
        return Action(speed * min(1.0, max(0.0, 1.4 - abs(lag) / (0.1 + room))), steering)


def _careful_speed(room: Any) -> Any:
    return 0.08 + 1.15 * np.maximum(0.0, room - 0.03)


class RobotExpert:
    """``KinodynamicActor`` as a function from a snapshot to a point of the action space."""

    def __init__(self, config: RobotConfig) -> None:
        self._config, self._actor = config, KinodynamicActor(config.params)

    def __call__(self, state: PlanState) -> Array:
        action = self._actor.act(observation_of(state, self._config))
        low, high = self._config.params.robot.command_range
        share = (np.array([action.speed, action.steering]) - low) / (high - low)
        return np.clip(2 * share - 1, -1, 1).astype(np.float32)
