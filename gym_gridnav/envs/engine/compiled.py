"""A compiled simulation as the engine of a single environment."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.flattening import Flattener
from gym_gridnav.core.batch.levels import LevelBank, Levels
from gym_gridnav.core.batch.loop import OUTCOME, RESET, STEP
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.batch.snapshot import Snapshot
from gym_gridnav.core.immutable import SharedTuple
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine import spaces
from gym_gridnav.envs.engine.interface import Engine, Transition

_CHEAPER_TO_COPY = 32_768  # bytes; above this, the kernel writes straight into new arrays
_INTEGERS = (int, np.int64)


class CompiledEngine(Engine):
    """A batch of one."""

    batchable = True  # whether the simulation alone gives the same results
    levels: tuple[Snapshot, ...] = ()

    def __init__(self, simulation: Simulation[Any, Any]) -> None:
        self.simulation = simulation
        self.observation_space = spaces.observation_space(simulation.parts)
        self.action_space = spaces.action_space(simulation.action_set)
        self.action_set, self.max_steps = simulation.action_set, simulation.max_steps

    def flatten(self) -> None:
        simulation = self.simulation
        team = simulation.action_set.shape if isinstance(self.action_set, DiscreteActions) else ()
        simulation.extend(None, flattener := Flattener(simulation.parts, *team))
        self.observation_space = spaces.observation_space((flattener.part(),))

    def start_from(self, states: Sequence[Snapshot], cycles: bool) -> None:
        """Before the first reset: take each episode's start from these."""
        self.levels = SharedTuple(states)
        self.simulation.extend(Levels(LevelBank.of(self.simulation, states, cycles), 1), None)

    @functools.cached_property
    def step(self) -> Callable[[Any], Transition]:  # type: ignore[override]
        return self.run

    @functools.cached_property
    def run(self) -> Callable[..., Transition]:
        """Takes an action, and optionally another command of ``core.batch.loop`` than to step.

        A small step spends its time in Python, not in the rules, so all look-ups are done here.
        """
        simulation = self.simulation
        advance, outcome_of = simulation.advance, simulation.read_episode
        commands, action_slot = simulation.commands.data, simulation.actions[0, ...]
        actions = simulation.actions.data  # quicker to write to than the array
        plain_actions, load_action = simulation.action_set.plain, simulation.action_set.load
        scalars = list(enumerate(simulation.info_scalars, len(OUTCOME)))
        reported = simulation.info_arrays.items()
        info_arrays = [(key, values[0]) for key, values in reported if values.ndim > 1]
        level = simulation.levels and simulation.levels.current.data
        buffers = simulation.new_observations()
        views, chosen = [], []
        for part, array in zip(simulation.parts, buffers, strict=True):
            if part.choices is None:
                views.append((part.name, array[0]))
            else:
                chosen.append((part.name, tuple(part.choices), array[0].data))
        is_large, is_dict = simulation.observation_bytes > _CHEAPER_TO_COPY, len(buffers) > 1
        flatten = simulation.flattener

        def run(action: Any, command: int = STEP) -> Transition:
            if type(action) in _INTEGERS and action in plain_actions:
                actions[0] = action
            elif command == STEP:
                load_action(action_slot, action)
            commands[0] = command
            arrays = simulation.new_observations() if is_large else buffers
            advance(arrays, 0, 1)
            if flatten:
                observation = flatten(arrays)[0]
            elif is_large:
                observation = simulation.observation_of(arrays, 0)
            elif is_dict:
                observation = {}
                for name, view in views:
                    observation[name] = view.copy()
                for name, choices, slot in chosen:
                    observation[name] = choices[slot[0]]
            else:
                observation = views[0][1].copy()
            outcome, info = outcome_of(0), {}
            for index, key in scalars:
                info[key] = outcome[index]
            for key, view in info_arrays:
                info[key] = view.copy()
            if level:
                info["level"] = level[0]
            return observation, outcome[1], outcome[2], outcome[3], info

        return run

    def check_options(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return checks.reset_options(options, self.simulation.reset_options)

    def seed(self, generator: np.random.Generator, seed: int | None = None) -> None:
        self.simulation.seed(0, generator, seed)

    def reset(self, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        if not options:  # Entering even an empty block takes a tenth of a small reset.
            return self.run(None, RESET)[::4]
        with self.simulation.overriding(options):
            return self.run(None, RESET)[::4]

    def observe(self) -> Any:
        return self.simulation.observation_of(self.simulation.observe_all(0), 0)

    def snapshot(self) -> Any:
        return self.simulation.snapshot(0)

    def restore(self, state: Any) -> None:
        self.simulation.restore(0, state)

    def action_masks(self) -> Array:
        return self.simulation.action_masks()[0]

    def scene(self) -> Scene:
        return self.simulation.scene(0)

    def text(self) -> str:
        return self.simulation.text(0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("step", "run")}
