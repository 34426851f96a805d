"""What all games share, compiled or not: a list of actions, from which their keys follow."""

from collections.abc import Sequence
from typing import Any

from gym_gridnav.core.grid.direction import FOUR_WAYS, Direction
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.keys import Control, Step, numbered_controls


class GameEnv(NavigationEnv):
    # What each action means: a Direction, or anything else, such as a word.
    actions: Sequence[Any] = FOUR_WAYS

    def controls(self) -> list[Control]:
        """Directions get the usual keys, and other actions the digits."""
        others = {i: str(x) for i, x in enumerate(self.actions) if not isinstance(x, Direction)}
        return super().controls() + numbered_controls(others)

    def _action_steps(self) -> dict[Step, int]:
        return {x.value: i for i, x in enumerate(self.actions) if isinstance(x, Direction)}
