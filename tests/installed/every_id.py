"""Uses every id as a newcomer would, from whichever copy of the package is installed."""

import sys

import gymnasium

import gym_gridnav
from gym_gridnav.envs.registry import ENVIRONMENTS

assert gym_gridnav.__file__.startswith(sys.prefix)
for env_id in ENVIRONMENTS:
    episode = gym_gridnav.record(gymnasium.make(env_id), "episode.gif", "expert", steps=3, seed=0)
    envs = gymnasium.make_vec(env_id, 2)
    envs.reset(seed=0)
    assert episode.steps > 0
    assert envs.step(envs.action_space.sample())[0] in envs.observation_space
print(f"Every id works on Python {sys.version.split()[0]} and Gymnasium {gymnasium.__version__}.")
