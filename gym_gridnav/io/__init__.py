"""Reading and writing maps, scenarios, plans, tasks, suites, levels and costmaps."""

from gym_gridnav.io.costmaps import load_costmap
from gym_gridnav.io.instances import load_instance
from gym_gridnav.io.levels import load_level
from gym_gridnav.io.maps import load_map, save_map
from gym_gridnav.io.plans import load_paths, save_paths
from gym_gridnav.io.scenarios import load_scen, save_scen
from gym_gridnav.io.suites import load_suite
from gym_gridnav.io.tasks import load_task, save_task

__all__ = [
    "load_costmap",
    "load_instance",
    "load_level",
    "load_map",
    "load_paths",
    "load_scen",
    "load_suite",
    "load_task",
    "save_map",
    "save_paths",
    "save_scen",
    "save_task",
]
