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
        str | None, Option("--base_url", help="A mirror with the archives, and a folder pogema.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Download the official MovingAI maps and scenarios, and POGEMA's maps (19 MB)."""
    from gym_gridnav.core.folders import user_cache_folder
    from gym_gridnav.io.download import BASE_URL, POGEMA_URL, fetch_benchmark, fetch_pogema

    if (folder := to or user_cache_folder()) is None:
        raise GridnavError("there is no home folder to download into: give --to")
    url, has_pogema = base_url or BASE_URL, True
    with progress_bar("Downloading") as progress:
        try:
            files = fetch_benchmark(folder, url, progress)
            url = f"{base_url.rstrip('/')}/pogema" if base_url else POGEMA_URL
            fetch_pogema(folder, url, progress)
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError.
            is_absent = getattr(getattr(error, "response", None), "status_code", None) == 404
            if not (is_absent and base_url and url != base_url):
                raise GridnavError(f"could not fetch the benchmark from {url}: {error}") from None
            has_pogema = False
    maps = sum(file.suffix == ".map" for file in files)
    text = f"{folder} holds {maps} maps and {len(files) - maps} scenarios"
    text += ", and the POGEMA suites." if has_pogema else f". {url} lacks the POGEMA suites."
    if to is not None:
        text += " Set GRIDNAV_DATA to that folder to find them by name."
    result = {"folder": str(folder), "maps": maps, "scenarios": len(files) - maps}
    report(result | {"pogema": has_pogema}, text, as_json)
