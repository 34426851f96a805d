"""The ``gymnasium.Env`` face of a compiled simulation."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch import OBSERVE, OUTCOME, RESET, STEP
from gym_gridnav.core.scene import Scene
from gym_gridnav.core.simulation import Simulation
from gym_gridnav.envs import spaces
from gym_gridnav.envs.base import NavigationEnv

_INFO_START = len(OUTCOME)


class CompiledEnv(NavigationEnv):
    """A batch of one. A family's subclass checks its settings and names its expert and keys."""

    def __init__(self, simulation: Simulation[Any, Any], render_mode: str | None) -> None:
        super().__init__(render_mode)
        self.simulation = simulation
        self.observation_space = spaces.observation_space(simulation.parts)
        self.action_space = spaces.action_space(simulation.action_set)

    @abstractmethod
    def new_expert(self) -> Callable[[Any], Any]:
        """A function from a snapshot to an action, which may keep what it has worked out."""

    @property
    def max_steps(self) -> int:
        return self.simulation.max_steps

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        simulation = self.simulation
        with simulation.overriding(options):
            super().reset(seed=seed)
            if seed is not None or not self._started:
                simulation.seed(0, self.np_random)
            self._started = True
            observation, *_, info = self._run(RESET)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            self._step_outside_episode()
        simulation = self.simulation
        action_set = simulation.action_set
        if type(action) is int and action in action_set.plain:
            simulation.actions[0] = action
        else:
            action_set.load(simulation.actions[0, ...], action)
        return self._run(STEP)

    def observe(self) -> Any:
        """The current observation, for instance after ``set_state``."""
        self._require_reset()
        return self._run(OBSERVE)[0]

    def _run(self, command: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        simulation = self.simulation
        simulation.commands[0] = command
        arrays = simulation.new_observations()
        simulation.advance(arrays, 0, 1)
        outcome = simulation.world.episode.item(0)
        _, reward, terminated, truncated = outcome[:_INFO_START]
        info = dict(zip(simulation.info_scalars, outcome[_INFO_START:]))  # noqa: B905
        for key, values in simulation.info_arrays.items():
            info[key] = values[0].copy()
        self._running = not (terminated or truncated)
        if self.render_mode == "human":
            self.render()
        return simulation.observation_of(arrays, 0), reward, terminated, truncated, info

    def get_state(self) -> Any:
        self._require_reset()
        return self.simulation.snapshot(0)

    def set_state(self, state: Any) -> None:
        self.simulation.restore(0, state)
        self._started = True
        self._running = not state.terminated and state.t < self.max_steps

    def expert_action(self) -> Any:
        if self._expert is None:
            self._expert = self.new_expert()
        return self._expert(self.get_state())

    def action_masks(self) -> Array:
        self._require_reset()
        return self.simulation.action_masks()[0]

    def _scene(self) -> Scene:
        return self.simulation.scene(0)

    def _text(self) -> str:
        return self.simulation.text(0)
