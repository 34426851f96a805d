"""Checks of what users pass to a vector environment."""

from collections.abc import Sequence

import numpy as np
from gymnasium.error import ResetNeeded

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError


def checked_mask(mask: object, num_envs: int) -> Array:
    if not (
        isinstance(mask, np.ndarray)
        and (mask.dtype, mask.shape) == (np.bool_, (num_envs,))
        and mask.any()
    ):
        raise SettingError(f"reset_mask must be {num_envs} booleans, at least one true")
    return mask


def checked_seeds(seed: object, num_envs: int) -> Sequence[int | None]:
    if seed is None:
        return [None] * num_envs
    if not isinstance(seed, Sequence | np.ndarray):
        first = checks.seed(seed)
        return range(first, first + num_envs)
    if len(seed) != num_envs:
        raise SettingError(f"there are {num_envs} environments, but {len(seed)} seeds")
    return [None if each is None else checks.seed(each) for each in seed]


def refuse_ended(ended: Array) -> None:
    if ended.any():
        raise ResetNeeded(
            f"environment {np.argmax(ended)} has ended and autoreset is disabled: "
            "call reset(options={'reset_mask': ...}) first"
        )
