"""Fast Gymnasium navigation environments. Importing this package registers their ids."""

from gym_gridnav.core.lazy import lazy_names
from gym_gridnav.envs.registry import register_all

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)

register_all()
