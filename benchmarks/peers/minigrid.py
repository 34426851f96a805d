import copy
import json
import random

import gymnasium

from benchmarks.timing import rate, step_rate

env = gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0")
figures = {
    "steps": step_rate(env, random.Random(0).choices(range(7), k=2000)),
    "resets": rate(env.reset),
    "copies": rate(lambda: copy.deepcopy(env).step(0)),
    "frames": rate(env.unwrapped.get_frame),
}
print(json.dumps(figures))
