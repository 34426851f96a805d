"""RLlib trains one policy for all MAPF agents, through PettingZoo. It needs the ray extra."""

import argparse

import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env


def make_env(settings):
    """RLlib's default network wants flat floats."""
    from gymnasium.spaces import Box
    from pettingzoo.utils import BaseParallelWrapper

    from gym_gridnav.adapters.pettingzoo import parallel_env

    class Flat(BaseParallelWrapper):
        def observation_space(self, agent):
            return Box(0, 1, (np.prod(self.env.observation_space(agent).shape),), np.float32)

        def reset(self, seed=None, options=None):
            views, infos = self.env.reset(seed, options)
            return flattened(views), infos

        def step(self, actions):
            views, *rest = self.env.step(actions)
            return flattened(views), *rest

    return ParallelPettingZooEnv(Flat(parallel_env(**settings)))


def flattened(views):
    return {agent: view.ravel().astype(np.float32) for agent, view in views.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--iterations", type=int, default=20)
parser.add_argument("--address", help="of a Ray cluster; by default Ray starts here")
options = parser.parse_args()

ray.init(options.address, logging_level="ERROR")
register_env("mapf", make_env)
settings = {"size": 10, "num_agents": 4, "observation": "guided", "obs_radius": 2, "max_steps": 40}
algorithm = (
    PPOConfig()
    .environment("mapf", env_config=settings)
    .env_runners(num_env_runners=1)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .training(
        train_batch_size_per_learner=800, minibatch_size=256, num_epochs=4, lr=1e-3, gamma=0.95
    )
    .debugging(seed=0)
    .build_algo()
)
for iteration in range(options.iterations):
    mean_return = algorithm.train()["env_runners"]["episode_return_mean"]
    print(f"iteration {iteration}: mean return {mean_return:.2f}", flush=True)
algorithm.stop()
