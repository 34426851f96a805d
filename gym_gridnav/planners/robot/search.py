"""Hybrid A* (Dolgov, Thrun, Montemerlo and Diebel, IJRR 2010) for a robot that cannot reverse.

A move rolls the front wheel a short way at one steering angle. The tightest nearly turn on the
spot. Nodes keep their exact poses, and only the cheapest in each small box of poses is expanded.
"""

import math
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.geometry import wrap
from gym_gridnav.core.grid.distances import smooth_distances
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.heap import pop, push
from gym_gridnav.planners.robot.clearance import Surroundings, clearance
from gym_gridnav.sim.robot.collision import is_on_map

STEP = 0.15  # metres of the front wheel's travel
COMFORT = 0.3  # a move costs extra with less clearance than this

_ANGLES = np.radians([0, 6, -6, 15, -15, 30, -30, 45, -45, 60, -60, 72, -72, 83, -83])
SHARPEST = float(_ANGLES.max())
_HEADINGS = 72
_GUIDE_CELL = 0.09
_GREED = 1.6
_STEERING_COST = 0.25  # metres for each radian that the wheel turns
_EDGE_MARGIN = 0.12
# Each try's size of box in metres, and its most nodes. The first nearly always suffices.
_TRIES = ((0.09, 1 << 16), (0.09, 1 << 19), (0.045, 1 << 21))
_EXPANSIONS_PER_CALL = 10_000
_NONE = -1

_NODE = record_type(
    x=np.float64, y=np.float64, theta=np.float64, wheel=np.float32, room=np.float32,
    cost=np.float32, parent=np.int32, is_end=np.bool_,
)  # fmt: skip
_TASK = record_type(
    x=np.float64, y=np.float64, theta=np.float64, reach=np.float64, turn=np.float64,
    wheelbase=np.float64, box=np.float64, guide_step=np.int64,
)  # fmt: skip


class Goal(NamedTuple):
    pose: tuple[float, ...]
    reach: float  # the tolerances of distance and heading
    turn: float


class _Search(NamedTuple):
    task: Record  # (1,)
    guide: Array  # the axle's distance to the goal around obstacles, on a coarser grid
    nodes: Record
    heap: Array  # a node's estimate in the high bits, and its index in the low
    boxes: Array  # a hash table of the least cost known for each box of poses; 0 if none
    counts: Array  # of nodes and of heap entries


def guide_to(near: Surroundings, goal: Goal) -> Array:
    """The distances to the goal for a disc that fits in the footprint."""
    frame, border = near.frame[0], near.border
    step = _guide_step(near)
    cell = step * frame["resolution"]
    sampled = near.distance[border:-border:step, border:-border:step]
    blocked = sampled < max(cell, np.hypot(*near.rim.T).min() - cell)
    target = (np.array(goal.pose[1::-1]) - (frame["y"], frame["x"])) / cell
    target = np.clip(target.round(), 0, np.subtract(blocked.shape, 1)).astype(int)
    rows, cols = np.ogrid[: blocked.shape[0], : blocked.shape[1]]
    if blocked[*target]:  # The tolerance may still reach open ground.
        blocked &= np.hypot(rows - target[0], cols - target[1]) * cell > goal.reach
    return smooth_distances(blocked.view(np.uint8), target[None]) * np.float32(cell)


def _guide_step(near: Surroundings) -> int:
    return max(1, round(_GUIDE_CELL / near.frame[0]["resolution"]))


def find_route(
    near: Surroundings, guide: Array, goal: Goal, wheelbase: float, start: tuple[float, ...]
) -> Array | None:
    """Rows of (x, y, θ, wheel angle, clearance) from ``start``, which is the first four."""
    routes = (_search(near, guide, goal, wheelbase, start, *sizes) for sizes in _TRIES)
    return next((route for route in routes if route is not None), None)


def _search(
    near: Surroundings,
    guide: Array,
    goal: Goal,
    wheelbase: float,
    start: tuple[float, ...],
    box: float,
    most: int,
) -> Array | None:
    task = np.array([(*goal.pose, goal.reach, goal.turn, wheelbase, box, _guide_step(near))], _TASK)
    nodes, heap = np.empty(most, _NODE), np.empty(most + 1, np.int64)
    room = max(0, clearance(near, start[0], start[1], start[2], COMFORT))
    nodes[0], heap[1] = (*start, room, 1, _NONE, False), 0
    search = _Search(task, guide, nodes, heap, np.zeros(8 * most, np.float32), np.ones(2, np.int64))
    end = _NONE
    while end == _NONE:
        if search.counts[1] == 0 or search.counts[0] > most - 2 * len(_ANGLES):
            return None
        end = _continue(near, search)
    chain = [end]
    while chain[-1]:
        chain.append(nodes["parent"][chain[-1]])
    route = nodes[chain[:0:-1]]  # The end node only repeats its parent.
    return np.column_stack([route[name] for name in ("x", "y", "theta", "wheel", "room")])


