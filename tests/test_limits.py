"""What is within the limits works, and what is past them is refused before it costs anything."""

import io
import struct
import zlib

import gymnasium
import numpy as np
import pytest

from gym_gridnav import validate_paths
from gym_gridnav.io import load_instance, load_paths, save_map, save_paths, save_scen
from tests.files.test_costmaps import CLEAN as YAML
from tests.helpers import run_python

pytestmark = pytest.mark.slow

# The cap leaves 400 MB beyond what the imports take; most calls below would need gigabytes.
UNDER_A_CAP = """
import resource, sys
import gymnasium
from gym_gridnav import envs, io
from gym_gridnav.core.errors import GridnavError
envs.MAPFEnv().reset()
for name in envs.__all__:
    getattr(envs, name)

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20,) * 2)
for call in sys.argv[1:]:
    try:
        eval(call)
    except GridnavError as error:
        print(error)
    else:
        print("accepted")
"""
PAST_THE_LIMITS = {
    "io.load_map('huge.map')": "outside the limit",
    "io.load_map('short.map')": "outside the limit",
    "io.load_map('hollow.map')": "truncated",
    "io.load_map('one-line')": "over the limit of 134,217,728 characters",
    "io.load_level('five-gigabytes')": "over the limit of 4 GiB",
    "io.load_map('wide.yaml')": "over the limit of 134,217,728 characters",
    "io.load_map(['.' * 8192] * 100_000)": "outside the limit",
    "io.load_scen('huge.scen')": "declares 999999999 agents",
    "io.load_paths('huge.txt')": "the plan has 999999999 agents",
    "io.load_paths('huge.npy')": "not a whole NumPy array",
    "io.load_costmap('pgm.yaml')": "limit",
    "io.load_costmap('png.yaml')": "limit",
    "envs.MAPFEnv(size=8193)": "over the limit",
    "envs.MAPFEnv(size=4096, num_agents=1_000_001)": "at most 1,000,000",
    "envs.MAPFEnv(size=4096, num_agents=100_000, observation='guided')": "limit of 16 GiB",
    "envs.MazeEnv(10**5, 10**5)": "over the limit",
    "envs.KeyDoorEnv('random', size=10**5)": "over the limit",
    "envs.BeaconEnv(10**5)": "over the limit",
    "envs.ExplorerEnv(size=10**5)": "over the limit",
    "envs.AisleTurnEnv(resolution=0.001)": "over the limit",
    "gymnasium.make_vec('gridnav/MAPF-v0', 10**6)": "limit of 16 GiB",
}


def write_oversized_files(folder):
    array = io.BytesIO()
    header = {"descr": "<i8", "fortran_order": False, "shape": (10**6, 10**5, 2)}
    np.lib.format.write_array_header_1_0(array, header)
    chunk = b"IHDR" + struct.pack(">2I5B", 9000, 9000, 16, 6, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk))
    files = {
        "huge.map": b"type octile\nheight 100000\nwidth 100000\nmap\n",
        "short.map": b"100000,100000\n",
        "hollow.map": b"height 8192\nwidth 8192\nmap\n",
        "huge.scen": b"999999999\n0,0,1,1\n",
        "huge.txt": b"agents=999999999\nmakespan=999999999\n0:(0,0),\n",
        "huge.npy": array.getvalue(),
        "huge.pgm": b"P5 90000 90000 255 ",
        "huge.png": png + b"\0\0\0\0IDAT",
        "pgm.yaml": YAML.replace("map.pgm", "huge.pgm").encode(),
        "png.yaml": YAML.replace("map.pgm", "huge.png").encode(),
    }
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    for name, size in (("one-line", 2**31), ("wide.yaml", 2**31), ("five-gigabytes", 5 * 2**30)):
        with (folder / name).open("wb") as file:
            file.truncate(size)  # Sparse, so it takes no room.


def test_input_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    write_oversized_files(tmp_path)
    messages = run_python("-c", UNDER_A_CAP, *PAST_THE_LIMITS, cwd=tmp_path).splitlines()
    for (call, cause), message in zip(PAST_THE_LIMITS.items(), messages, strict=True):
        assert cause in message, call


def test_100_000_agents_on_4096_by_4096_cells(tmp_path):
    drawing = gymnasium.make("gridnav/MAPF-v0", size=4096, num_agents=100_000, obs_radius=1)
    drawing.reset(seed=0)
    start = drawing.state
    save_map(tmp_path / "a.map", start.grid)
    save_scen(tmp_path / "a-random-1.scen", start.pos, start.goals)
    del drawing

    env = gymnasium.make("gridnav/MAPF-v0", instance=load_instance(tmp_path / "a.map"))
    env.reset(seed=0)
    env.action_space.seed(0)
    paths = [env.state.pos]
    for _ in range(3):
        env.step(env.action_space.sample())
        paths.append(env.state.pos)
    assert (paths[-1] != paths[0]).any(axis=1).mean() > 0.5
    assert max(env.frame().shape) < 1700
    save_paths(tmp_path / "plan.txt", paths)
    assert validate_paths(start.grid, load_paths(tmp_path / "plan.txt"), start.pos)["ok"]


def test_recording_5000_frames_peaks_within_50_mb_of_100(tmp_path):
    code = """
import gymnasium
from gym_gridnav.wrappers import RecordGif

with RecordGif(gymnasium.make("gridnav/MAPF-v0", size=8, max_steps=49), "a.gif", size=200) as env:
    for episode in range(1, 101):
        env.reset(seed=episode)
        for _ in range(49):
            env.step(env.action_space.sample())
        if episode in (2, 100):
            print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    short, long = map(int, run_python("-c", code, cwd=tmp_path).split())
    assert long - short < 50 * 1024
