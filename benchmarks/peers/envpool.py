import json

import envpool
import numpy as np

from benchmarks.timing import rate


def steps(num_envs):
    envs = envpool.make_gymnasium("MiniGrid-DoorKey-8x8-v0", num_envs=num_envs, num_threads=1)
    actions = np.random.default_rng(0).integers(7, size=(16, num_envs), dtype=np.int32)
    envs.reset()
    return rate(lambda: [envs.step(action) and None for action in actions], actions.size)


print(json.dumps({"steps": max(steps(64), steps(1024))}))
