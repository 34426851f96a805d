"""Angles and ranges, for the families that move continuously."""

import math

from gym_gridnav.core.jit.compiler import helper


@helper
def wrap(angle: float) -> float:
    """The same angle in [-π, π)."""
    return angle - math.tau * math.floor((angle + math.pi) / math.tau)


@helper
def clip(value: float, limit: float) -> float:
    """``value`` within ±``limit``."""
    return min(max(value, -limit), limit)
