"""A map and a scenario, read together and checked against each other."""

from pathlib import Path

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, InstanceError, SettingError
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.lookup import DEFAULT_SCENARIO, find_map, find_scen
from gym_gridnav.io.maps import load_map
from gym_gridnav.io.scenarios import UNKNOWN_MAP, Row, base_name, read_rows, starts_and_goals
from gym_gridnav.sim.mapf.instance import MAPFInstance, chosen_rows


def load_instance(
    map: PathLike,
    scen: PathLike = DEFAULT_SCENARIO,
    k: int | None = None,
    offset: int = 0,
    *,
    maps_dir: PathLike | None = None,
    scen_dir: PathLike | None = None,
) -> MAPFInstance:
    """The instance of ``k`` rows of a scenario (by default all), from row ``offset`` on.

    ``map`` and ``scen`` are paths, or names such as ``"room-64-64-8"`` and ``"random-1"``.
    """
    map_file = find_map(map, maps_dir)
    grid = load_map(map_file)
    return read_instance(grid, map_file, find_scen(scen, map_file, scen_dir), k, offset)


def read_instance(
    grid: Array, map_file: Path | None, scen_file: Path, k: int | None, offset: int
) -> MAPFInstance:
    rows = read_rows(scen_file)
    try:
        rows = rows[chosen_rows(len(rows), k, offset)]
    except SettingError as error:
        raise SettingError(f"{scen_file}: {error}") from None
    for row in {(row.map_name, row.map_shape): row for row in reversed(rows)}.values():
        _check_map(row, grid, map_file, scen_file)
    try:
        return MAPFInstance(grid, *starts_and_goals(rows))
    except InstanceError as error:
        lines = " and ".join(f"line {rows[agent].line}" for agent in error.agents)
        raise InstanceError(f"{scen_file}, {lines}: {error}", error.agents) from None


def _check_map(row: Row, grid: Array, map_file: Path | None, scen_file: Path) -> None:
    if map_file and base_name(row.map_name) not in (UNKNOWN_MAP, base_name(map_file)):
        cause = f"the scenario is for another map, {row.map_name!r}, not {map_file.name!r}"
        raise FileFormatError.at(scen_file, row.line, cause)
    if row.map_shape not in ((0, 0), grid.shape):
        cause = (
            f"the scenario is for another map, {row.map_shape[1]} wide and {row.map_shape[0]} "
            f"high, not {grid.shape[1]} wide and {grid.shape[0]} high"
        )
        if row.map_shape == grid.shape[::-1]:
            cause += "; are x and y swapped?"
        raise FileFormatError.at(scen_file, row.line, cause)
