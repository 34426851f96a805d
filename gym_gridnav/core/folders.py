"""Where the package keeps what it can fetch or make again."""

from contextlib import suppress
from pathlib import Path

import platformdirs


def user_cache_folder() -> Path | None:
    with suppress(RuntimeError):  # A user in a container may have no home.
        if (folder := platformdirs.user_cache_path("gym_gridnav")).is_absolute():
            return folder
    return None
