"""A learned policy at the controls of a MAPF environment, whatever that observes."""

import dataclasses
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.planners.mapf.learned import LearnedPolicy
from gym_gridnav.sim.mapf.simulation import MAPFSimulation


class LearnedActor:
    """Without ``observation="intent"``, it plays along in a twin that has it."""

    def __init__(self, env: object, policy: LearnedPolicy) -> None:
        if not isinstance(env, MAPFEnv) or env.config.directions != 4:
            raise SettingError("the learned policy is for MAPF with motion='4'")
        self._env, self._policy = env, policy
        self._twin: CompiledEngine | None = None
        self._actions: Array | None = None
        if env.config.observation != "intent":
            config = dataclasses.replace(env.config, observation="intent")
            self._twin = CompiledEngine(MAPFSimulation(config, 1))

    def __call__(self, observation: Any) -> Array:
        if self._twin is not None:
            observation = self._views_of(self._twin)
        elif getattr(observation, "dtype", None) != np.int8:  # It is flat, or a wrapper's.
            observation = self._env.simulation.observe_all(0)[0][0]
        self._actions = self._policy(observation)
        return self._actions

    def _views_of(self, twin: CompiledEngine) -> Array:
        state = self._env.state
        if self._actions is not None:
            views, own = twin.step(self._actions)[0], twin.snapshot()
            if own.t == state.t and np.array_equal([own.pos, own.goals], [state.pos, state.goals]):
                return views
        twin.restore(state)
        return twin.observe()
