from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option


def play(
    context: Context,
    env: Annotated[str, Argument(help="An id or its name, as in Maze; or a level's file.")],
    record: Annotated[Path | None, Option(help="Also write the game as a .gif or .mp4.")] = None,
    fps: Annotated[
        float | None, Option(help="Ticks, or repeats of a held key, per second.")
    ] = None,
    zoom: Annotated[float | None, Option(help="By default the picture suits the screen.")] = None,
    seed: Annotated[int | None, Option(help="For the first episode.")] = None,
    turn_based: Annotated[
        bool, Option("--turn_based", help="One step for each key press, even in a real-time game.")
    ] = False,
) -> None:
    """Play by keyboard. Any other option, such as --height_range 5 20, is a setting of the game."""
    from gym_gridnav.cli.destinations import ANIMATION, check_outputs
    from gym_gridnav.cli.settings import make_env, parse_settings, setting_names
    from gym_gridnav.io.files import files_read
    from gym_gridnav.play import play_discrete

    settings = parse_settings(context.args)
    if Path(env).suffix and Path(env).is_file():
        env, settings["level"] = "gridnav/KeyDoor-v0", Path(env)
    if "follow" in (setting_names(env) or []):
        settings.setdefault("follow", True)
    with files_read() as inputs:
        game = make_env(env, settings)
    with game:
        check_outputs(inputs, (record, ANIMATION))
        real_time = False if turn_based else None
        play_discrete(game, fps=fps, zoom=zoom, seed=seed, record=record, real_time=real_time)
    if record is not None:
        print(f"Wrote {record}")
