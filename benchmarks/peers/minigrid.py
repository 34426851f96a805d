import copy
import json
import random

import gymnasium
from mazelib.generate.BacktrackingGenerator import BacktrackingGenerator

from benchmarks.timing import rate, step_rate

env = gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0")
figures = {
    "steps": step_rate(env, random.Random(0).choices(range(7), k=2000)),
    "resets": rate(env.reset),
    "copies": rate(lambda: copy.deepcopy(env).step(0)),
    "frames": rate(env.unwrapped.get_frame),
    "mazelib": rate(BacktrackingGenerator(20, 20).generate),
}
print(json.dumps(figures))
