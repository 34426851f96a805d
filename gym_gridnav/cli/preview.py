from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report

_WIDEST_TEXT = 200


def preview(
    name: Annotated[str | None, Argument(help="A map's name or path.")] = None,
    map: Annotated[str | None, Option(help="The same, as an option instead.")] = None,
    out: Annotated[Path | None, Option(help="Draw the map into this .png.")] = None,
    maps_dir: options.MapsDir = None,
    as_json: options.Json = False,
) -> None:
    """Show a map, with its size and connected regions."""
    from gym_gridnav.core.scene import Scene
    from gym_gridnav.core.terrain import Terrain
    from gym_gridnav.io.lookup import find_map
    from gym_gridnav.io.maps import load_map, map_rows
    from gym_gridnav.io.video import save_picture
    from gym_gridnav.render.renderer import Renderer

    file = find_map(options.either("map", name, map), maps_dir)
    grid = load_map(file)
    rows, cols = grid.shape
    sizes = Terrain.of(grid).region_size
    free, regions = int(sizes.sum()), int((sizes > 0).sum())
    lines = [f"{file}: {rows} rows, {cols} columns, {free} free cells in {regions} region(s)"]
    if out is not None:
        save_picture(out, Renderer().draw(Scene(grid, caption=file.stem)))
        lines.append(f"Wrote {out}")
    elif cols <= _WIDEST_TEXT:
        lines += map_rows(grid)
    else:
        lines.append("It is too wide to print; --out map.png draws it.")
    result = {"map": str(file), "rows": rows, "cols": cols, "free_cells": free, "regions": regions}
    report(result, "\n".join(lines), as_json)
