"""Drawing the built-in sites."""

import math

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.geometry import wrap
from gym_gridnav.core.jit.compiler import helper, inlined, kernel
from gym_gridnav.core.jit.random import draw_below, draw_in, draw_normal, draw_uniform
from gym_gridnav.sim.robot.collision import LETHAL, cell_of, find_contact, words_per_row
from gym_gridnav.sim.robot.sites import AISLE, JUNCTION, MARGIN, MINI, POSES_PER_ARM
from gym_gridnav.sim.robot.state import ANY, Ground, World

MOST_WALLS = 14
_WALL_THICKNESS = 0.05
_MINI_SIDE, _MINI_REACH, _MINI_TRIES = 5.5, 1.75, 1000


@inlined
def draw_site(world: World) -> None:
    settings, rng = world.settings, world.rng
    points, walls = world.scratch.points, world.scratch.walls
    if settings.world_seed != ANY:
        rng = world.scratch.rng
        rng[0] = settings.world_seed
    for _ in range(_MINI_TRIES):
        if settings.site == MINI:
            poses, lines = _sketch_mini(points, walls, rng)
        elif settings.site == AISLE:
            poses, lines = _sketch_aisle(points, walls, settings.ranges, rng)
        elif settings.site == JUNCTION:
            poses, lines = _sketch_junction(points, walls, settings.ranges, settings.route, rng)
        else:
            poses, lines = _sketch_corridor(points, walls, rng)
        _build_map(world.ground, walls[:lines], settings.site == MINI)
        if settings.site != MINI or _is_fair(world):
            break
    world.progress.waypoints = refine_path(points[:poses], settings.path_delta, world.ground.path)


@kernel
def refine_path(points: Array, delta: float, path: Array) -> int:
    """Cut long segments into equal parts, which keep their segment's first heading."""
    count = 0
    for index in range(len(points)):
        start, end = points[index], points[min(index + 1, len(points) - 1)]
        length = math.hypot(end[0] - start[0], end[1] - start[1])
        parts = int(length / delta) + 1 if length > delta else 1
        for part in range(parts):
            x, y = (end[0] - start[0]) * part / parts, (end[1] - start[1]) * part / parts
            _put(path[count], start[0] + x, start[1] + y, start[2])
            count += 1
    return count


@helper
def _put(pose: Array, x: float, y: float, theta: float) -> None:
    pose[0], pose[1], pose[2] = x, y, theta


@helper
def _wall(line: Array, x: float, y: float, end_x: float, end_y: float) -> None:
    line[0], line[1], line[2], line[3] = x, y, end_x, end_y


@kernel
def _sketch_mini(points: Array, walls: Array, rng: Array) -> tuple[int, int]:
    """Two rays that form a hollow wedge, with the start and the goal outside it."""
    while True:
        apex_x, apex_y = draw_in(rng, -1.5, 1.5), draw_in(rng, -1.5, 1.5)
        bearing, opening = draw_in(rng, 0, math.tau), draw_in(rng, math.pi / 8, math.pi)
        on_circle = draw_uniform(rng) < 0.7
        for _ in range(100):  # Only the ends are redrawn, so that wide wedges are not made rare.
            angle, outside = draw_in(rng, 0, math.tau), True
            for end in range(2):
                if on_circle:
                    x = _MINI_REACH * math.cos(angle + end * math.pi)
                    y = _MINI_REACH * math.sin(angle + end * math.pi)
                else:
                    x = draw_in(rng, -_MINI_REACH, _MINI_REACH)
                    y = draw_in(rng, -_MINI_REACH, _MINI_REACH)
                outside &= (math.atan2(y - apex_y, x - apex_x) - bearing) % math.tau > opening
                points[end, 0], points[end, 1] = x, y
            if outside:
                break
        if outside:
            break
    heading = math.atan2(points[1, 1] - points[0, 1], points[1, 0] - points[0, 0])
    for end in range(2):
        points[end, 2] = wrap(heading + draw_in(rng, -math.pi / 4, math.pi / 4))
        ray = bearing + end * opening
        _wall(walls[end], apex_x, apex_y, apex_x + 7 * math.cos(ray), apex_y + 7 * math.sin(ray))
    return 2, 2


@helper
def _is_fair(world: World) -> bool:
    """Whether neither end collides, and the start is not already the goal."""
    ground, settings = world.ground, world.settings
    ends, corners = world.scratch.points, world.scratch.corners
    for end in range(2):
        x, y, theta = ends[end, 0], ends[end, 1], ends[end, 2]
        if find_contact(ground.frame, ground.bits, world.footprint, corners, x, y, theta)[0] >= 0:
            return False
    distance = math.hypot(ends[1, 0] - ends[0, 0], ends[1, 1] - ends[0, 1])
    turn = abs(wrap(ends[1, 2] - ends[0, 2]))
    return distance >= settings.goal_spat_dist or turn >= settings.goal_ang_dist


@helper
def _draw_measure(rng: Array, ranges: Array, index: int) -> float:
    return draw_in(rng, ranges[index, 0], ranges[index, 1])


