import shutil

import numba
import numpy as np
import pytest

from gym_gridnav.core.jit.intrinsics import flat, select
from tests.helpers import ROOT, run_python

pytestmark = pytest.mark.slow

# flood() is defined in one file, and takes its steps from a table in another.
PROBE = """
import numpy as np
from gym_gridnav.core.grid.distances import flood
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
    moves = copy / "gym_gridnav" / "core" / "grid" / "moves.py"
    moves.write_text(
        moves.read_text().replace("COL_STEP = np.array([1,", "COL_STEP = np.array([2,")
    )
    assert probe() == "2 0\n"


def test_only_what_a_kernel_is_built_from_makes_it_compile_again(copy):
    def probe():
        return run_python("-c", PROBE, cwd=copy, NUMBA_CACHE_DIR=None, PYTHONDONTWRITEBYTECODE=1)

    probe()
    for name in ("render/renderer.py", "sim/maze/rules.py", "core/grid/moves.py"):
        with (copy / "gym_gridnav" / name).open("a") as file:
            file.write("# A comment\nUNUSED = 1\n")
    assert probe() == "1 1\n"


OUTSIDER = """
from typing import NamedTuple
import numpy as np, parts
from gym_gridnav.core.jit.compiler import kernel
from parts import BASE, Pair, double

@kernel
def total(pair):
    return BASE + parts.TABLE[1] + double(pair.first)

print(total(Pair(1, 2)), len(total.stats.cache_hits))
"""
PARTS = """
from typing import NamedTuple
import numpy as np
from gym_gridnav.core.jit.compiler import helper

BASE, TABLE = 100, np.array([0, 10])
Pair = NamedTuple("Pair", [("first", int), ("second", int)])

@helper
def double(x, factor=2):
    return factor * x
"""


def test_a_kernel_in_any_folder_notices_every_kind_of_edit(tmp_path):
    (tmp_path / "main.py").write_text(OUTSIDER)
    text = PARTS
    for old, new, printed in (
        ("", "", "112 0"),
        ("", "", "112 1"),
        ("100", "200", "212 0"),
        ("0, 10]", "0, 30]", "232 0"),
        ("factor=2", "factor=3", "233 0"),
        ('("first", int), ("second"', '("second", int), ("first"', "236 0"),
    ):
        (tmp_path / "parts.py").write_text(text := text.replace(old, new))
        assert run_python(tmp_path / "main.py", PYTHONDONTWRITEBYTECODE=1) == f"{printed}\n"


def test_a_damaged_cache_file_is_compiled_again_and_mended(tmp_path):
    def probe():
        return run_python("-c", PROBE, NUMBA_CACHE_DIR=tmp_path)

    probe()
    for damage in (
        lambda whole: whole[:-99],
        lambda whole: whole[:999] + bytes(999) + whole[1998:],
    ):
        for file in tmp_path.rglob("*.nbc"):
            file.write_bytes(damage(file.read_bytes()))
        assert probe() == "1 0\n"
    assert probe() == "1 1\n"


def test_views_keep_their_array_alive_where_references_are_counted():
    @numba.njit
    def views(size):
        whole = np.ones((2, size))
        return flat(whole), select((whole,), 1)[0]

    flattened, row = views(50_000)
    assert flattened.base.refcount == row.base.refcount == 2
    assert flattened.sum() == 2 * row.sum() == 100_000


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
from gym_gridnav.core.grid.distances import flood
whole = np.full(9, -1)
try:
    flood(np.zeros(9, int), 3, 5, whole[:2], np.zeros(9, int))
except IndexError:
    print("caught")
"""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK=0) == ""
    assert run_python("-c", code, NUMBA_BOUNDSCHECK=1) == "caught\n"
