"""The Gymnasium environments, and the classes for writing your own."""

from gym_gridnav.core.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
