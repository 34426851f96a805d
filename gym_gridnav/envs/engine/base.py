"""The ``gymnasium.Env`` that all our environments are."""

import functools
from collections.abc import Callable, Iterable
from threading import get_ident
from typing import TYPE_CHECKING, Any, ClassVar, Self

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.levels import ORDERS, checked_levels
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.guard import Guarded, exclusive, second_thread_error
from gym_gridnav.envs.engine.interface import Engine, Transition
from gym_gridnav.envs.engine.keys import Control, Step, step_controls
from gym_gridnav.envs.engine.settings import Arguments, setting_names, with_inherited_settings
from gym_gridnav.planners.batched import BatchExpert, OneByOne

if TYPE_CHECKING:
    from gym_gridnav.render.renderer import Renderer
    from gym_gridnav.render.window import Viewer


# What an environment keeps when ``configure`` gives it other settings.
_LASTING = ("observation_space", "action_space", "metadata", "_user", "_started")


class NavigationEnv(Guarded, gymnasium.Env[Any, Any]):
    """A family's subclass checks its settings, makes an engine, and names its expert and keys.

    Args:
        levels: snapshots, one of which starts each episode. See ``docs/experiments.md``.
        level_order: "random", or "cycle" to take them in turn.
        flatten: give each observation as one float32 vector.
        render_mode: "rgb_array", "human" or, for games on cells, "ansi".
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 5}
    batch_expert: ClassVar[type[BatchExpert]]  # or else, override ``new_expert``
    more_settings_in: ClassVar[tuple[type, ...]] = ()  # whose docstrings describe some of its own

    simulation: Simulation[Any, Any]  # only where the rules are compiled
    _arguments: Arguments | None = None
    # Made on first use, and left out of copies.
    _renderer: tuple[str, Renderer] | None = None  # with the options that it was made for
    _window: Viewer | None = None
    _started = False
    _successor: NavigationEnv | None = None  # what this becomes at its next reset

    def __init_subclass__(cls) -> None:
        """So that ``help`` shows all the settings of each of our environments."""
        super().__init_subclass__()
        if cls.__doc__ and cls.__module__.startswith("gym_gridnav."):
            sources = [*cls.more_settings_in, *cls.__mro__[:0:-1]]
            cls.__doc__ = with_inherited_settings(cls, sources)

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        env = super().__new__(cls)
        env._arguments = Arguments(positional, named)
        return env

    def __init__(
        self,
        engine: Engine,
        /,
        render_mode: str | None,
        *,
        levels: Iterable[Any] | None = None,
        level_order: str | None = None,
        flatten: bool = False,
    ) -> None:
        if render_mode is not None:
            checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self.engine, self.render_mode = engine, render_mode
        if levels is None:
            checks.unused("without levels", level_order=level_order)
        if isinstance(engine, CompiledEngine):
            self.simulation = engine.simulation
            order = checks.choice("level_order", checks.given_or(level_order, "random"), ORDERS)
            if levels is not None:
                engine.start_from(
                    checked_levels(levels, self.simulation.state_type), order == "cycle"
                )
        else:
            checks.unused("with a game whose rules are not compiled", levels=levels)
            self._arguments = None
        if checks.flag("flatten", flatten):
            engine.flatten()
        self.observation_space, self.action_space = engine.observation_space, engine.action_space
        self.metadata = dict(self.metadata)  # Vector envs and users write to it.
        self._user, self._started, self._running = None, False, False
        self._expert: Callable[[], Any] | None = None

    @exclusive
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        checked = (self._successor or self).engine.check_options(options) if options else {}
        if reseeds := seed is not None or not self._started:
            super().reset(seed=seed)
        if self._successor is not None:
            self._become(self._successor)
        if reseeds:
            self.engine.seed(self.np_random, seed)
        result = self.engine.reset(checked)
        self._started = self._running = True
        if self.render_mode == "human":
            self.render()
        return result

    def step(self, action: Any) -> Transition:
        if not self._running:
            self._require_reset()
            gymnasium.logger.warn("step() was called after the episode ended; call reset() first")
        thread = get_ident()  # This is `exclusive`, without the time of its call.
        if self._user is not None:
            raise second_thread_error()
        try:
            self._user = thread
            transition = self.engine.step(action)
        finally:
            self._user = None
        self._running = not (transition[2] or transition[3])
        if self.render_mode == "human":
            self.render()
        return transition

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator starts a new random stream at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        if self._started:
            self.engine.seed(generator)

    @property
    def max_steps(self) -> int:
        """The step at which an episode is truncated."""
        return self.engine.max_steps

    @exclusive
    def observe(self) -> Any:
        """The current observation, for instance after ``set_state``."""
        self._require_reset()
        return self.engine.observe()

    @exclusive
    def get_state(self) -> Any:
        """A snapshot of everything, random generator and step count included."""
        self._require_reset()
        return self.engine.snapshot()

    @property
    def state(self) -> Any:
        """The same as ``get_state()``."""
        return self.get_state()

    @exclusive
    def set_state(self, state: Any) -> None:
        """Go back to a snapshot, from this environment or one with the same settings."""
        self.engine.restore(state)
        self._started = True
        self._running = not state.terminated and state.t < self.max_steps

    @exclusive
    def action_masks(self) -> Array:
        """False for the actions that are known to be futile."""
        self._require_reset()
        return self.engine.action_masks()

    def new_expert(self) -> Callable[[Any], Any]:
        """A function from a snapshot to an action, which may keep a plan. It is pickled too."""
        return self.batch_expert(self.simulation.resized(1)).for_state

    def expert_for(self, simulation: Simulation[Any, Any]) -> BatchExpert:
        """The expert of a batch with these settings."""
        if type(self).new_expert is NavigationEnv.new_expert:
            return self.batch_expert(simulation)
        return OneByOne(simulation, self.new_expert)

    @exclusive
    def expert_action(self) -> Any:
        """A good action for the current state. Asking changes nothing."""
        self._require_reset()
        if self._expert is None and type(self).new_expert is NavigationEnv.new_expert:
            self._expert = self.expert_for(self.simulation).for_first
        elif self._expert is None:
            self._expert = functools.partial(self._ask, self.new_expert())
        return self._expert()

    def _ask(self, expert: Callable[[Any], Any]) -> Any:
        return expert(self.engine.snapshot())

    @exclusive
    def configure(self, **settings: Any) -> None:
        """Change settings from the next reset on. Those that would change a space are refused."""
        self._successor = (self._successor or self).changed(**settings)

    def changed(self, **settings: Any) -> Self:
        """A new environment with these settings in place of this one's, and the same spaces."""
        if self._arguments is None:
            raise SettingError(
                "only a compiled environment that was made from settings can change them"
            )
        known = self.known_settings() or settings
        for name in settings.keys() - known:
            raise SettingError(f"there is no setting {name!r}; there are {', '.join(known)}")
        other = type(self).__new__(type(self))
        other._arguments = arguments = self._arguments.changed(type(self), settings)
        other.__init__(*arguments.positional, **arguments.named)  # type: ignore[misc]
        for name in ("observation_space", "action_space"):
            if (new := getattr(other, name)) != (old := getattr(self, name)):
                raise SettingError(f"these settings would change the {name} from {old} to {new}")
        before, after = self.simulation.levels, other.simulation.levels
        if before and after and "levels" not in settings:
            after.ceilings[:] = before.ceilings
        return other

    def known_settings(self) -> list[str] | None:
        """The names that the constructor takes; None if there is no telling."""
        return setting_names(type(self), self._arguments.named if self._arguments else {})

    def _become(self, other: NavigationEnv) -> None:
        other.simulation.take_over(self.simulation, np.ones(1, np.bool_))
        vars(self).update({x: value for x, value in vars(other).items() if x not in _LASTING})
        self._successor = None

    @exclusive
    def set_level_weights(self, weights: ArrayLike) -> None:
        """From the next reset on, pick each of the ``levels`` in proportion to its weight."""
        if not isinstance(self.engine, CompiledEngine):
            raise SettingError("only a compiled environment has levels")
        (self._successor or self).simulation.level_set().set_weights(weights)

    def controls(self) -> list[Control]:
        """The keyboard layout."""
        return step_controls(self._action_steps())

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """The action for each tuple of pygame key codes."""
        return {chord: control.action for control in self.controls() for chord in control.chords}

    def idle_action(self) -> Any:
        """What a real-time game does while no key is held; None to pause."""
        return self._action_steps().get((0, 0))

    def _action_steps(self) -> dict[Step, Any]:
        """The action for each (row, col) step, from which the usual layout follows."""
        return {}

    def describe_ending(self, info: dict[str, Any]) -> str:
        """A few words on an episode that has just terminated with ``info``."""
        return "success" if info.get("is_success") else "game over"

    @exclusive
    def frame(self, size: int | tuple[int, int] | None = None, caption: bool = True) -> Array:
        """The picture of ``rgb_array``, whatever the render mode.

        Args:
            size: its longer side in pixels, or its height and width. By default it suits the map.
            caption: write the step and the score above the map.
        """
        self._require_reset()
        if self._renderer is None or self._renderer[0] != repr((size, caption)):
            from gym_gridnav.render.renderer import Renderer

            self._renderer = repr((size, caption)), Renderer(size, caption)
        return self._renderer[1].draw(self._scene())

    @exclusive
    def scene(self) -> Scene:
        """What frames and ``plot`` draw, as plain data."""
        self._require_reset()
        return self._scene()

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return self.frame()
        if self.render_mode == "ansi":
            self._require_reset()
            return self._text()
        if self.render_mode == "human":
            frame = self.frame()
            if self._window is None:
                from gym_gridnav.render.window import Viewer

                self._window = Viewer(self.spec.id if self.spec else type(self).__name__)
            self._window.present(frame, self.metadata["render_fps"])
        else:
            gymnasium.logger.warn("render() draws nothing: pass render_mode= to gymnasium.make")
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _scene(self) -> Scene:
        return self.engine.scene()

    def _text(self) -> str:
        return self.engine.text()

    def _require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_renderer": None, "_window": None}
