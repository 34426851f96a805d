"""Finding maps and scenarios by their benchmark names."""

import difflib
import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, frozen
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.folders import user_cache_folder
from gym_gridnav.io.drawings import GOALS, OBSTACLE, STARTS, cells_for, is_drawing
from gym_gridnav.io.files import PathLike, as_path, expanded
from gym_gridnav.io.maps import MapSource, read_marked_map
from gym_gridnav.io.yaml_files import is_yaml

MAPS, SCENARIOS, POGEMA = "mapf-map", "scens", "pogema"
DEFAULT_SCENARIO = "random-1"


def find_map(map: MapSource, maps_dir: PathLike | None = None) -> Path:
    """The file that a path or a name such as ``room-64-64-8`` stands for."""
    if is_drawing(map):
        raise SettingError("a map's name or path is needed here: save the drawing in a file")
    if _is_path(map):
        return as_path(map)
    suffix = Path(str(map)).suffix if is_yaml(str(map)) else ".map"
    return _find("map", [str(map)], suffix, _folders(MAPS, maps_dir))


def map_file_of(map: MapSource, maps_dir: PathLike | None = None) -> Path | None:
    """None for a drawing."""
    return None if is_drawing(map) else find_map(map, maps_dir)


def read_grid(map: Any, maps_dir: PathLike | None = None) -> tuple[Array, Path | None]:
    """A read-only map from a name, a path, a drawing or an array; and its file if it has one."""
    return read_stations(map, maps_dir)[:2]


def read_stations(
    map: Any, maps_dir: PathLike | None = None
) -> tuple[Array, Path | None, dict[str, Array]]:
    """The same, and the ``start_cells`` and ``goal_cells`` of a map that marks them."""
    if not isinstance(map, str | os.PathLike) and not is_drawing(map):
        return frozen(checks.grid(map, "map")), None, {}
    file = map_file_of(map, maps_dir)
    marks, stations = read_marked_map(file or map), {}
    if marks.max() > OBSTACLE:
        stations = {"start_cells": cells_for(marks, STARTS), "goal_cells": cells_for(marks, GOALS)}
    return frozen((marks == OBSTACLE).view(np.uint8)), file, stations


def own_agents(map_file: Path | None) -> Path | None:
    """The map's file, if that is also its scenario."""
    return map_file if map_file is not None and is_yaml(map_file) else None


def find_scen(
    scen: PathLike | None, map_file: Path | None, scen_dir: PathLike | None = None
) -> Path:
    """The file that a path, a whole name or a map's suffix such as ``random-1`` stands for.

    None stands for the map's default scenario.
    """
    if scen is None:
        return own_agents(map_file) or find_scen(DEFAULT_SCENARIO, map_file, scen_dir)
    if _is_path(scen):
        return as_path(scen)
    names = [str(scen)] if map_file is None else [f"{map_file.stem}-{scen}", str(scen)]
    return _find("scenario", names, ".scen", _scenario_folders(map_file, scen_dir))


def scens_of(map_file: Path, scen_dir: PathLike | None = None) -> list[Path]:
    """The scenarios that are named after a map, the default one first."""
    patterns = [glob.escape(map_file.stem) + end for end in ("-*.scen", ".scen", ".map.scen")]
    # The folder beside the map's is usually one of those that are always searched.
    folders = dict.fromkeys(folder.resolve() for folder in _scenario_folders(map_file, scen_dir))
    files = [file for folder in folders for each in patterns for file in sorted(folder.glob(each))]
    files.sort(key=lambda file: file.stem != f"{map_file.stem}-{DEFAULT_SCENARIO}")
    return [map_file, *files] if own_agents(map_file) else files


def match_scens(pattern: PathLike, map_file: Path, scen_dir: PathLike | None = None) -> list[Path]:
    """As ``find_scen``, but ``*`` and ``?`` match several: ``random-2`` before ``random-10``."""
    if not isinstance(pattern, str) or not {"*", "?"} & set(pattern):
        return [find_scen(pattern, map_file, scen_dir)]
    if _is_path(pattern):
        files = [Path(name) for name in glob.glob(str(expanded(pattern)))]  # noqa: PTH207
    else:
        own = f"{glob.escape(map_file.stem)}-"
        name = f"{own}{pattern.removeprefix(f'{map_file.stem}-').removesuffix('.scen')}.scen"
        files = [x for folder in _scenario_folders(map_file, scen_dir) for x in folder.glob(name)]
    first_found = {file.name: file for file in reversed(files)}
    return [first_found[name] for name in sorted(first_found, key=_with_numbers)]


def _with_numbers(name: str) -> list[Any]:
    return [int(x) if index % 2 else x for index, x in enumerate(re.split("([0-9]+)", name))]


def find_pogema_maps(folder: str) -> Path:
    return _find("POGEMA maps", [f"{folder}/maps"], ".yaml", _folders(POGEMA, None))


def find_usual_scen(map_file: Path, scen_dir: PathLike | None = None) -> Path | None:
    """A map's default scenario. Lacking one is an error only if the user said where it is."""
    try:
        return find_scen(None, map_file, scen_dir)
    except FileNotFoundError:
        if scen_dir is not None:
            raise
        return None


def _is_path(name: object) -> bool:
    return not isinstance(name, str) or Path(name).name != name or Path(name).is_file()


def _scenario_folders(map_file: Path | None, chosen: PathLike | None) -> list[Path]:
    folders = _folders(SCENARIOS, chosen)
    if map_file is None or chosen is not None:
        return folders
    # A map's own scenarios come before those of a namesake elsewhere.
    return [map_file.parent, map_file.resolve().parent.parent / SCENARIOS, *folders]


def _folders(kind: str, chosen: PathLike | None) -> list[Path]:
    if chosen is not None:
        return [expanded(chosen)]
    roots = (os.environ.get("GRIDNAV_DATA"), "data", user_cache_folder())
    return [expanded(root) / kind for root in roots if root]


def _find(kind: str, names: Sequence[str], suffix: str, folders: Sequence[Path]) -> Path:
    stems = [name.removesuffix(suffix) for name in names]
    for folder in folders:
        for stem in stems:
            if (file := folder / f"{stem}{suffix}").is_file():
                return file
    known = {file.stem for folder in folders for file in folder.glob(f"*{suffix}")}
    close = difflib.get_close_matches(stems[0], sorted(known))
    searched = ", ".join(dict.fromkeys(str(folder.absolute()) for folder in folders))
    raise FileNotFoundError(
        f"no {kind} {stems[0]!r} in {searched}. "
        + (f"Did you mean {' or '.join(close)}? " if close else "")
        + "`gridnav fetch` downloads the official benchmark."
    )
