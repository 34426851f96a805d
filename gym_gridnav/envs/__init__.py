"""The Gymnasium environments."""

from typing import TYPE_CHECKING

from gym_gridnav.core.lazy import lazy_attributes

if TYPE_CHECKING:
    from gym_gridnav.envs.mapf import MAPFEnv

__all__ = ["MAPFEnv"]

__getattr__ = lazy_attributes(__name__, {"MAPFEnv": ".mapf"})
