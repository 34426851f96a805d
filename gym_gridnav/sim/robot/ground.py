"""Allocates the costmaps and paths of a batch."""

import dataclasses
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.levels import largest
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_cells, check_memory
from gym_gridnav.sim.robot.collision import FRAME, lethal_bits, words_per_row
from gym_gridnav.sim.robot.config import PlanParams, RobotConfig
from gym_gridnav.sim.robot.generate import refine_path
from gym_gridnav.sim.robot.progress import PURSUIT_DISTANCE, distances_along, next_target
from gym_gridnav.sim.robot.sites import POSES_PER_ARM, AnySite, DrawnSite, GivenSite, JunctionSite
from gym_gridnav.sim.robot.state import Ground, PlanState


def given_ground(site: GivenSite, config: RobotConfig) -> Ground:
    """The user's costmap and path, once the robot is known to be able to start there."""
    costmap, start, params = site.costmap, site.path[0], config.params
    length = distances_along(site.path)[-1]
    room = int(length / params.longest_segment) + len(site.path) + 1
    check_memory(240 * room, f"a path of {length:.0f} m")
    path = np.empty((room, 3))
    path = path[: refine_path(np.array(site.path), params.longest_segment, path)]
    cell = np.rint(costmap.cells_at(start))
    if (cell < 0).any() or (cell >= costmap.data.shape).any():
        raise SettingError(f"the path starts at {start[:2].tolist()}, off the costmap")
    if params.robot.collides(costmap, start):
        raise SettingError(f"the robot collides at the start of the path, {start.tolist()}")
    _check_not_over(path, config)
    frames = np.array([costmap.frame()], FRAME)
    data, bits = costmap.data.reshape(1, -1).copy(), lethal_bits(costmap.obstacles())[None]
    return Ground(frames, data, bits, path[None])


def _check_not_over(path: Array, config: RobotConfig) -> None:
    rules = SimpleNamespace(**vars(config.params) | {"in_order": config.in_order})
    if next_target(rules, path, 0, path[0]) == len(path):
        raise SettingError(
            "the path ends where it starts, and is too short for a lap: lower goal_spat_dist"
        )
    farthest = np.hypot(*(path - path[0]).T[:2]).max()
    if config.in_order and config.params.is_pursuit and farthest <= PURSUIT_DISTANCE:
        raise SettingError(
            f"the lap is too small for reward='pursuit', which looks {PURSUIT_DISTANCE:g} m ahead"
        )


def room_for(site: DrawnSite, params: PlanParams) -> AnySite:
    """For any world that the site draws."""
    height, width, length = site.bounds()
    rows, cols = (int(side / params.resolution) + 2 for side in (height, width))
    poses = 2 * POSES_PER_ARM if isinstance(site, JunctionSite) else 0
    check_cells(rows, cols)
    if params.resolution > 0.5:
        raise SettingError(
            f"a resolution of {params.resolution} m is too coarse for a built-in world"
        )
    return AnySite(rows, cols, int(length / params.longest_segment) + poses + 8, 0.0)


def holding(config: RobotConfig, levels: Sequence[PlanState]) -> RobotConfig:
    """These settings, with another site if theirs has no room for the levels."""
    rows, cols = largest(level.costmap.shape for level in levels)
    waypoints = max(len(level.path) for level in levels)
    origin = max(float(np.abs(level.origin).max()) for level in levels)
    if isinstance(config.site, DrawnSite):
        room = room_for(config.site, config.params)
        is_near = origin <= max(room.rows, room.cols) * config.params.resolution
        if is_near and rows <= room.rows and cols <= room.cols and waypoints <= room.waypoints:
            return config
    params = dataclasses.replace(config.params, in_order=config.in_order)
    return RobotConfig(AnySite(rows, cols, waypoints, origin), params, config.observation)


def blank_ground(room: AnySite, params: PlanParams, maps: int) -> Ground:
    rows, cols, waypoints = room.rows, room.cols, room.waypoints
    check_memory(maps * (2 * rows * cols + 24 * waypoints), f"{maps} maps at this resolution")
    return Ground(
        frame=np.array([(0, 0, room.origin, room.origin, params.resolution)] * maps, FRAME),
        data=np.zeros((maps, rows * cols), np.uint8),
        bits=np.zeros((maps, rows * words_per_row(cols)), np.int64),
        path=np.zeros((maps, waypoints, 3)),
    )
