"""The PettingZoo and Stable-Baselines3 faces."""

import gymnasium
import numpy as np

from benchmarks.harness import peer
from benchmarks.rows import Row
from benchmarks.timing import rate, step_rate


def pettingzoo_rate(**settings):
    from gym_gridnav.adapters.pettingzoo import parallel_env

    env = parallel_env(**settings)
    drawn = np.random.default_rng(0).integers(5, size=(128, env.max_num_agents)).tolist()
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in drawn]
    return step_rate(env, actions, env.max_num_agents, ended=lambda flags: flags["agent_0"])


def pettingzoo():
    ours = pettingzoo_rate(size=64, num_agents=256, collisions="priority", max_steps=1024)
    yield Row(
        "MAPF step, 64×64, 256 agents, PettingZoo",
        ours,
        "agent-steps/s",
        "pogema",
        peer("pogema")["agent-steps"],
        8,
    )


def vec_env_rate(envs):
    actions = np.random.default_rng(0).integers(envs.action_space.n, size=(64, envs.num_envs))
    envs.seed(0)
    envs.reset()
    return rate(lambda: [envs.step(row) and None for row in actions], actions.size)


def stable_baselines3():
    from stable_baselines3.common.vec_env import DummyVecEnv

    from gym_gridnav.adapters.sb3 import make_vec_env

    for name, settings in (("Maze", {}), ("KeyDoorRandom", {"observation": "window"})):
        env_id = f"gridnav/{name}-v0"
        ours = vec_env_rate(make_vec_env(env_id, 64, **settings))
        theirs = vec_env_rate(DummyVecEnv([lambda: gymnasium.make(env_id, **settings)] * 64))  # noqa: B023
        yield Row(f"{name} step, 64 envs, SB3 adapter", ours, "steps/s", "DummyVecEnv", theirs, 3)
    ours = vec_env_rate(make_vec_env("gridnav/MiniGrid-DoorKey-8x8-v0", 64))
    yield Row("MiniGrid-DoorKey-8x8 step, 64 envs, SB3 adapter, one-hot", ours, "steps/s")
    shared = vec_env_rate(make_vec_env("gridnav/MAPF-v0", 16, shared_policy=True, num_agents=64))
    yield Row("MAPF step, 16 envs of 64 agents, SB3 shared policy", shared, "agent-steps/s")


GROUPS = [pettingzoo, stable_baselines3]
