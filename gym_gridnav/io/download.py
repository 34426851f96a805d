"""Downloading the official MovingAI MAPF benchmark, and the maps of POGEMA's."""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pooch

from gym_gridnav.io.lookup import MAPS, POGEMA, SCENARIOS
from gym_gridnav.io.writing import check_writable, whole_file

BASE_URL = "https://movingai.com/benchmarks/mapf/"
POGEMA_URL = (
    "https://raw.githubusercontent.com/Cognitive-AI-Systems/pogema-benchmark/"
    "c5dd4fd55499de9fefec4d2033f4c027aece86fd/algorithms/experiments/"
)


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
POGEMA_MAPS = {  # the SHA-256 of each folder's maps.yaml
    "01-random": "49763f68b1995024d79e230141ee829ea060d4a357d1e0b0964d4cb21222c2bb",
    "02-mazes": "e93d3544b4211f2efe6439dcbf9e14540536dd18b8fcf83ebc14c2c0a25a25d2",
    "03-warehouse": "7f28aa83162543a20a51712eab4c6fc1ad6ebcfbc0c74966709861f3189138cf",
    "04-movingai": "3d357b87c64bab6a08a8ec43cfe81295ed37fd4a14db36d563e4ae599785664f",
    "05-puzzles": "325bc21984f6884e35e49c38f9b2d126f2c3f2f3d626935d4d6321674cf7ebdf",
}
_FOLDERS = {".map": MAPS, ".scen": SCENARIOS}


def fetch_benchmark(
    folder: Path, base_url: str, progress: Callable[[int, int, str], None]
) -> list[Path]:
    """Unpack the maps and scenarios under ``folder``, downloading the archives not yet there.

    A file that is already there stays as it is.
    """
    files = []
    for index, archive in enumerate(ARCHIVES):
        progress(index, len(ARCHIVES), archive.name)
        _download(
            base_url, archive.name, archive.sha256, local := folder / "archives" / archive.name
        )
        with zipfile.ZipFile(local) as contents:
            for member in map(PurePosixPath, contents.namelist()):
                if member.suffix not in _FOLDERS or member.name.startswith("."):
                    continue
                files.append(folder / _FOLDERS[member.suffix] / member.name)
                if not files[-1].exists():
                    with whole_file(files[-1]) as file:
                        file.write(contents.read(str(member)))
    return files


def fetch_pogema(folder: Path, base_url: str, progress: Callable[[int, int, str], None]) -> None:
    """Download the suites' maps that are not yet under ``folder``."""
    for index, (suite, sha256) in enumerate(POGEMA_MAPS.items()):
        progress(index, len(POGEMA_MAPS), name := f"{suite}/maps.yaml")
        if not (local := folder / POGEMA / name).exists():
            _download(base_url, name, sha256, local)


def _download(base_url: str, name: str, sha256: str, local: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    if not local.exists():
        check_writable(local)  # On Windows, pooch would hang in a forbidden folder.
    pooch.retrieve(f"{base_url.rstrip('/')}/{name}", f"sha256:{sha256}", local.name, local.parent)
