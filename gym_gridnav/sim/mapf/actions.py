"""From positions to the actions that lead from one to the next."""

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP

_ACTION_OF_STEP = np.zeros((3, 3), np.int64)
_ACTION_OF_STEP[ROW_STEP, COL_STEP] = np.arange(1, 9)


def paths_to_actions(paths: ArrayLike) -> Array:
    """The (T - 1, N) actions with which ``gridnav/MAPF-v0`` follows a plan of shape (T, N, 2)."""
    steps = np.diff(checks.cells("paths", paths, "TN"), axis=0)
    if (jumps := (steps < -1) | (steps > 1)).any():
        t, agent, _ = np.argwhere(jumps)[0]
        raise SettingError(
            f"agent {agent} jumps between times {t} and {t + 1}; no action does that"
        )
    return _ACTION_OF_STEP[steps[..., 0], steps[..., 1]]
