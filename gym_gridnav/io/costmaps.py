"""Costmaps from ROS maps, and from maps of free and blocked cells."""

from dataclasses import replace

from gym_gridnav.core import checks
from gym_gridnav.io.lookup import map_file_of
from gym_gridnav.io.maps import MapSource, load_map
from gym_gridnav.io.ros import read_ros_map
from gym_gridnav.sim.robot.costmap import Costmap


def load_costmap(
    path: MapSource,
    *,
    unknown: str = "obstacle",
    cell_size: float | None = None,
    resolution: float | None = None,
) -> Costmap:
    """A ROS map from its ``.yaml``, or else any map that ``load_map`` reads, also by its name.

    A ROS map's unknown cells block a robot, unless ``unknown="free"``.

    Another map's cells are ``cell_size`` metres wide (1), at about ``resolution`` (0.05).
    """
    file = map_file_of(path)
    ros = read_ros_map(file) if file else None
    if ros is None:
        sizes = checks.given(cell_size=cell_size, resolution=resolution)
        return replace(Costmap.from_grid(load_map(file or path), **sizes), unknown=unknown)
    checks.unused("with a ROS map", cell_size=cell_size, resolution=resolution)
    return replace(ros.costmap, unknown=unknown)
