"""The ``gymnasium.Env`` face of a compiled simulation."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch import OBSERVE, RESET, STEP
from gym_gridnav.core.scene import Scene
from gym_gridnav.core.simulation import Simulation
from gym_gridnav.envs import spaces
from gym_gridnav.envs.base import NavigationEnv
from gym_gridnav.envs.stepping import Transition, single_runner

_INTEGERS = (int, np.int64)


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
            observation, _, _, _, info = self._run(RESET)
        self._running = True
        if self.render_mode == "human":
            self.render()
        return observation, info

    def step(self, action: Any) -> Transition:
        if not self._running:
            self._step_outside_episode()
        simulation = self.simulation
        if type(action) in _INTEGERS and action in simulation.action_set.plain:
            simulation.actions[0] = action
        else:
            simulation.action_set.load(simulation.actions[0, ...], action)
        transition = self._run(STEP)
        self._running = not (transition[2] or transition[3])
        if self.render_mode == "human":
            self.render()
        return transition

    def observe(self) -> Any:
        """The current observation, for instance after ``set_state``."""
        self._require_reset()
        return self._run(OBSERVE)[0]

    @functools.cached_property
    def _run(self) -> Callable[[int], Transition]:
        return single_runner(self.simulation)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_run"}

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
