"""``CompiledEnv``: three functions over arrays make a game that runs as fast as ours."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from gymnasium import Space
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.envs.authoring.game_env import GameEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.spaces import parts_of
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.planners.compiled_search import CompiledSearch
from gym_gridnav.sim.custom.config import GameConfig
from gym_gridnav.sim.custom.rules import Functions
from gym_gridnav.sim.custom.scene import checked_looks
from gym_gridnav.sim.custom.simulation import GameSimulation
from gym_gridnav.sim.custom.state import CompiledState, declared_record

_MOST_ACTIONS = 65_536


class CompiledEnv(GameEnv):
    """A game whose rules numba compiles. See ``docs/authoring.md``.

    A subclass takes its own settings, and declares the game to this constructor. The rules get one
    environment's ``game``: the fields of ``state``, the step count ``t`` and the generator ``rng``.

    Args:
        reset: ``reset(game)`` draws an episode's start, from the values of ``state``.
        step: ``step(game, action)`` returns the reward and whether the episode has terminated.
        observe: ``observe(game, out)`` fills in an array of zeros; for a dict, one for each key.
        state: the arrays and numbers that the rules may use, by name.
        actions: a ``Direction`` or a word for each action; or their number.
        observation_space: a ``Box``, a ``MultiBinary``, or a dict of them.
        mask: ``mask(game, allowed)`` sets false the actions that are futile.
        info: the fields that ``info`` reports.
        picture: from a snapshot to the 2-D ids to draw, or a stack; by default the observation.
        looks: for each id, ``(name, rgb)`` or ``(name, rgb, shape)``.
        check_bounds: if false, a wrong index can crash or go unnoticed.
        max_steps: None for no limit.
        levels: snapshots to start from, in place of calling ``reset``.
    """

    def __init__(
        self,
        reset: Callable[..., None],
        step: Callable[..., tuple[float, bool]],
        observe: Callable[..., None],
        *,
        state: Mapping[str, ArrayLike],
        actions: Sequence[Any] | int,
        observation_space: Space[Any] | Mapping[str, Space[Any]],
        mask: Callable[..., None] | None = None,
        info: Sequence[str] = (),
        picture: Callable[[CompiledState], ArrayLike] | None = None,
        looks: Mapping[int, Sequence[Any]] | None = None,
        check_bounds: bool = True,
        max_steps: int | None = 200,
        levels: Iterable[CompiledState] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        count = len(actions) if isinstance(actions, Sequence) else actions
        count = checks.integer("the number of actions", count, 1, _MOST_ACTIONS)
        self.actions = tuple(actions) if isinstance(actions, Sequence) else range(count)
        fresh, parts = declared_record(state), parts_of(observation_space)
        functions = Functions(reset, step, observe, mask)
        functions.check([part.name for part in parts])
        if isinstance(info, str) or not set(info) <= {*state, "is_success"}:
            raise SettingError(f"info must list fields of the state, not be {reprlib.repr(info)}")
        self.config = GameConfig(
            names=tuple(kind.__name__ for kind in type(self).__mro__),
            fresh=fresh,
            functions=functions,
            check_bounds=checks.flag("check_bounds", check_bounds),
            infers_success="is_success" not in state,
            num_actions=count,
            parts=parts,
            info=tuple(info),
            picture=picture,
            looks=checked_looks(checks.given_or(looks, {})),
            max_steps=step_limit(self, max_steps) or MAX_STEPS,
        )
        simulation = GameSimulation(self.config, 1)
        simulation.compile_now()
        super().__init__(CompiledEngine(simulation), render_mode, levels=levels, **shared)

    def new_expert(self) -> Callable[[CompiledState], int]:
        """A search for a shortest win, which assumes that steps are not random."""
        return CompiledSearch(self.config)