@kernel
def _continue(near: Surroundings, search: _Search) -> int:
    """Search for a while; return the end node once it is the cheapest open one."""
    for _ in range(_EXPANSIONS_PER_CALL):
        if search.counts[1] == 0 or search.counts[0] > len(search.nodes) - 2 * len(_ANGLES):
            break
        index = pop(search.heap, search.counts[1]) & 0xFFFFFFFF
        search.counts[1] -= 1
        node = search.nodes[index]
        if node.is_end:
            return index
        if index == 0 or node.cost <= search.boxes[_box(search, node.x, node.y, node.theta)]:
            for wheel in _ANGLES:
                _try_move(near, search, index, wheel)
    return _NONE


@helper
def roll(
    x: float, y: float, theta: float, wheel: float, way: float, wheelbase: float
) -> tuple[float, float, float]:
    """The pose after the front wheel has rolled a short ``way``."""
    turn, ahead = way * math.sin(wheel) / wheelbase, way * math.cos(wheel)
    return (
        x + ahead * math.cos(theta + turn / 2),
        y + ahead * math.sin(theta + turn / 2),
        theta + turn,
    )


@helper
def _try_move(near: Surroundings, search: _Search, index: int, wheel: float) -> None:
    task, parent, frame = search.task[0], search.nodes[index], near.frame[0]
    x, y, theta = roll(parent.x, parent.y, parent.theta, wheel, STEP, task.wheelbase)
    cost = parent.cost + STEP + _STEERING_COST * abs(wheel - parent.wheel)
    box = _box(search, x, y, theta)
    if 0 < search.boxes[box] <= cost or not is_on_map(frame, x, y):
        return
    cell = frame.resolution * task.guide_step
    row = min(int((y - frame.y) / cell + 0.5), search.guide.shape[0] - 1)
    to_go = search.guide[row, min(int((x - frame.x) / cell + 0.5), search.guide.shape[1] - 1)]
    if to_go == math.inf:
        return
    room = clearance(near, x, y, theta, COMFORT)
    if 0 <= min(room, parent.room) < STEP:  # The nose could pass a wall's end between two poses.
        half_x, half_y, half_theta = roll(
            parent.x, parent.y, parent.theta, wheel, STEP / 2, task.wheelbase
        )
        room = min(room, clearance(near, half_x, half_y, half_theta, COMFORT))
    if room < 0:
        return
    near_edge = not (
        is_on_map(frame, x - _EDGE_MARGIN, y - _EDGE_MARGIN)
        and is_on_map(frame, x + _EDGE_MARGIN, y + _EDGE_MARGIN)
    )
    tightness = 1 - room / COMFORT
    cost += STEP * (2 * tightness**2 + 40 * tightness**10 + 20 * near_edge)
    if 0 < search.boxes[box] <= cost:
        return

    child = search.nodes[search.counts[0]]
    child.x, child.y, child.theta, child.wheel, child.room = x, y, theta, wheel, room
    child.cost, child.parent, child.is_end = cost, index, False
    search.boxes[box] = child.cost
    off_course = abs(wrap(theta - task.theta))
    estimate = math.hypot(
        max(0.0, to_go - task.reach / 2), task.wheelbase * max(0.0, off_course - task.turn / 2)
    )
    _open(search, cost + _GREED * estimate)

    # Ending is a move too, which costs more the less of the tolerance it leaves for errors.
    dx, dy = x - task.x, y - task.y
    used = max(math.hypot(dx, dy) / task.reach, off_course / task.turn)
    if used < 0.9 and dx * math.cos(task.theta) + dy * math.sin(task.theta) >= 0:
        end = search.nodes[search.counts[0]]
        end.parent, end.is_end = search.counts[0] - 1, True
        _open(search, cost + 6 * max(0.0, used - 0.35) ** 2)


@helper
def _box(search: _Search, x: float, y: float, theta: float) -> int:
    size = search.task[0].box
    heading = math.floor(theta / math.tau * _HEADINGS) % _HEADINGS
    key = (math.floor(x / size) * 2_654_435_761 + math.floor(y / size)) * _HEADINGS + heading
    return key & (len(search.boxes) - 1)


@helper
def _open(search: _Search, estimate: float) -> None:
    """Open the node in the first unused row."""
    counts = search.counts
    counts[1] = push(search.heap, counts[1], int(estimate * 1024) << 32 | counts[0])
    counts[0] += 1
