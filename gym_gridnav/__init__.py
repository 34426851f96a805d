"""Fast Gymnasium navigation environments. Importing this package registers their ids."""

from typing import TYPE_CHECKING

from gym_gridnav.core.lazy import lazy_attributes
from gym_gridnav.envs.registry import register_all

if TYPE_CHECKING:
    from gym_gridnav.play import play_discrete
    from gym_gridnav.recording import animate_paths, record
    from gym_gridnav.sim.mapf.instance import MAPFInstance, instance_from_scen
    from gym_gridnav.sim.mapf.validate import validate_paths

__all__ = [
    "MAPFInstance",
    "animate_paths",
    "instance_from_scen",
    "play_discrete",
    "record",
    "validate_paths",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "MAPFInstance": ".sim.mapf.instance",
        "animate_paths": ".recording",
        "instance_from_scen": ".sim.mapf.instance",
        "play_discrete": ".play",
        "record": ".recording",
        "validate_paths": ".sim.mapf.validate",
    },
)

register_all()
