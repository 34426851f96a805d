"""The arrays that the MAPF rules work on, and the snapshot that users see."""

import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import episode_type
from gym_gridnav.core.batch.snapshot import NO_LEVEL, Snapshot, array_field, integer_field
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

NOBODY = NOWHERE = NO_GENERATOR = UNKNOWN = -1

EPISODE = episode_type(
    is_success=np.bool_,
    share_on_goal=np.float64,
    sum_of_costs=np.int64,
    makespan=np.int64,
    throughput=np.float64,
)
AGENT = record_type(
    cell=np.uint32,
    goal=np.uint32,
    target=np.uint32,  # where this step is taking it; otherwise its cell
    flow_goal=np.int32,  # the goal that its flow field or distances lead to, or NOWHERE
    cost=np.int64,
    last_on_goal=np.int64,
    goals_reached=np.int64,
    reward=np.float64,
    nearest=np.int32,
    stalled=np.int32,
    last_action=np.uint8,
    direction=np.uint8,  # of this step's move, if it tries one
    active=np.bool_,
    reached=np.bool_,
    success=np.bool_,
    vertex_collision=np.bool_,
    edge_collision=np.bool_,
    invalid_move=np.bool_,
)
# Between steps, no cell is claimed or being left.
TRAFFIC = record_type(claimant=np.int32, leaving=np.uint8)
# ``prefers`` has a bit for each move that leads nearer to the goal, clockwise from up.
WHEREABOUTS = record_type(row=np.int64, col=np.int64, distance=np.int64, prefers=np.int64)


class Places(NamedTuple):
    """Each is empty if it has nothing to say."""

    fixed: Array  # (1, agents, 2) each one's start and first goal
    starts: Array  # (1, cells to draw from)
    goals: Array  # (1, cells to draw from, or to visit in turn)
    spans: Array  # (1, regions or agents, 2) where each one's share of goals begins, and its length


class Intent(NamedTuple):
    """What the intent observation works out. For the others, it has no cells and no agents."""

    distances: Array  # (envs, agents, cells) to each agent's goal
    ways: Array  # (envs, cells) 1 in a dead end
    mouths: Array  # (envs, cells) the exits that may pay a toll
    whereabouts: Record  # (envs, agents)


class Scratch(NamedTuple):
    is_goal: Array  # (1, cells) 0/1, while a reset draws goals
    traffic: Record  # (1, cells)
    marks: Array  # (1, 2, cells) only for the guided observation
    queue: Array  # (1, cells) for guided, and twice that for intent
    around: Array  # (1, turns, places) from an agent's cell to those of its intent view


class World(NamedTuple):
    settings: Record  # (1,)
    episode: Record  # (envs,)
    rng: Array  # (envs, 1)
    terrain: Terrain  # one map for each env, or one fixed map for all
    places: Places
    goal_seed: Array  # (envs, 1) decides the goals that follow the first
    agents: Record  # (envs, agents)
    occupied: Array  # (envs, cells) 0/1
    flows: Array  # (envs, agents, cells) exits that lead nearer to the goal; only if guided
    intent: Intent
    scratch: Scratch


def _no_history(agents: int) -> dict[str, Array]:
    zeros = np.zeros(agents, np.int32)
    return {"last_action": zeros.astype(np.uint8), "nearest": zeros + UNKNOWN, "stalled": zeros}


@dataclass(frozen=True, eq=False)
class MAPFState(Snapshot):
    """A MAPF episode at step ``t``. Cells are (row, col)."""

    FORMAT = "gridnav/mapf"
    MIGRATIONS = (
        lambda old: old | {"level": NO_LEVEL, "goal_seed": old["rng"]},
        lambda old: old | _no_history(len(old["pos"])),
    )
    CHANCE = (*Snapshot.CHANCE, "goal_seed")

    grid: Array = array_field(np.uint8, "rows", "cols")
    pos: Array = array_field(np.int64, "agents", 2)
    goals: Array = array_field(np.int64, "agents", 2)
    active: Array = array_field(np.bool_, "agents")  # false once vanished
    reached: Array = array_field(np.bool_, "agents")  # has been paid for its current goal
    cost: Array = array_field(np.int64, "agents")  # time of last arrival; t while off its goal
    last_on_goal: Array = array_field(np.int64, "agents")  # a time; 0 if never
    goals_reached: Array = array_field(np.int64, "agents")
    vertex_collision: Array = array_field(np.bool_, "agents")  # these three: in the last step
    edge_collision: Array = array_field(np.bool_, "agents")
    invalid_move: Array = array_field(np.bool_, "agents")
    goal_seed: int = integer_field(high=2**64 - 1)  # decides the goals to come in lifelong MAPF
    # These three are kept up only with observation="intent".
    last_action: Array = array_field(np.uint8, "agents")
    nearest: Array = array_field(np.int32, "agents")  # its least distance to this goal, or -1
    stalled: Array = array_field(np.int32, "agents")  # steps since it got nearer or was on it

    @classmethod
    def start_of(cls, instance: MAPFInstance) -> MAPFState:
        own: Any = {name: np.zeros(instance.num_agents, AGENT[name]) for name in AGENT_FIELDS}
        own["active"][:] = True
        return cls(
            0,
            False,
            0,
            instance.grid,
            instance.starts,
            instance.goals,
            **own | _no_history(instance.num_agents),
            goal_seed=zlib.crc32(instance.starts.data),
        )


# The fields that the snapshot and the agent record hold alike.
AGENT_FIELDS = tuple(name for name in AGENT.names or () if name in MAPFState.__annotations__)
