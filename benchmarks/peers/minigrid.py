import json
import random

import gymnasium

from benchmarks.timing import step_rate

env = gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0")
print(json.dumps({"steps": step_rate(env, random.Random(0).choices(range(7), k=2000))}))
