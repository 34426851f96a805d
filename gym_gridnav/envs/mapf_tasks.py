"""From the settings of ``MAPFEnv`` that say what is played, to those fields of its config."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, frozen
from gym_gridnav.core.batch.levels import checked_levels, largest
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.generators import GENERATORS
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.limits import check_cells
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.instances import read_instance
from gym_gridnav.io.lookup import find_scen, own_agents, read_stations
from gym_gridnav.sim.mapf.config import AnyMap, MapRecipe
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences
from gym_gridnav.sim.mapf.state import MAPFState

_DEFAULT_AGENTS, _DEFAULT_SIZE = 8, 32
_DEFAULT_DENSITIES = {"random": 0.2, "corridors": 1.0}


def map_and_agents(
    instance: MAPFInstance | None,
    map: Any,
    scen: PathLike | None,
    num_agents: int | None,
    offset: int,
    size: object,
    density: object,
) -> dict[str, Any]:
    layout: MapRecipe | Array
    stations: dict[str, Array] = {}
    if instance is not None:
        checks.unused("with instance", map=map, scen=scen, size=size, density=density)
        layout = _checked_instance(instance, num_agents).grid
    elif map is None or (isinstance(map, str) and map in GENERATORS):
        checks.unused("with a generated map", scen=scen)
        layout = _recipe(map or "random", size, density)
    else:
        checks.unused("with a fixed map", size=size, density=density)
        layout, file, stations = _fixed_map(map)
        if scen is not None or own_agents(file):
            scen = find_scen(scen, file)
            instance = read_instance(layout, file, scen, num_agents, offset, _DEFAULT_AGENTS)
    if scen is None:
        checks.unused("without scen", offset=offset or None)
    count = (num_agents or _DEFAULT_AGENTS) if instance is None else instance.num_agents
    return {"map": layout, "instance": instance, "num_agents": count, **stations}


def with_levels(
    task: dict[str, Any], levels: Iterable[Any], num_agents: int | None
) -> tuple[dict[str, Any], tuple[MAPFState, ...]]:
    """The levels take the place of the map and the agents; a map's marks stay if it is theirs."""
    states = checked_levels(levels, MAPFState, _start_of)
    layout = _room_for(states)
    is_same = isinstance(layout, np.ndarray) and np.array_equal(layout, task["map"])
    changes = {"map": layout, "instance": None, "num_agents": num_agents or len(states[0].pos)}
    return (task if is_same else {}) | changes, states


def with_sequences(
    task: dict[str, Any], starts: object, goal_sequences: object, num_agents: int | None
) -> dict[str, Any]:
    if starts is None or goal_sequences is None:
        raise SettingError("starts and goal_sequences go together")
    if task["instance"] is not None or not isinstance(task["map"], np.ndarray):
        raise SettingError(
            "starts and goal_sequences need a fixed map, and no scenario or instance"
        )
    cells = frozen(checks.cells("starts", starts))
    if num_agents not in (None, len(cells)):
        raise SettingError(f"num_agents is {num_agents}, but there are {len(cells)} starts")
    goals = GoalSequences.of(goal_sequences, len(cells))
    fixed = {"starts": cells, "goal_sequences": goals, "num_agents": len(cells)}
    return {"map": task["map"], "instance": None, **fixed}


def with_stations(task: dict[str, Any], is_lifelong: bool, **given: object) -> dict[str, Any]:
    """``start_cells`` and ``goal_cells``, as cells or as masks, in place of the map's marks."""
    grid, task = task["map"], dict(task)
    if not isinstance(grid, np.ndarray):
        checks.unused("without one fixed map", **given)
    if task["instance"] is not None:  # Only later goals are left to draw.
        for name in ("start_cells", "goal_cells")[: 1 if is_lifelong else 2]:
            checks.unused("with a scenario or instance", **{name: given[name]})
            task.pop(name, None)
    for name, value in checks.given(**given).items():
        array = checks.numeric_array(name, value)
        if array.dtype == np.bool_ and array.shape != grid.shape:
            raise SettingError(f"as a mask, {name} must have shape {grid.shape}, not {array.shape}")
        cells = np.argwhere(array) if array.dtype == np.bool_ else array
        task[name] = frozen(checks.cells(name, cells))
    return task


def _checked_instance(instance: object, num_agents: int | None) -> MAPFInstance:
    if not isinstance(instance, MAPFInstance):
        raise SettingError(f"instance must be a MAPFInstance, not a {type(instance).__name__}")
    if num_agents not in (None, instance.num_agents):
        raise SettingError(
            f"num_agents is {num_agents}, but the instance has {instance.num_agents}"
        )
    return instance


def _start_of(level: object) -> object:
    return MAPFState.start_of(level) if isinstance(level, MAPFInstance) else level


def _room_for(levels: Sequence[MAPFState]) -> AnyMap | Array:
    """The levels' map, if they share one."""
    grids = list({(x.grid.shape, x.grid.tobytes()): x.grid for x in levels}.values())
    grids = [checks.grid(grid, "a level's grid") for grid in grids]
    if len(grids) == 1:
        return grids[0]
    reach = max(int(Terrain.of(grid).facts["reach"][0]) for grid in grids)
    return AnyMap(largest(grid.shape for grid in grids), reach)


def _recipe(generator: str, size: object, density: object) -> MapRecipe:
    if generator not in _DEFAULT_DENSITIES:
        checks.unused(f"with map={generator!r}", density=density)
    shape = checks.integer_pair("size", checks.given_or(size, _DEFAULT_SIZE), 1)
    check_cells(*shape)
    usual = _DEFAULT_DENSITIES.get(generator, 0.0)
    share = checks.number("density", checks.given_or(density, usual), 0, 1)
    return MapRecipe(GENERATORS.index(generator), shape, share)


def _fixed_map(map: object) -> tuple[Array, Path | None, dict[str, Array]]:
    try:
        return read_stations(map)
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{error} Generators: {', '.join(GENERATORS)}.") from None
