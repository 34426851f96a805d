"""The time from starting Python to the first step."""

import os
import statistics
import tempfile

from benchmarks.harness import run_python
from benchmarks.rows import Row
from gym_gridnav.envs.registry import ENVIRONMENTS


def first_step():
    for env_id in ENVIRONMENTS:
        code = (
            "import gymnasium, gym_gridnav\n"
            f"env = gymnasium.make({env_id!r})\n"
            "env.reset(seed=0)\n"
            "env.step(env.action_space.sample())"
        )
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            cold, *warm = (run_python(code, environment)[0] for _ in range(4))
        yield Row(f"First step of {env_id}, compiling", cold, "s", at_most=15)
        yield Row(f"First step of {env_id}, cached", statistics.median(warm), "s", at_most=1.5)


GROUPS = [first_step]
