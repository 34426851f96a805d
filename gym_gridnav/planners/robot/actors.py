"""Actors: objects with ``act(observation) -> Action``."""

import math
from collections import deque

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.planners.robot.clearance import Surroundings, clearance, safe_share
from gym_gridnav.planners.robot.laps import next_leg, trace_path
from gym_gridnav.planners.robot.search import COMFORT, Goal, find_route, guide_to
from gym_gridnav.planners.robot.tracking import Tracker
from gym_gridnav.sim.robot.config import PlanParams, RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.observe import observation_of
from gym_gridnav.sim.robot.progress import PURSUIT_DISTANCE
from gym_gridnav.sim.robot.robots import Action, RobotState, Tricycle
from gym_gridnav.sim.robot.state import PlanState

# The least steps between two searches: after one that succeeds; after one that fails; and after one
# that leaves no route at all, when the robot stands still and the same search would fail again.
_PATIENCE, _PATIENCE_AFTER_FAILING, _PATIENCE_WHEN_STUCK = 10, 40, 1000
_MOST_OVERSHOOT, _MOVES_TO_CHANGE_GOAL = 0.3, 5  # in moves of a route
_LONGEST_GAP = 1.0  # seconds between two observations of one episode
_PASSING_REACH = 1.0  # metres, for a waypoint that may not be the last
_STRICTEST_TASK = {"goal_spat_dist": 0.2, "goal_ang_dist": math.pi / 8}  # RandomMini's
_VIRTUAL_WHEELBASE = 0.8  # A differential drive is driven like a tricycle of that length.


class SimpleActor:
    """The starting point: straight ahead, whatever comes."""

    def act(self, observation: Observation) -> Action:
        """The command for this step."""
        return Action.from_cmds(0.5, 0.0)


class KinodynamicActor:
    """Searches for a route to the path's last pose, tracks it, and searches again if it strays.

    A path that must be driven in order is followed closely, with searches only around obstacles.
    """

    def __init__(self, params: PlanParams | None = None) -> None:
        self._params = params or PlanParams().changed(_STRICTEST_TASK)
        self._wheelbase: float = getattr(self._params.robot, "wheelbase", _VIRTUAL_WHEELBASE)
        self._model = np.array([self._params.robot.model(self._params.dt)])
        self._costmap: Costmap | None = None
        self._goal: Goal | None = None
        self._last: tuple[Observation, Action] | None = None
        self._begin()

    def act(self, observation: Observation) -> Action:
        """The command for this step."""
        step = round(observation.time / observation.dt)
        if self._last is not None and self._last[0] == observation:
            return self._last[1]
        if (
            self._last is None
            or not 0 < observation.time - self._last[0].time < _LONGEST_GAP
            or self._costmap != observation.costmap
        ):
            self._begin()
        action = Action(0, 0)
        if len(observation.path):
            state = self._foresee(observation)
            self._update_route(observation, state, step)
            if self._tracker is not None:
                room = clearance(self._near, *state[:3], COMFORT)
                action = self._made_safe(self._tracker.command(state, room, step), state)
        self._sent.append(action)
        self._last = observation, action
        return action

    def _begin(self) -> None:
        params = self._params
        self._sent: deque[Action] = deque(maxlen=params.state_delay + params.control_delay)
        self._tracker: Tracker | None = None
        self._next_search, self._is_blocked = 0, False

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
            goal = goal._replace(reach=max(_PASSING_REACH, goal.reach), turn=math.pi)
        if self._is_on_course(state, goal) or step < self._next_search:
            return
        route = self._plan(observation, (*state[:3], state.wheel_angle), goal)
        if route is not None:
            self._tracker, patience = Tracker(params, self._wheelbase, route), _PATIENCE
        else:
            patience = _PATIENCE_AFTER_FAILING if self._tracker else _PATIENCE_WHEN_STUCK
        self._next_search = step + patience

    def _is_on_course(self, state: RobotState, goal: Goal) -> bool:
        if self._tracker is None or self._is_blocked:
            return False
        fewest = -_MOST_OVERSHOOT if goal == self._goal else _MOVES_TO_CHANGE_GOAL
        return self._tracker.moves_left_on_course(state, goal.reach) > fewest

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


class RobotExpert:
    """``KinodynamicActor`` as a function from a snapshot to a point of the action space."""

    def __init__(self, config: RobotConfig) -> None:
        self._config, self._actor = config, KinodynamicActor(config.params)

    def __call__(self, state: PlanState) -> Array:
        action = self._actor.act(observation_of(state, self._config))
        low, high = self._config.params.robot.command_range
        share = (np.array([action.speed, action.steering]) - low) / (high - low)
        return np.clip(2 * share - 1, -1, 1).astype(np.float32)
