import json
import time

import numpy as np
from pogema import BatchAStarAgent, GridConfig, pogema_v0

from benchmarks.timing import rate, step_rate

AGENTS = 256

config = GridConfig(
    size=64,
    density=0.2,
    num_agents=AGENTS,
    obs_radius=5,
    collision_system="priority",
    on_target="nothing",
    max_episode_steps=1024,
)
env = pogema_v0(config)
# pogema overwrites the actions that it reverts, so every step gets a fresh list.
drawn = np.random.default_rng(0).integers(5, size=(64, AGENTS)).tolist()


class FreshActions:
    def __len__(self):
        return len(drawn)

    def __iter__(self):
        return map(list, drawn)


def decision_rate(steps=64):
    """Of its A* agents, each of which sees only its own view."""
    world = pogema_v0(config.copy(update={"observation_type": "POMAPF", "seed": 0}))
    agents, (views, _), seconds = BatchAStarAgent(), world.reset(), 0
    for _ in range(steps):
        start = time.process_time()
        actions = agents.act(views)
        seconds += time.process_time() - start
        views = world.step(actions)[0]
    return steps * AGENTS / seconds


steps = step_rate(env, FreshActions(), AGENTS, ended=all)
print(json.dumps({"agent-steps": steps, "resets": rate(env.reset), "decisions": decision_rate()}))
