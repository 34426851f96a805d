"""A batch whose settings can change. Each episode goes on under those that it began with."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import RESET, SKIP, Outputs
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.threads import Threads
from gym_gridnav.planners.batched import BatchExpert

# Rewards, both flags, and the infos. Those have masks only for keys that some environments lack.
type Results = tuple[Array, Array, Array, dict[str, Any]]


class Stage:
    """The batch under one set of settings. It has the environments that are ``started`` in it."""

    def __init__(self, template: NavigationEnv, num_envs: int, num_threads: int) -> None:
        self.template = template
        self.simulation: Simulation[Any, Any] = template.simulation.resized(num_envs)
        self.threads = Threads(self.simulation, num_threads)

    @functools.cached_property
    def expert(self) -> BatchExpert:
        return self.template.expert_for(self.simulation)

    def advance(self, commands: Array | int, arrays: Outputs) -> Results:
        simulation = self.simulation
        simulation.commands[:] = commands
        rewards, terminated, truncated, *values = self.threads.advance(arrays, simulation.results)
        return rewards, terminated, truncated, dict(zip(simulation.info_keys, values, strict=True))

    def close(self) -> None:
        self.threads.close()
        self.template.close()


class Stages:
    def __init__(self, template: NavigationEnv, num_envs: int, num_threads: int) -> None:
        self._size = num_envs, num_threads
        self.newest = Stage(template, *self._size)
        self._older: list[Stage] = []

    def configure(self, settings: dict[str, Any]) -> None:
        stage = Stage(self.newest.template.changed(**settings), *self._size)
        stage.advance(RESET, stage.simulation.new_observations())  # Masks read every environment.
        self._older.append(self.newest)
        self.newest = stage

    def move_on(self, envs: Array) -> None:
        """These environments are about to reset, and so join the newest stage."""
        for stage in list(self._older):
            self.newest.simulation.take_over(stage.simulation, envs & stage.simulation.started)
            if not stage.simulation.started.any():
                self._older.remove(stage)
                stage.close()

    def stage_of(self, env: int) -> Stage:
        """Before its first reset, an environment has the first settings."""
        stages = [*self._older, self.newest]
        return next((stage for stage in stages if stage.simulation.started[env]), stages[0])

    def load(self, actions: Any) -> None:
        for stage in (self.newest, *self._older):
            stage.simulation.action_set.load(stage.simulation.actions, actions)

    def advance(self, commands: Array | int, arrays: Outputs) -> Results:
        """Carry out commands of ``core.batch.loop``, observing into ``arrays``."""
        if self._older:
            self.move_on(np.equal(commands, RESET))
        if not self._older:
            return self.newest.advance(commands, arrays)
        merged: dict[str, Array] = {}
        for stage in (self.newest, *self._older):
            own = stage.simulation.started
            *outcome, infos = stage.advance(np.where(own, commands, SKIP), arrays)
            for key, values in [*zip("012", outcome, strict=True), *infos.items()]:
                merged.setdefault(key, np.zeros_like(values))[own] = values[own]
            for key in infos:
                merged.setdefault(f"_{key}", np.zeros_like(own))[own] = True
        return merged.pop("0"), merged.pop("1"), merged.pop("2"), merged

    def gathered(self, ask: Callable[[Stage], Array]) -> Array:
        """Each environment's row of what its own stage answers."""
        if not self._older:
            return ask(self.newest)
        first, *others = (x for x in (self.newest, *self._older) if x.simulation.started.any())
        rows = ask(first)
        for stage in others:
            rows[stage.simulation.started] = ask(stage)[stage.simulation.started]
        return rows

    def close(self) -> None:
        for stage in (self.newest, *self._older):
            stage.close()
