"""The Gymnasium environments."""

from typing import TYPE_CHECKING

from gym_gridnav.core.lazy import lazy_attributes

if TYPE_CHECKING:
    from gym_gridnav.envs.mapf import MAPFEnv
    from gym_gridnav.envs.maze import MazeEnv

__all__ = ["MAPFEnv", "MazeEnv"]

__getattr__ = lazy_attributes(__name__, {"MAPFEnv": ".mapf", "MazeEnv": ".maze"})
