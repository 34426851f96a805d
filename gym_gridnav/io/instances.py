"""A map and a scenario, read together and checked against each other."""

from pathlib import Path

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, InstanceError, SettingError
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.lookup import find_scen, read_grid
from gym_gridnav.io.maps import MapSource
from gym_gridnav.io.scenarios import UNKNOWN_MAP, Row, base_name, read_rows, starts_and_goals
from gym_gridnav.io.yaml_files import is_yaml
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance, chosen_rows


def load_instance(
    map: MapSource,
    scen: PathLike | None = None,
    k: int | None = None,
    offset: int = 0,
    *,
    maps_dir: PathLike | None = None,
    scen_dir: PathLike | None = None,
) -> MAPFInstance:
    """The instance of ``k`` rows of a scenario (by default all), from row ``offset`` on.

    ``map`` and ``scen`` are paths, or names such as ``"room-64-64-8"`` and ``"random-1"``. Without
    ``scen``, a YAML instance gives its own agents, and any other map those of ``"random-1"``.
    """
    grid, map_file = read_grid(map, maps_dir)
    return read_instance(grid, map_file, find_scen(scen, map_file, scen_dir), k, offset)


def read_instance(
    grid: Array,
    map_file: Path | None,
    scen_file: Path,
    k: int | None,
    offset: int,
    usual_k: int | None = None,
) -> MAPFInstance:
    """Without ``k``, a scenario gives up to ``usual_k`` agents, and a YAML instance all."""
    rows = rows_for_map(grid, map_file, scen_file, k, offset, usual_k)
    try:
        return MAPFInstance(grid, *starts_and_goals(rows))
    except InstanceError as error:
        lines = " and ".join(dict.fromkeys(f"line {rows[agent].line}" for agent in error.agents))
        raise InstanceError(f"{scen_file}, {lines}: {error}", error.agents) from None


def rows_for_map(
    grid: Array,
    map_file: Path | None,
    scen_file: Path,
    k: int | None,
    offset: int,
    usual_k: int | None = None,
) -> list[Row]:
    """The chosen rows of a scenario, which must be meant for this map."""
    rows = read_rows(scen_file)
    try:
        rows = rows[chosen_rows(len(rows), k, offset)]
    except SettingError as error:
        raise SettingError(f"{scen_file}: {error}") from None
    if k is None and not is_yaml(scen_file):
        rows = rows[:usual_k]
    for row in {(row.map_name, row.map_shape): row for row in reversed(rows)}.values():
        _check_map(row, grid, map_file, scen_file)
    return rows


def _check_map(row: Row, grid: Array, map_file: Path | None, scen_file: Path) -> None:
    name = base_name(row.map_name)
    if map_file and name not in (UNKNOWN_MAP, base_name(map_file), base_name(map_file.stem)):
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
