"""Records random agents as a GIF. Red rings mark those that were stopped by another."""

import gymnasium

from gym_gridnav.wrappers import RecordGif

env = gymnasium.make("gridnav/MAPF-v0", size=16, num_agents=24, max_steps=40)
with RecordGif(env, "results/random_rollout.gif") as env:
    env.reset(seed=0)
    env.action_space.seed(0)
    stopped, ended = 0, False
    while not ended:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        stopped += (info["vertex_collisions"] | info["edge_collisions"]).sum()
        ended = terminated or truncated

print(f"{stopped} moves were stopped by other agents. Wrote results/random_rollout.gif")
