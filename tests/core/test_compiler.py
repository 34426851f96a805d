import shutil

import pytest

from tests.helpers import ROOT, run_python

pytestmark = pytest.mark.slow

# flood() is defined in one file, and takes its steps from a table in another.
PROBE = """
import numpy as np
from gym_gridnav.core.distances import flood
distance = np.full(9, -1)
flood(np.array([1] + [0] * 8), 3, 0, distance, np.zeros(9, int))
print(distance.argmax(), len(flood.stats.cache_hits))
"""


@pytest.fixture
def copy(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "gym_gridnav", tmp_path / "gym_gridnav", ignore=ignore)
    return tmp_path


def test_editing_a_shared_helper_never_runs_stale_code(copy):
    def probe():
        return run_python("-c", PROBE, cwd=copy, NUMBA_CACHE_DIR=None, PYTHONDONTWRITEBYTECODE=1)

    assert [probe(), probe()] == ["1 0\n", "1 1\n"]
    moves = copy / "gym_gridnav" / "core" / "moves.py"
    moves.write_text(
        moves.read_text().replace("COL_STEP = np.array([1,", "COL_STEP = np.array([2,")
    )
    assert probe() == "2 0\n"


def test_everything_works_with_no_writable_cache_and_no_home(copy):
    # A file in place of a folder stops even root.
    for package in (copy / "gym_gridnav").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    nameless = "import pwd; pwd.getpwuid = {}.__getitem__"  # as under `docker run --user 12345`
    steps = """
import gymnasium, gym_gridnav.io
env = gymnasium.make("gridnav/Maze-v0")
env.reset()
print(env.step(4)[1], gym_gridnav.io.lookup.find_map("sample-open").name)
"""
    variables = {"HOME": None, "XDG_CACHE_HOME": None, "NUMBA_CACHE_DIR": None}
    out = run_python("-c", nameless + steps, cwd=copy, GRIDNAV_DATA=ROOT / "data", **variables)
    assert out == "-0.01 sample-open.map\n"
    assert [file.name for file in copy.iterdir()] == ["gym_gridnav"]
    assert not list(copy.rglob("*.nbc"))


def test_the_bounds_checked_run_really_checks_bounds():
    code = """
import numpy as np
from gym_gridnav.core.distances import flood
whole = np.full(9, -1)
try:
    flood(np.zeros(9, int), 3, 5, whole[:2], np.zeros(9, int))
except IndexError:
    print("caught")
"""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK=0) == ""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK=1) == "caught\n"
