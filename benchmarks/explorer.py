"""The maze explorer, and its expert's results."""

import gymnasium
import numpy as np

from benchmarks.harness import single_rate, threads_rows, vector_rate, yardstick_row
from benchmarks.rows import Row

EAT, EXPLORE = "gridnav/MazeExplorerEat-v0", "gridnav/MazeExplorerExplore-v0"
UNSEEN = range(1_000_000, 1_000_100)  # The expert was tuned on seeds below 1,000.


def steps():
    for name, env_id in (("Eat", EAT), ("Explore", EXPLORE)):
        yield yardstick_row(f"Explorer step, {name}", single_rate(env_id), 5)
        yield yardstick_row(f"Explorer step, {name}, 1,024 envs", vector_rate(env_id, 1024), 45)
    yield from threads_rows("Explorer step, Eat", EAT, 8192)
    large = single_rate(EAT, size=201, num_apples=2000, num_poison=2000, num_sensors=90)
    yield yardstick_row("Explorer step, 201×201, 4,000 items, 90 sensors", large)


def _last_infos(env_id):
    env = gymnasium.make(env_id)
    for seed in UNSEEN:
        env.reset(seed=seed)
        ended = False
        while not ended:
            _, _, terminated, truncated, info = env.step(env.expert_action())
            ended = terminated or truncated
        yield info


def expert():
    score = np.mean([info["score"] for info in _last_infos(EAT)])
    yield Row("The expert's mean return in Eat, 100 episodes", score, "points", at_least=50)
    home = sum(info["is_success"] for info in _last_infos(EXPLORE))
    yield Row("The expert gets home in Explore, of 100 episodes", home, "times", at_least=90)


GROUPS = [steps, expert]
