from .planners.mapf.solver import solve as solve
from .play import play_discrete as play_discrete
from .recording import animate_paths as animate_paths
from .recording import record as record
from .sim.mapf.actions import paths_to_actions as paths_to_actions
from .sim.mapf.instance import MAPFInstance as MAPFInstance
from .sim.mapf.instance import instance_from_scen as instance_from_scen
from .sim.mapf.validate import validate_paths as validate_paths
