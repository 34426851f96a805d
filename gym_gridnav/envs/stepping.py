"""One step of a batch of one, where the time goes to Python rather than to the rules."""

from collections.abc import Callable
from typing import Any, TypeAlias

from gym_gridnav.core.batch import OUTCOME
from gym_gridnav.core.simulation import Simulation

Transition: TypeAlias = tuple[Any, float, bool, bool, dict[str, Any]]

_CHEAPER_TO_COPY = 32_768  # bytes; above this, the kernel writes straight into new arrays


def single_runner(simulation: Simulation[Any, Any]) -> Callable[[int], Transition]:
    """A function that carries out a command of ``core.batch``, with all look-ups done already."""
    advance, outcome_of = simulation.advance, simulation.world.episode.item
    commands = simulation.commands.data
    scalars = list(enumerate(simulation.info_scalars, len(OUTCOME)))
    info_arrays = [(key, values[0]) for key, values in simulation.info_arrays.items()]
    buffers = simulation.new_observations()
    views = [(part.name, array[0]) for part, array in zip(simulation.parts, buffers, strict=True)]
    is_large, is_dict = simulation.observation_bytes > _CHEAPER_TO_COPY, len(views) > 1
    only_view = views[0][1]

    def run(command: int) -> Transition:
        commands[0] = command
        if is_large:
            arrays = simulation.new_observations()
            advance(arrays, 0, 1)
            observation = simulation.observation_of(arrays, 0)
        elif is_dict:
            advance(buffers, 0, 1)
            observation = {}
            for name, view in views:
                observation[name] = view.copy()
        else:
            advance(buffers, 0, 1)
            observation = only_view.copy()
        outcome, info = outcome_of(0), {}
        for index, key in scalars:
            info[key] = outcome[index]
        for key, view in info_arrays:
            info[key] = view.copy()
        return observation, outcome[1], outcome[2], outcome[3], info

    return run
