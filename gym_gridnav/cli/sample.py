from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report
from gym_gridnav.core.errors import SettingError


def sample(
    map: options.Map,
    scen: options.Scen = None,
    k: options.Agents = None,
    offset: options.Offset = 0,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option(help="Write the agents as a .scen, or draw a .png.")] = None,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Show the starts and goals of an instance, as (row, col)."""
    from gym_gridnav.cli.destinations import SCENARIO_OR_PICTURE, check_outputs
    from gym_gridnav.cli.sources import Source
    from gym_gridnav.io.files import files_read
    from gym_gridnav.io.scenarios import UNKNOWN_MAP, save_scen
    from gym_gridnav.io.video import save_picture
    from gym_gridnav.render.renderer import Renderer
    from gym_gridnav.sim.mapf.scene import agents_scene

    source = Source(map, scen, offset, maps_dir, scen_dir)
    as_scenario = out is not None and out.suffix.lower() == ".scen"
    if as_scenario and source.is_generator:
        raise SettingError(f"a scenario needs a map file, and {map!r} is a generator")
    with files_read() as inputs:
        instance, name = source.instance(k, seed), source.name
    check_outputs(inputs, (out, SCENARIO_OR_PICTURE))
    grid, starts, goals = instance.grid, instance.starts, instance.goals
    lines = [
        f"{name}: {grid.shape[0]} rows, {grid.shape[1]} columns, {len(starts)} agents",
        f"agent  {'start (row, col)':18}goal (row, col)",
    ]
    for agent, (start, goal) in enumerate(zip(starts.tolist(), goals.tolist(), strict=True)):
        lines.append(f"{agent:5}  {tuple(start)!s:18}{tuple(goal)}")
    if out is not None:
        if as_scenario:
            save_scen(out, starts, goals, grid, f"{name if source.file else UNKNOWN_MAP}.map")
        else:
            save_picture(out, Renderer().draw(agents_scene(grid, starts, goals, name)))
        lines.append(f"Wrote {out}")
    result = {"map": name, "num_agents": len(starts), "starts": starts, "goals": goals}
    report(result, "\n".join(lines), as_json)
