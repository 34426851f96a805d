"""What a planner is told."""

from dataclasses import dataclass

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.plain import Plain, adding
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import STATE_SIZE
from gym_gridnav.sim.robot.robots import RobotState


@dataclass(frozen=True, eq=False)
class Observation(Plain):
    """All that a robot's actor may know at one step."""

    FORMAT = "gridnav/robot-observation"
    MIGRATIONS = (adding(in_order=False),)

    pose: Array  # (x, y, θ), as of pose_delay steps ago
    path: Array  # (waypoints, 3): those still to reach; in pursuit, those up to the one pursued
    costmap: Costmap
    robot_state: RobotState  # as of state_delay steps ago
    time: float
    dt: float
    in_order: bool = False  # whether the path must be driven all the way round

    def __post_init__(self) -> None:
        self._require("costmap", Costmap)
        state = checks.finite_array("robot_state", self.robot_state, STATE_SIZE)
        self._set(
            pose=checks.finite_array("pose", self.pose, 3),
            path=checks.finite_array("path", self.path, None, 3),
            robot_state=RobotState(*state.tolist()),
            time=checks.number("time", self.time, 0),
            dt=checks.number("dt", self.dt, 0),
            in_order=checks.flag("in_order", self.in_order),
        )
