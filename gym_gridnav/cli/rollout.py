import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report
from gym_gridnav.core.errors import SettingError

if TYPE_CHECKING:
    from gym_gridnav.recording import Rollout


def rollout(
    context: Context,
    env: Annotated[str, Option(help="An id from `gridnav list`.")] = "gridnav/MAPF-v0",
    map: Annotated[str | None, Option(help="A map's name or path, or a generator.")] = None,
    maps: Annotated[
        list[str] | None,
        Option(help="Several maps, each recorded into --results_dir.", metavar="MAP..."),
    ] = None,
    scen: options.Scen = None,
    k: options.Agents = None,
    offset: options.Offset = 0,
    policy: Annotated[str, Option(help="random, expert, learned, or a saved .npz.")] = "random",
    steps: Annotated[int, Option(help="Stop here if the episode has not ended.")] = 100,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option(help="The .gif or .mp4 to write.")] = None,
    results_dir: Annotated[
        Path, Option("--results_dir", help="Where NAME.gif goes without --out.")
    ] = Path("results"),
    fps: Annotated[float | None, Option(help="By default the environment's.")] = None,
    pixels: options.Pixels = None,
    caption: options.Caption = True,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Record an episode. Any other option, such as --motion 8, is a setting of the environment."""
    from gym_gridnav.cli.destinations import ANIMATION, check_outputs
    from gym_gridnav.cli.settings import make_env, parse_settings
    from gym_gridnav.cli.sources import Source, label_of
    from gym_gridnav.core import checks
    from gym_gridnav.evaluation import importing
    from gym_gridnav.io.files import files_read
    from gym_gridnav.planners.mapf.learned import loaded
    from gym_gridnav.recording import record

    more_maps = list(itertools.takewhile(lambda word: maps and word[:1] != "-", context.args))
    settings = parse_settings(context.args[len(more_maps) :])
    names: list[str | None] = [*maps, *more_maps] if maps else [map]
    if maps and (map is not None or (len(names) > 1 and out is not None)):
        raise SettingError("--maps goes with --results_dir, and not with --map or --out")
    if is_mapf := importing.is_mapf(importing.find_spec(env)):
        settings.setdefault("max_steps", max(steps, 1))  # or a small map would cut --steps short

    # All input is read before anything is written.
    runs = {}
    with files_read() as inputs:
        actor = loaded(policy)
        for name in names:
            source = Source(name or "random", scen, offset, maps_dir, scen_dir)
            if is_mapf and (source.names_scenario or not source.is_generator):
                label, task = source.name, {"instance": source.instance(k, seed)}
                if {**importing.find_spec(env).kwargs, **settings}.get("on_goal") == "respawn":
                    task |= checks.given(goal_cells=source.stations.get("goal_cells"))
            else:
                label = label_of(name) if name else importing.find_spec(env).name
                layout = (source.file or name) if maps_dir and not source.is_generator else name
                count = options.DEFAULT_AGENTS if is_mapf and k is None else k
                task = checks.given(map=layout, scen=scen, num_agents=count, offset=offset or None)
            if label in runs:
                raise SettingError(f"two maps are named {label!r}, and would share one file")
            runs[label] = out or results_dir / f"{label}.gif", make_env(env, task | settings)
    check_outputs(inputs, *((file, ANIMATION) for file, _ in runs.values()))

    results = []
    for label, (file, environment) in runs.items():
        with environment, progress_bar(label) as progress:
            episode = record(
                environment,
                file,
                actor,
                steps,
                seed,
                fps=fps,
                size=pixels,
                caption=caption,
                progress=progress,
            )
        results.append({"name": label, "out": str(file), **_summary(episode)})
    report(results if maps else results[0], "\n".join(_line(result) for result in results), as_json)


def _summary(episode: Rollout) -> dict[str, Any]:
    scalars = {key: value for key, value in episode.info.items() if isinstance(value, int | float)}
    return {key: value for key, value in episode._asdict().items() if key != "info"} | scalars


def _line(result: dict[str, Any]) -> str:
    figures = [
        f"{key.replace('_', ' ')} {round(value, 3) if isinstance(value, float) else value}"
        for key, value in result.items()
        if key not in ("name", "out", "terminated", "truncated")
    ]
    return f"Wrote {result['out']}: {', '.join(figures)}."
