"""The ids that ``import gym_gridnav`` registers."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import gymnasium


class Entry(NamedTuple):
    summary: str
    env_class: str
    settings: Mapping[str, Any] = MappingProxyType({})


ENVIRONMENTS = {
    "gridnav/MAPF-v0": Entry("Bring every agent to its goal without collisions", "MAPFEnv"),
    "gridnav/LifelongMAPF-v0": Entry(
        "MAPF in which each arrival brings a new goal", "MAPFEnv", {"on_goal": "respawn"}
    ),
    "gridnav/Maze-v0": Entry("Find the target in a new perfect maze", "MazeEnv"),
}


def register_all() -> None:
    for env_id, entry in ENVIRONMENTS.items():
        gymnasium.register(
            env_id,
            entry_point=f"gym_gridnav.envs:{entry.env_class}",
            vector_entry_point=f"gym_gridnav.envs.vector:{entry.env_class}",
            kwargs=dict(entry.settings),
            # The environments make both checks themselves, and each wrapper slows every step.
            order_enforce=False,
            disable_env_checker=True,
        )
