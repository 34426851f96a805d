"""Costmaps from ROS maps, and from maps of free and blocked cells."""

from dataclasses import replace

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.io.lookup import map_file_of
from gym_gridnav.io.maps import MapSource, load_map
from gym_gridnav.io.ros import read_ros_map
from gym_gridnav.sim.robot.collision import UNKNOWN
from gym_gridnav.sim.robot.costmap import Costmap


def load_costmap(
    path: MapSource,
    *,
    unknown: str = "obstacle",
    ignore_yaw: bool = False,
    cell_size: float | None = None,
    resolution: float | None = None,
) -> Costmap:
    """A ROS map from its ``.yaml``, or else any map that ``load_map`` reads, also by its name.

    A ROS map's unknown cells are 255, which blocks a robot, or 0 with ``unknown="free"``. Its image
    is turned by the origin's yaw, unless ``ignore_yaw``.

    Another map's cells are ``cell_size`` metres wide (1), at about ``resolution`` (0.05).
    """
    unknown = checks.choice("unknown", unknown, ("obstacle", "free"))
    ignore_yaw = checks.flag("ignore_yaw", ignore_yaw)
    file = map_file_of(path)
    ros = read_ros_map(file) if file else None
    if ros is None:
        sizes = checks.given(cell_size=cell_size, resolution=resolution)
        return Costmap.from_grid(load_map(file or path), **sizes)
    checks.unused("with a ROS map", cell_size=cell_size, resolution=resolution)
    costmap = ros.pixels if ignore_yaw else ros.in_the_world()
    if unknown == "free":
        return replace(costmap, data=np.where(costmap.data == UNKNOWN, 0, costmap.data))
    return costmap
