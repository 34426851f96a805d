"""What all our environments have in common, compiled or not."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.error import ResetNeeded

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.keys import Control, Step, step_controls

if TYPE_CHECKING:
    from gym_gridnav.render.renderer import Renderer
    from gym_gridnav.render.window import Viewer


class NavigationEnv(gymnasium.Env[Any, Any], ABC):
    """Rendering and copying, given a scene and snapshots."""

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 5}  # noqa: RUF012

    # Made on first use, and left out of copies.
    _renderer: "Renderer | None" = None
    _window: "Viewer | None" = None
    _expert: Any = None

    def __init__(self, render_mode: str | None) -> None:
        if render_mode is not None:
            checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.metadata = dict(self.metadata)  # Vector envs and users write to it.
        self._started = False
        self._running = False

    @abstractmethod
    def get_state(self) -> Any:
        """A snapshot of everything, random generator and step count included."""

    @abstractmethod
    def set_state(self, state: Any) -> None:
        """Go back to a snapshot, from this environment or one with the same settings."""

    @abstractmethod
    def expert_action(self) -> Any:
        """A good action for the current state. Asking changes nothing."""

    @abstractmethod
    def action_masks(self) -> Array:
        """False for the actions that are known to be futile."""

    @abstractmethod
    def _scene(self) -> Scene: ...

    @abstractmethod
    def _text(self) -> str: ...

    @property
    def state(self) -> Any:
        """The same as ``get_state()``."""
        return self.get_state()

    def controls(self) -> list[Control]:
        """The keyboard layout."""
        return step_controls(self._action_steps())

    def _action_steps(self) -> dict[Step, Any]:
        """The action for each (row, col) step, from which the usual layout follows."""
        return {}

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """The action for each tuple of pygame key codes."""
        return {chord: control.action for control in self.controls() for chord in control.chords}

    def idle_action(self) -> Any:
        """What a real-time game does while no key is held; None to pause."""
        return self._action_steps().get((0, 0))

    def describe_ending(self, info: dict[str, Any]) -> str:
        """A few words on an episode that has just terminated with ``info``."""
        return "success" if info.get("is_success") else "game over"

    def frame(self) -> Array:
        """The picture of ``rgb_array``, whatever the render mode."""
        self._require_reset()
        scene = self._scene()
        if self._renderer is None:
            from gym_gridnav.render.renderer import Renderer

            self._renderer = Renderer()
        return self._renderer.draw(scene)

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

                title = self.spec.id if self.spec else type(self).__name__
                self._window = Viewer(title)
            self._window.present(frame, self.metadata["render_fps"])
        else:
            gymnasium.logger.warn("render() draws nothing: pass render_mode= to gymnasium.make")
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() first")

    def _step_outside_episode(self) -> None:
        """Like Gymnasium's own environments, we let an episode that has ended run on."""
        self._require_reset()
        gymnasium.logger.warn("step() was called after the episode ended; call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_renderer": None, "_window": None, "_expert": None}
