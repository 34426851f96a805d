import json
import random

import gymnasium
from mazelib.generate.BacktrackingGenerator import BacktrackingGenerator

from benchmarks.timing import rate, step_rate

env = gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0")
steps = step_rate(env, random.Random(0).choices(range(7), k=2000))
print(json.dumps({"steps": steps, "mazelib": rate(BacktrackingGenerator(20, 20).generate)}))
