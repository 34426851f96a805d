"""Reading ``intent`` observations."""

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.sim.mapf import intent


class IntentViews:
    """Views of ``observation="intent"``, with any leading axes. ``views["rise"]`` is one block.

    A view is turned, so a policy makes a *choice*: 0 wait, 1 ahead, 2 right, 3 back or 4 left.
    """

    LAYOUT = intent.LAYOUT
    """For each block's name, its slice of a view."""
    CELLS = intent.CELLS
    """For each cell of a view, how far ahead and how far to the right it is."""

    def __init__(self, views: ArrayLike) -> None:
        self.array = np.asarray(views)
        if self.array.shape[-1:] != (intent.SIZE,) or self.array.dtype != np.int8:
            found = f"{self.array.dtype} of shape {self.array.shape}"
            raise SettingError(f"expected views of observation='intent', not {found}")

    def __getitem__(self, name: str) -> Array:
        return self.array[..., self.LAYOUT[checks.choice("a block", name, self.LAYOUT)]]

    @property
    def allowed(self) -> Array:
        """For each choice, whether it avoids the walls."""
        return self["blocked"][..., :5] == 0

    @property
    def is_busy(self) -> Array:
        """Whether the agent, or any that it sees, is off its goal. The others may as well wait."""
        return np.asarray(self["travelling"].any(axis=-1))

    def actions(self, choices: ArrayLike) -> Array:
        """The environment's actions for these choices."""
        picked = np.take_along_axis(self["actions"], np.asarray(choices)[..., None], axis=-1)
        return picked[..., 0].astype(np.int64)

    def choices(self, actions: ArrayLike) -> Array:
        """The choices that give these actions."""
        return (self["actions"] == np.asarray(actions)[..., None]).argmax(axis=-1)
