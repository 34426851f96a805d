"""Measuring: environments, peers, and fresh processes."""

import functools
import json
import multiprocessing
import operator
import subprocess
import sys
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np

import gym_gridnav  # noqa: F401
from benchmarks.rows import Row
from benchmarks.timing import rate, step_rate

ROOT = Path(__file__).parent.parent
# Each peer gets its own virtual environment: pogema pins an old Gymnasium.
PEERS = {
    "pogema": ["pogema==1.4.0"],
    "minigrid": ["minigrid==3.4.0"],
    "mazelib": ["mazelib==0.9.16"],
    "envpool": ["envpool==1.2.7"],
    "minari": ["minari[create,hdf5]==0.6.0", "minigrid==3.4.0", "pillow"],
    "xminigrid": ["xminigrid==0.9.3"],
}
_OLDER_PYTHON = {"pogema": "python3.11", "mazelib": "python3.11"}  # Neither installs on ours.
_VECTOR_STEPS = 64


@functools.cache
def peer(name):
    """A peer's figures, measured now. It is installed on first use."""
    home = ROOT / ".peers" / name
    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (home / "installed").exists():
        print(f"Installing {name} into {home}", file=sys.stderr)
        base = _OLDER_PYTHON.get(name, sys.executable)
        subprocess.run([base, "-m", "venv", "--clear", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[name]], check=True)
        (home / "installed").touch()
    return json.loads(_output([python, "-m", f"benchmarks.peers.{name}"]).splitlines()[-1])


def run_python(code, env=None, cwd=ROOT):
    """The wall time and the peak megabytes of a fresh Python process."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    start = time.perf_counter()
    output = _output([sys.executable, "-c", f"{report}\n{code}"], env, cwd)
    return time.perf_counter() - start, _peak_megabytes(output)


def apart(function, *arguments):
    """What a function returns in a fresh process, and the peak megabytes of that."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments), pool.apply(_own_peak_megabytes)


def _own_peak_megabytes():
    return _peak_megabytes(Path("/proc/self/status").read_text())


def _peak_megabytes(status):
    # Unlike ru_maxrss, VmHWM does not start at the size of the parent process. Linux only.
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def _output(command, env=None, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def draw_actions(space, count):
    space.seed(0)
    actions = [space.sample() for _ in range(count)]
    return list(map(int, actions)) if isinstance(space, gymnasium.spaces.Discrete) else actions


def single_rate(env_id, units=1, count=1024, **settings):
    env = gymnasium.make(env_id, **settings)
    return step_rate(env, draw_actions(env.action_space, count), units)


def reset_rate(env_id, **settings):
    env = gymnasium.make(env_id, **settings)
    env.reset(seed=0)
    return rate(lambda: [env.reset() and None for _ in range(20)], 20)


def _vector_work(env_id, num_envs, **settings):
    """A function that takes ``_VECTOR_STEPS`` steps."""
    envs = gymnasium.make_vec(env_id, num_envs=num_envs, **settings)
    actions = draw_actions(envs.action_space, _VECTOR_STEPS)
    envs.reset(seed=0)

    def work():
        for action in actions:
            envs.step(action)

    return work


def vector_rate(env_id, num_envs, units=1, **settings):
    return rate(_vector_work(env_id, num_envs, **settings), _VECTOR_STEPS * num_envs * units)


def yardstick_row(work, ours, at_least=None, unit="steps/s"):
    return Row(work, ours, unit, "yardstick", peer("minigrid")["steps"], at_least)


def threads_rows(work, env_id, num_envs, unit="steps/s", units=1, **settings):
    """Two threads beside one; and what the machine gives two halves that never wait for each other.

    The three take turns, so that a noisy neighbour slows all alike.
    """
    works = [_vector_work(env_id, num_envs, num_threads=count, **settings) for count in (1, 2)]
    halves = [_vector_work(env_id, num_envs // 2, **settings) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        works.append(lambda: list(pool.map(operator.call, halves)))
        seconds = [[timeit.timeit(each, number=1) for each in works] for _ in range(25)]
    one, two, unjoined = _VECTOR_STEPS * num_envs * units / np.median(seconds, axis=0)
    work = f"{work}, {num_envs:,} envs, 2 threads, wall time"
    yield Row(work, two, unit, "two separate batches", unjoined, 0.9)
    yield Row("The same beside one thread", two, unit, "1 thread", one)
