import json
import os
import random
import tempfile
import time
import warnings

import gymnasium
from minari import DataCollector

warnings.simplefilter("ignore")  # about a missing author and the like


def steps_per_second(limit, steps):
    env = gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0", max_steps=limit)
    mission = env.reset()[0]["mission"]  # Minari cannot store MiniGrid's own space for it.
    text = gymnasium.spaces.Text(len(mission), charset=frozenset(mission))
    space = gymnasium.spaces.Dict({**env.observation_space.spaces, "mission": text})
    actions, start = random.Random(0).choices(range(7), k=steps), time.process_time()
    collector = DataCollector(env, observation_space=space)
    collector.reset(seed=0)
    for action in actions:
        if any(collector.step(action)[2:4]):
            collector.reset()
    collector.create_dataset(f"set{limit}-v0")
    return steps / (time.process_time() - start)


with tempfile.TemporaryDirectory() as os.environ["MINARI_DATASETS_PATH"]:
    steps_per_second(5, 50)
    print(json.dumps({limit: steps_per_second(limit, 6400) for limit in (20, 640)}))