@kernel
def _sketch_aisle(points: Array, walls: Array, ranges: Array, rng: Array) -> tuple[int, int]:
    """A main aisle along y with a branch to the right, then mirrored and turned."""
    h, w = _draw_measure(rng, ranges, 0) / 2, _draw_measure(rng, ranges, 1) / 2
    angle, d = _draw_measure(rng, ranges, 2), _draw_measure(rng, ranges, 3)
    slope, reach = math.tan(angle), _draw_measure(rng, ranges, 4) / math.cos(angle)
    _wall(walls[0], -d, -h, -d, h)
    for index, side in ((1, -1), (3, 1)):
        _wall(walls[index], d, side * h, d, d * slope + side * reach)
        _wall(walls[index + 1], d, d * slope + side * reach, w, w * slope + side * reach)
    _put(points[0], 0.0, -h, math.pi / 2)
    _put(points[1], 0.0, d * slope - reach, math.pi / 2)
    _put(points[2], d, d * slope, angle)
    _put(points[3], w * math.cos(angle), w * math.sin(angle), angle)

    flip_x = -1.0 if _draw_measure(rng, ranges, 5) > 0.5 else 1.0
    flip_y = -1.0 if _draw_measure(rng, ranges, 6) > 0.5 else 1.0
    turn = _draw_measure(rng, ranges, 7)
    for index in range(5):
        _transform(walls[index], flip_x, flip_y, turn)
        _transform(walls[index][2:], flip_x, flip_y, turn)
    for index in range(4):
        pose = points[index]
        _transform(pose, flip_x, flip_y, turn)
        pose[2] = wrap(math.atan2(flip_y * math.sin(pose[2]), flip_x * math.cos(pose[2])) + turn)
    return 4, 5


@helper
def _transform(point: Array, flip_x: float, flip_y: float, turn: float) -> None:
    x, y, cos, sin = flip_x * point[0], flip_y * point[1], math.cos(turn), math.sin(turn)
    point[0], point[1] = x * cos - y * sin, x * sin + y * cos


@kernel
def _sketch_junction(
    points: Array, walls: Array, ranges: Array, route: int, rng: Array
) -> tuple[int, int]:
    """A T, and a path inward along one arm and outward along another."""
    height, width, stem, bar = ranges[0, 0], ranges[1, 0], ranges[2, 0], ranges[3, 0]
    neck, left, right = height - bar, (stem - width) / 2, (stem + width) / 2
    _wall(walls[0], stem, 0.0, stem, neck)
    _wall(walls[1], stem, neck, right, neck)
    _wall(walls[2], 0.0, 0.0, 0.0, neck)
    _wall(walls[3], 0.0, neck, left, neck)
    _wall(walls[4], left, height, right, height)

    middle = height - bar / 2
    arms = (
        (stem / 2, 0.0, stem / 2, neck),
        (left, middle, 0.0, middle),
        (right, middle, stem, middle),
    )
    inward, other = divmod(draw_below(rng, 6) if route == ANY else route, 2)
    for leg in range(2):
        x, y, end_x, end_y = arms[inward if leg == 0 else other + (other >= inward)]
        if leg == 1:
            x, y, end_x, end_y = end_x, end_y, x, y
        heading = wrap(math.atan2(end_y - y, end_x - x))
        for index in range(POSES_PER_ARM):
            share = index / (POSES_PER_ARM - 1)
            pose = points[leg * POSES_PER_ARM + index]
            _put(pose, x + share * (end_x - x), y + share * (end_y - y), heading)
    for axis in range(2):
        points[0, axis] += draw_normal(rng, ranges[4, 0] ** 2)
    return 2 * POSES_PER_ARM, 5


@kernel
def _sketch_corridor(points: Array, walls: Array, rng: Array) -> tuple[int, int]:
    """A straight corridor, whose centre line is the path, with three boxes out of place."""
    _wall(walls[0], 0.0, -1.6, 16.0, -1.6)
    _wall(walls[1], 0.0, 1.6, 16.0, 1.6)
    for box in range(3):
        x = 4.5 + 3.5 * box + draw_in(rng, -0.4, 0.4)
        y = 0.55 * (-1) ** box + draw_in(rng, -0.5, 0.5)
        turn = draw_in(rng, 0, math.tau)
        for side in range(4):
            a, b, radius = turn + side * math.pi / 2, turn + (side + 1) * math.pi / 2, 0.42
            start_x, start_y = x + radius * math.cos(a), y + radius * math.sin(a)
            end_x, end_y = x + radius * math.cos(b), y + radius * math.sin(b)
            _wall(walls[2 + 4 * box + side], start_x, start_y, end_x, end_y)
    _put(points[0], 1.0, 0.0, 0.0)
    _put(points[1], 15.0, 0.0, 0.0)
    return 2, MOST_WALLS


@kernel
def _build_map(ground: Ground, walls: Array, is_mini: bool) -> None:
    frame = ground.frame
    left = bottom = -_MINI_SIDE / 2 if is_mini else math.inf
    right = top = -left
    for index in range(0 if is_mini else 2 * len(walls)):
        x, y = walls[index // 2, index % 2 * 2], walls[index // 2, index % 2 * 2 + 1]
        left, right = min(left, x - MARGIN), max(right, x + MARGIN)
        bottom, top = min(bottom, y - MARGIN), max(top, y + MARGIN)
    frame.x, frame.y = left, bottom
    frame.rows, frame.cols = cell_of(frame, right, top)
    words = words_per_row(frame.cols)
    ground.data[: frame.rows * frame.cols] = 0
    ground.bits[: frame.rows * words] = 0

    thickness = max(1, int(_WALL_THICKNESS / frame.resolution))
    for index in range(len(walls)):
        first_row, first_col = cell_of(frame, walls[index, 0], walls[index, 1])
        last_row, last_col = cell_of(frame, walls[index, 2], walls[index, 3])
        steps = max(1, abs(last_row - first_row), abs(last_col - first_col))
        for step in range(steps + 1):
            low_row = first_row + round((last_row - first_row) * step / steps) - thickness // 2
            low_col = first_col + round((last_col - first_col) * step / steps) - thickness // 2
            for row in range(max(0, low_row), min(frame.rows, low_row + thickness)):
                for col in range(max(0, low_col), min(frame.cols, low_col + thickness)):
                    ground.data[row * frame.cols + col] = LETHAL
                    ground.bits[row * words + (col >> 6)] |= 1 << (col & 63)
