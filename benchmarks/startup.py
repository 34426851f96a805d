"""The time from starting Python to the first step."""

import os
import statistics
import tempfile
from typing import NamedTuple

from benchmarks.harness import run_python
from benchmarks.rows import duration
from gym_gridnav.envs.registry import ENVIRONMENTS

MOST_COLD, MOST_WARM = 15, 1.5
MINIGRID = "gridnav/MiniGrid-DoorKey-8x8-v0", "gridnav/MiniGrid-MultiRoom-N6-v0"


class Start(NamedTuple):
    env_id: str
    cold: float
    warm: float

    def cells(self):
        met = self.cold <= MOST_COLD and self.warm <= MOST_WARM
        return {
            "Id": self.env_id,
            "Compiling": duration(self.cold),
            "Cached": duration(self.warm),
            f"≤ {MOST_COLD} s and {MOST_WARM} s": "met" if met else "MISSED",
        }


def first_step():
    for env_id in [*(each for each in ENVIRONMENTS if "MiniGrid" not in each), *MINIGRID]:
        code = (
            "import gymnasium, gym_gridnav\n"
            f"env = gymnasium.make({env_id!r})\n"
            "env.reset(seed=0)\n"
            "env.step(env.action_space.sample())"
        )
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            cold, *warm = (run_python(code, environment)[0] for _ in range(4))
        yield Start(env_id, cold, statistics.median(warm))


GROUPS = [first_step]
