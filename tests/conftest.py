import os
import pickle
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gym_gridnav.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["MPLBACKEND"] = "agg"
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_DATA = Path(os.environ["GRIDNAV_DATA"]).resolve() if os.environ.get("GRIDNAV_DATA") else None

# These reach compiled code only in ways that others do too, or check their indexes anyway.
_PLAIN = re.compile(
    r"tests/(training/|test_(commands|compiled_games|docs|play)\.py)|same_distribution"
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("slow") or _PLAIN.search(item.nodeid):
            item.add_marker("plain")


def _beside_the_benchmark(name):
    if _DATA is None or not (_DATA.parent / name).is_dir():
        pytest.skip(f"needs the folder {name} beside $GRIDNAV_DATA")
    return _DATA.parent / name


@pytest.fixture
def official():
    """The folder of the official MovingAI maps and scenarios."""
    if _DATA is None or not (_DATA / "mapf-map").is_dir():
        pytest.skip("needs the official benchmark in $GRIDNAV_DATA")
    return _DATA


@pytest.fixture
def reference():
    """Plans and traces that other programs produced."""
    return _beside_the_benchmark("reference")


@pytest.fixture
def odd_files():
    """Other projects' maps and scenarios, in their own dialects."""
    return _beside_the_benchmark("oddfiles")


@pytest.fixture
def real_files():
    """Other projects' YAML instances, plans and ROS maps."""
    return _beside_the_benchmark("realfiles")


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty current folder with the sample data, and no other data in reach."""
    (tmp_path / "data").symlink_to(Path(__file__).parent.parent / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRIDNAV_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path


@pytest.fixture
def gridnav(workdir, capsys):
    """Runs a command line; returns its status, output and errors."""

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line) if "'" in line else line.split())
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(params=["trimmed", "whole"])
def traces(request):
    """A folder of recorded traces: the few that are kept with the tests, and then all."""
    if request.param == "trimmed":
        return Path(__file__).parent / "reference"
    return _beside_the_benchmark("reference")


@pytest.fixture
def in_process(monkeypatch):
    """Sweeps run their cases here, one at a time, which spares starting workers."""
    from gym_gridnav.evaluation import cases, pools

    class Worker:
        def ask(self, message, timeout):
            return cases.run_case(*pickle.loads(message))

        wait_until_ready = stop = lambda _: None

    monkeypatch.setattr(pools, "LocalWorker", Worker)
    monkeypatch.setattr(pools, "usable_cpus", lambda: 1)
