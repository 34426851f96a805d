from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report

if TYPE_CHECKING:
    from gym_gridnav.core.arrays import Array
    from gym_gridnav.core.scene import Scene
    from gym_gridnav.io.ros import RosMap

_WIDEST_TEXT = 200


class _View(NamedTuple):
    facts: dict[str, Any]
    summary: str
    scene: Scene
    rows: list[str]


def preview(
    name: Annotated[
        str | None, Argument(help="A map's name, path or drawing; or a ROS map.")
    ] = None,
    map: Annotated[str | None, Option(help="The same, as an option instead.")] = None,
    out: Annotated[Path | None, Option(help="Draw the map into this .png.")] = None,
    maps_dir: options.MapsDir = None,
    as_json: options.Json = False,
) -> None:
    """Show a map, with its size and how much of it is free."""
    from gym_gridnav.cli.destinations import PICTURE, check_outputs
    from gym_gridnav.cli.sources import label_of
    from gym_gridnav.io.files import files_read
    from gym_gridnav.io.lookup import map_file_of
    from gym_gridnav.io.maps import load_map
    from gym_gridnav.io.ros import read_ros_map
    from gym_gridnav.io.video import save_picture
    from gym_gridnav.render.renderer import Renderer

    given = options.either("map", name, map)
    file = map_file_of(given, maps_dir)
    label = label_of(file or given)
    with files_read() as inputs:
        ros = read_ros_map(file) if file else None
        view = _ros_view(ros, label) if ros else _grid_view(load_map(file or given), label)
    check_outputs(inputs, (out, PICTURE))
    lines = [f"{file or label}: {view.summary}"]
    if out is not None:
        save_picture(out, Renderer().draw(view.scene))
        lines.append(f"Wrote {out}")
    elif len(view.rows[0]) <= _WIDEST_TEXT:
        lines += view.rows
    else:
        lines.append("It is too wide to print; --out map.png draws it.")
    report({"map": str(file or label), **view.facts}, "\n".join(lines), as_json)


def _grid_view(grid: Array, label: str) -> _View:
    from gym_gridnav.core.grid.terrain import Terrain
    from gym_gridnav.core.scene import Scene
    from gym_gridnav.io.maps import map_rows

    (rows, cols), sizes = grid.shape, Terrain.of(grid).region_size
    free, regions = int(sizes.sum()), int((sizes > 0).sum())
    facts = {"rows": rows, "cols": cols, "free_cells": free, "regions": regions}
    summary = f"{rows} rows, {cols} columns, {free} free cells in {regions} region(s)"
    return _View(facts, summary, Scene(grid, caption=label), map_rows(grid))


def _ros_view(ros: RosMap, label: str) -> _View:
    """The figures are those of the image, and the picture is that of the world."""
    from gym_gridnav.sim.robot.collision import LETHAL, UNKNOWN
    from gym_gridnav.sim.robot.scene import costmap_rows, costmap_scene

    data, world = ros.costmap.data, ros.costmap.upright()
    facts = {
        "rows": data.shape[0],
        "cols": data.shape[1],
        "free_cells": int((data < LETHAL).sum()),
        "occupied_cells": int((data == LETHAL).sum()),
        "unknown_cells": int((data == UNKNOWN).sum()),
        "resolution": world.resolution,
        "origin": ros.origin,
        "image": str(ros.image),
    }
    summary = (
        "{rows} rows, {cols} columns; {free_cells} free, {occupied_cells} occupied and "
        "{unknown_cells} unknown cells of {resolution:g} m\n"
        "The lower left corner of {image} is at x {origin[0]:g}, y {origin[1]:g}."
    ).format(**facts)
    if yaw := ros.origin[2]:
        rows, cols = world.data.shape
        summary += f" Turned by its yaw of {yaw:g}, it takes {rows} rows and {cols} columns."
    return _View(facts, summary, costmap_scene(world, label), costmap_rows(world))
