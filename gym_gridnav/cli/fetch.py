from pathlib import Path
from typing import Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report
from gym_gridnav.core.errors import GridnavError


def fetch(
    to: Annotated[
        Path | None, Option(help="The folder to fill; by default one that is always searched.")
    ] = None,
    base_url: Annotated[
        str | None, Option("--base_url", help="A mirror that holds the same archives.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Download the official MovingAI maps and scenarios (18 MB)."""
    from gym_gridnav.core.folders import user_cache_folder
    from gym_gridnav.io.download import BASE_URL, fetch_benchmark

    folder, url = to or user_cache_folder(), base_url or BASE_URL
    if folder is None:
        raise GridnavError("there is no home folder to download into: give --to")
    try:
        with progress_bar("Downloading") as progress:
            files = fetch_benchmark(folder, url, progress)
    except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError.
        raise GridnavError(f"could not fetch the benchmark from {url}: {error}") from None
    maps = sum(file.suffix == ".map" for file in files)
    text = f"{folder} holds {maps} maps and {len(files) - maps} scenarios."
    if to is not None:
        text += " Set GRIDNAV_DATA to that folder to find them by name."
    report({"folder": str(folder), "maps": maps, "scenarios": len(files) - maps}, text, as_json)
