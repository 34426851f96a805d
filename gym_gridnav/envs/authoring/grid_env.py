"""``GridEnv``: three methods make a game."""

import functools
from collections.abc import Callable
from typing import cast

from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.envs.authoring.engine import PythonEngine
from gym_gridnav.envs.authoring.game import PythonGame
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.planners.game_search import GameSearch
from gym_gridnav.sim.objects.state import GameState


class GridEnv(PythonGame):
    """A game on a grid. See ``docs/authoring.md``.

    Keep all that changes in the state, and draw random numbers from ``self.np_random``. The
    constructor calls ``get_init_state``, so set your own attributes before calling it.

    Args:
        observation: "pixels", "tiles" or "window".
        pixel_size: (height, width) or one number; by default 84, or more for a larger grid.
        obs_radius: how far the window sees.
        max_steps: None for no limit.
        flatten: give each observation as one float32 vector.
    """

    def __init__(
        self,
        *,
        observation: str = "pixels",
        pixel_size: int | tuple[int, int] | None = None,
        obs_radius: int = 5,
        max_steps: int | None = 200,
        flatten: bool = False,
        render_mode: str | None = None,
    ) -> None:
        limit = step_limit(self, max_steps) or MAX_STEPS
        super().__init__(
            PythonEngine(self, observation, obs_radius, pixel_size, limit),
            render_mode,
            flatten=flatten,
        )

    def new_expert(self) -> Callable[[GameState], int]:
        """A search for a shortest win, which assumes that steps are not random."""
        model = cast(PythonEngine, self.engine).imagine
        return functools.partial(
            self._search, GameSearch(model, len(self.actions), self.immutable_states)
        )

    def _search(self, search: GameSearch, state: GameState) -> int:
        with self.borrowed_randomness():
            return search(state.game)
