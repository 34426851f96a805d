"""``GridEnv``: three methods make a game."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, cast

from gym_gridnav.core.grid.direction import FOUR_WAYS, Direction
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.envs.authoring.engine import PythonEngine, borrowed_randomness
from gym_gridnav.envs.authoring.state import GameState
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.keys import Control, Step, numbered_controls
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.planners.game_search import GameSearch
from gym_gridnav.sim.objects.world import GridObject

State: TypeAlias = dict[str, Any]
Outcome: TypeAlias = tuple[State, float, bool, dict[str, Any]]


class GridEnv(NavigationEnv):
    """A game on a grid. See ``docs/authoring.md``.

    Keep all that changes in the state, and draw random numbers from ``self.np_random``. The
    constructor calls ``get_init_state``, so set your own attributes before calling it.

    Args:
        observation: "pixels", "tiles" or "window".
        pixel_size: (height, width) or one number; by default 84, or more for a larger grid.
        obs_radius: how far the window sees.
        max_steps: None for no limit.
    """

    # What each action means: a Direction, or anything else, such as a word.
    actions: Sequence[Any] = FOUR_WAYS
    # The names that tile observations must know besides those in the first state. On an instance,
    # all names, by id.
    tile_names: Sequence[str] = ()
    # Promises that get_next_state never changes the state it is given, so nothing is copied.
    immutable_states = False

    def __init__(
        self,
        *,
        observation: str = "pixels",
        pixel_size: int | tuple[int, int] | None = None,
        obs_radius: int = 5,
        max_steps: int | None = 200,
        render_mode: str | None = None,
    ) -> None:
        limit = step_limit(self, max_steps) or MAX_STEPS
        super().__init__(
            PythonEngine(self, observation, obs_radius, pixel_size, limit), render_mode
        )

    @abstractmethod
    def get_init_state(self) -> State:
        """A dict with at least "world", a ``GridWorld``, and "hero", a ``GridObject``."""

    @abstractmethod
    def get_next_state(self, state: State, action: int) -> Outcome:
        """(state, reward, end of episode, info) after the action ``self.actions[action]``.

        An end with a positive reward is a success, unless ``info["is_success"]`` says otherwise.
        """

    @abstractmethod
    def get_gridstate(self, state: State) -> tuple[Sequence[int], Iterable[GridObject]]:
        """The grid's (rows, cols), and the objects to show."""

    def get_info(self, state: State) -> dict[str, Any]:
        """What ``info`` says of a state, after resets as well as steps."""
        return {}

    def get_action_mask(self, state: State) -> Sequence[bool]:
        """False for the actions that are futile in a state."""
        return [True] * len(self.actions)

    def letter_of(self, thing: GridObject) -> str:
        """How ``render_mode="ansi"`` shows an object."""
        return thing.name[:1].upper()

    def new_expert(self) -> Callable[[GameState], int]:
        """A search for a shortest win, which assumes that steps are not random."""
        model = cast(PythonEngine, self.engine).imagine
        return functools.partial(
            self._search, GameSearch(model, len(self.actions), self.immutable_states)
        )

    def _search(self, search: GameSearch, state: GameState) -> int:
        with borrowed_randomness(self):
            return search(state.game)

    def controls(self) -> list[Control]:
        """Directions get the usual keys, and other actions the digits."""
        others = {i: str(x) for i, x in enumerate(self.actions) if not isinstance(x, Direction)}
        return super().controls() + numbered_controls(others)

    def _action_steps(self) -> dict[Step, int]:
        return {x.value: i for i, x in enumerate(self.actions) if isinstance(x, Direction)}
