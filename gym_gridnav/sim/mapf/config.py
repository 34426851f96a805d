"""The checked settings of a MAPF environment."""

from dataclasses import dataclass

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.sim.mapf.actions import AgentActions
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences

COLLISIONS = ("block", "priority", "allow")
BLOCK, PRIORITY, ALLOW = range(len(COLLISIONS))
GOAL_MODES = ("stay", "vanish", "respawn")
STAY, VANISH, RESPAWN = range(len(GOAL_MODES))
OBSERVATIONS = ("local", "guided", "intent", "global")
EXPERTS = ("best", "pibt")


@dataclass(frozen=True)
class MapRecipe:
    """A map that ``GENERATORS[generator]`` redraws at every reset."""

    generator: int
    shape: tuple[int, int]
    density: float


@dataclass(frozen=True)
class AnyMap:
    """Room for the maps of a level set: none is larger, or has a longer ``reach`` as a terrain."""

    shape: tuple[int, int]
    reach: int


@dataclass(frozen=True, eq=False)
class MAPFConfig(Immutable):
    map: MapRecipe | AnyMap | Array
    instance: MAPFInstance | None  # fixes the starts and goals on a fixed map
    num_agents: int
    directions: int
    strict_diagonals: bool
    collisions: int
    on_goal: int
    observation: str
    obs_radius: int
    step_reward: float
    collision_reward: float
    goal_reward: float
    max_steps: int | None  # None: worked out from the map
    expert: str = "best"
    # The rest go with a fixed map.
    starts: Array | None = None  # of the task that has these goals
    goal_sequences: GoalSequences | None = None
    start_cells: Array | None = None  # None for every free cell
    goal_cells: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.map.shape[0], self.map.shape[1]

    @property
    def actions(self) -> AgentActions:
        return AgentActions(self.directions)

    @property
    def forbids_crossing(self) -> bool:
        return self.directions == 8 and self.strict_diagonals
