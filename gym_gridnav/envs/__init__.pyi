from ..core.grid.direction import Direction as Direction
from ..planners.robot.actors import KinodynamicActor as KinodynamicActor
from ..planners.robot.actors import SimpleActor as SimpleActor
from ..sim.objects.world import GridObject as GridObject
from ..sim.objects.world import GridWorld as GridWorld
from ..sim.robot.config import PlanParams as PlanParams
from ..sim.robot.costmap import Costmap as Costmap
from ..sim.robot.observation import Observation as Observation
from ..sim.robot.providers import ContinuousRewardProvider as ContinuousRewardProvider
from ..sim.robot.providers import (
    ContinuousRewardPurePursuitProvider as ContinuousRewardPurePursuitProvider,
)
from ..sim.robot.robots import Action as Action
from ..sim.robot.robots import DifferentialDrive as DifferentialDrive
from ..sim.robot.robots import RobotState as RobotState
from ..sim.robot.robots import Tricycle as Tricycle
from ..sim.robot.state import PlanState as PlanState
from ..sim.tiles.legend import Tile as Tile
from .authoring.grid_env import GridEnv as GridEnv
from .authoring.grid_env import Outcome as Outcome
from .authoring.grid_env import State as State
from .authoring.hero_env import HeroEnv as HeroEnv
from .authoring.hero_env import create_world_from_string_map as create_world_from_string_map
from .authoring.state import GameState as GameState
from .explorer import ExplorerEnv as ExplorerEnv
from .games.beacon import BeaconEnv as BeaconEnv
from .games.freeway import FreewayEnv as FreewayEnv
from .games.platformer import PlatformerEnv as PlatformerEnv
from .key_door import KeyDoorEnv as KeyDoorEnv
from .key_door import KeyDoorRoomsEnv as KeyDoorRoomsEnv
from .mapf import MAPFEnv as MAPFEnv
from .maze import MazeEnv as MazeEnv
from .robot import AisleTurnEnv as AisleTurnEnv
from .robot import CorridorEnv as CorridorEnv
from .robot import PlanEnv as PlanEnv
from .robot import RandomMiniEnv as RandomMiniEnv
from .robot import TJunctionEnv as TJunctionEnv
