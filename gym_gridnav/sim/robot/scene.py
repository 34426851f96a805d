"""How a robot's episode looks. In pictures y points up."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import ALARM, FLOOR, WALL, Lines, Marks, Scene, Shape
from gym_gridnav.sim.robot.collision import LETHAL
from gym_gridnav.sim.robot.config import PlanParams
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import WHEEL, V
from gym_gridnav.sim.robot.robots import Tricycle
from gym_gridnav.sim.robot.state import TRAIL_INTERVAL, TRAIL_LENGTH, PlanState

_BODY, _BODY_EDGE, _TRAIL, _PATH = (176, 206, 240), (41, 119, 204), (240, 150, 10), (30, 160, 90)
_PALETTE = (FLOOR, WALL, (214, 216, 220), (250, 226, 210))
_FREE, _WALL, _UNKNOWN, _COSTLY = range(len(_PALETTE))
_SHADE_OF_COST = bytes([_FREE, *[_COSTLY] * (LETHAL - 1), _WALL, _UNKNOWN])


def state_scene(params: PlanParams, state: PlanState, largest: tuple[int, int]) -> Scene:
    costmap = Costmap(state.costmap, params.resolution, state.origin)

    def places(points: Array) -> Array:
        return costmap.cells_at(points) * (-1, 1) + (len(costmap.data) - 1, 0)

    def at_pose(shape: Array, pose: Array) -> Array:
        cos, sin = np.cos(pose[2]), np.sin(pose[2])
        return shape @ np.array([[cos, sin], [-sin, cos]]) + pose[:2]

    outline, robot = params.robot.outline, state.robot
    marked = state.t // TRAIL_INTERVAL + 1
    trail = state.trail[np.arange(max(0, marked - TRAIL_LENGTH), marked) % TRAIL_LENGTH]
    axle = np.array([[0, outline[:, 1].min()], [0, outline[:, 1].max()]]) * 0.8
    marks: list[Lines | Marks] = [
        Lines(places(at_pose(outline, state.path[-1])), _PATH, 1, closed=True),
        Lines(places(at_pose(outline, robot)), _BODY_EDGE, 2, closed=True, fill=_BODY),
        Lines(places(at_pose(axle, robot)), _BODY_EDGE, 3),
        Lines(places(state.path[state.target_index :]), _PATH, 2),
        Lines(places(np.vstack([trail, robot[:2]])), _TRAIL, 2),
        Marks(Shape.DISC, places(state.path[-1]), _PATH, 0, 9),
    ]
    if isinstance(params.robot, Tricycle):
        hub = np.array([params.robot.wheelbase, 0, robot[WHEEL]])
        wheel = at_pose(np.array([[-0.17, 0], [0.17, 0]]) * params.robot.wheelbase, hub)
        marks.append(Lines(places(at_pose(wheel, robot)), WALL, 5))
    if state.collided:
        marks.append(Marks(Shape.RING, places(state.contact), ALARM, 0, 25))
    progress = f"waypoint {state.target_index}/{len(state.path)}"
    caption = f"step {state.t}    {robot[V]:.2f} m/s    {progress}"
    return Scene(_shades(costmap), _PALETTE, marks, caption, largest=largest, continuous=True)


def costmap_scene(costmap: Costmap, caption: str) -> Scene:
    return Scene(_shades(costmap), _PALETTE, caption=caption)


def costmap_rows(costmap: Costmap) -> list[str]:
    """``.`` free, ``@`` obstacle, ``?`` unknown, ``:`` costly."""
    return [row.tobytes().decode() for row in np.frombuffer(b".@?:", np.uint8)[_shades(costmap)]]


def _shades(costmap: Costmap) -> Array:
    shades = costmap.data[::-1].tobytes().translate(_SHADE_OF_COST)  # quicker than indexing
    return np.frombuffer(shades, np.uint8).reshape(costmap.data.shape)
