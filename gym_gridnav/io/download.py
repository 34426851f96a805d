"""Downloading the official MovingAI MAPF benchmark."""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pooch

from gym_gridnav.io.lookup import MAPS, SCENARIOS
from gym_gridnav.io.writing import check_writable, whole_file

BASE_URL = "https://movingai.com/benchmarks/mapf/"


class Archive(NamedTuple):
    name: str
    sha256: str


ARCHIVES = (
    Archive("mapf-map.zip", "9da2e4c5ce03aa4e063b3a283ce874590b36cc4f31a297fe7ecb00d105abf288"),
    Archive(
        "mapf-scen-random.zip", "20b7838f7a51f13e90a63ee138e9435fb4e41b0381becbc7313b7d3a7d859276"
    ),
    Archive(
        "mapf-scen-even.zip", "249896aaf15ef2d9beb378f954f0b7ca17189c6dec1b76a78965bbdbe714ad75"
    ),
)
_FOLDERS = {".map": MAPS, ".scen": SCENARIOS}


def fetch_benchmark(
    folder: Path, base_url: str, progress: Callable[[int, int, str], None]
) -> list[Path]:
    """Unpack the maps and scenarios under ``folder``, downloading the archives not yet there.

    A file that is already there stays as it is.
    """
    pooch.get_logger().setLevel("WARNING")
    files = []
    for index, archive in enumerate(ARCHIVES):
        progress(index, len(ARCHIVES), archive.name)
        url = f"{base_url.rstrip('/')}/{archive.name}"
        if not (local := folder / "archives" / archive.name).exists():
            check_writable(local)  # On Windows, pooch would hang in a forbidden folder.
        pooch.retrieve(url, f"sha256:{archive.sha256}", local.name, local.parent)
        with zipfile.ZipFile(local) as contents:
            for member in map(PurePosixPath, contents.namelist()):
                if member.suffix not in _FOLDERS or member.name.startswith("."):
                    continue
                files.append(folder / _FOLDERS[member.suffix] / member.name)
                if not files[-1].exists():
                    with whole_file(files[-1]) as file:
                        file.write(contents.read(str(member)))
    return files
