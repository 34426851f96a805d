"""The ids that ``import gym_gridnav`` registers, and ``register`` for users' own."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from gym_gridnav.envs import minigrid_ids


class Entry(NamedTuple):
    summary: str
    env_class: str
    settings: Mapping[str, Any] = MappingProxyType({})
    compiled: bool = True


ENVIRONMENTS = {
    "gridnav/MAPF-v0": Entry("Bring every agent to its goal without collisions", "MAPFEnv"),
    "gridnav/LifelongMAPF-v0": Entry(
        "MAPF in which each arrival brings a new goal", "MAPFEnv", {"on_goal": "respawn"}
    ),
    "gridnav/Maze-v0": Entry("Find the target in a new perfect maze", "MazeEnv"),
    "gridnav/KeyDoor-v0": Entry("Fetch the key, then reach the door", "KeyDoorEnv"),
    "gridnav/KeyDoorCorridor-v0": Entry(
        "The same in a corridor", "KeyDoorEnv", {"level": "corridor", "blocking_walls": True}
    ),
    "gridnav/KeyDoorRooms-v0": Entry(
        "The same in ten rooms on 32×32 cells",
        "KeyDoorRoomsEnv",
        {"level": "rooms", "key_reward": True},
    ),
    "gridnav/KeyDoorRandom-v0": Entry(
        "The same in a new level each episode", "KeyDoorEnv", {"level": "random"}
    ),
    "gridnav/Beacon-v0": Entry("Walk to the beacon", "BeaconEnv", compiled=False),
    "gridnav/Freeway-v0": Entry("Cross a busy road", "FreewayEnv", {"avg_cars": 0.1}, False),
    "gridnav/Platformer-v0": Entry("Climb and jump to the goal", "PlatformerEnv", compiled=False),
    "gridnav/MazeExplorerEat-v0": Entry(
        "Eat apples and avoid poison, by range sensors", "ExplorerEnv"
    ),
    "gridnav/MazeExplorerExplore-v0": Entry(
        "Explore a maze, and get home before the battery dies", "ExplorerEnv", {"mode": "explore"}
    ),
    "gridnav/RandomMini-v0": Entry("Drive a large robot past a wedge to a pose", "RandomMiniEnv"),
    "gridnav/AisleTurn-v0": Entry("Drive it from one aisle into another", "AisleTurnEnv"),
    "gridnav/TJunction-v0": Entry("Drive it through a T-junction", "TJunctionEnv"),
    "gridnav/Corridor-v0": Entry("Drive it past three displaced boxes", "CorridorEnv"),
} | {
    minigrid_ids.PREFIX + name: Entry(summary, "MiniGridEnv", settings)
    for summary, ids in minigrid_ids.GROUPS.items()
    for name, settings in ids.items()
}


def register(env_id: str, env_class: type, **settings: Any) -> None:
    """Give a game of your own an id for ``gymnasium.make`` and ``make_vec``.

    ``settings`` are the id's defaults for the class. Registering again replaces the id's game.
    """
    gymnasium.registry.pop(env_id, None)
    _register(env_id, env_class, _VectorEntryPoint(env_class), settings)


class _VectorEntryPoint(NamedTuple):
    env_class: Any

    def __call__(self, **settings: Any) -> Any:
        from gym_gridnav.envs.vector import make_vector_env

        return make_vector_env(self.env_class, **settings)


def has_our_vector_env(spec: EnvSpec) -> bool:
    point = spec.vector_entry_point
    return isinstance(point, _VectorEntryPoint) or str(point).startswith("gym_gridnav.")


def register_all() -> None:
    for env_id, (_, name, settings, _) in ENVIRONMENTS.items():
        _register(env_id, f"gym_gridnav.envs:{name}", f"gym_gridnav.envs.vector:{name}", settings)


def _register(env_id: str, single: Any, vector: Any, settings: Mapping[str, Any]) -> None:
    gymnasium.register(
        env_id,
        entry_point=single,
        vector_entry_point=vector,
        kwargs=dict(settings),
        # The environments make both checks themselves, and each wrapper slows every step.
        order_enforce=False,
        disable_env_checker=True,
    )
