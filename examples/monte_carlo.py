"""Monte Carlo rollouts from one snapshot: how risky is a fixed command under motion noise?"""

import dataclasses

import gymnasium

import gym_gridnav  # noqa: F401
from gym_gridnav.envs import Action

ROLLOUTS, STEPS = 100, 200

env = gymnasium.make("gridnav/TJunction-v0", route="bottom-left", observation="state").unwrapped
env.reset(seed=0)
start = env.get_state()

for speed in (0.1, 0.3, 0.5):
    collisions = 0
    for rollout in range(ROLLOUTS):
        # A snapshot holds the random stream too, so each rollout gets another.
        env.set_state(dataclasses.replace(start, rng=rollout))
        for _ in range(STEPS):
            _, _, terminated, _, info = env.step(Action.from_cmds(speed, 0.0))
            if terminated:
                break
        collisions += info["collided"]
    print(f"Straight ahead at {speed} m/s: {collisions} of {ROLLOUTS} rollouts collide.")
