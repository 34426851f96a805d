from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option


def play(
    context: Context,
    env: Annotated[str, Argument(help="An id from `gridnav list`, or just its name, as in Maze.")],
    record: Annotated[Path | None, Option(help="Also write the game as a .gif or .mp4.")] = None,
    fps: Annotated[
        float | None, Option(help="Ticks, or repeats of a held key, per second.")
    ] = None,
    zoom: Annotated[float | None, Option(help="By default the picture suits the screen.")] = None,
    seed: Annotated[int | None, Option(help="For the first episode.")] = None,
) -> None:
    """Play by keyboard. Any other option, such as --height_range 5 20, is a setting of the game."""
    from gym_gridnav.cli.settings import make_env, parse_settings
    from gym_gridnav.play import play_discrete

    with make_env(env, parse_settings(context.args)) as game:
        play_discrete(game, fps=fps, zoom=zoom, seed=seed, record=record)
    if record is not None:
        print(f"Wrote {record}")
