"""Level sets, flat observations, experts in batches, datasets, and a learner beside ours."""

import itertools
import os
import tempfile
import time
from unittest import mock

import gymnasium
from gymnasium.wrappers.vector import FlattenObservation

from benchmarks.harness import draw_actions, peer, single_rate, vector_rate, yardstick_row
from benchmarks.rows import Row
from benchmarks.timing import rate
from examples import sokoban  # noqa: F401
from gym_gridnav import draw_levels

MAZE, KEY_DOOR = "gridnav/Maze-v0", "gridnav/KeyDoorRandom-v0"
DOOR_KEY, MAPF = "gridnav/MiniGrid-DoorKey-8x8-v0", "gridnav/MAPF-v0"
CASES = [
    ("Maze", MAZE, {}),
    ("KeyDoorRandom, window", KEY_DOOR, {"observation": "window"}),
    ("MiniGrid-DoorKey-8x8, image", DOOR_KEY, {"observation": "image"}),
]
OTHERS = [("MAPF", MAPF, {}), ("Sokoban", "Sokoban-v0", {})]


def level_sets():
    for name, env_id, settings in CASES + OTHERS:
        levels = draw_levels(env_id, 200, **settings)
        ours, usual = (vector_rate(env_id, 1024, **settings, **x) for x in ({"levels": levels}, {}))
        yield Row(f"{name}, 200 levels, 1,024 envs", ours, "steps/s", "without", usual, 0.8)
    settings = {"observation": "window", "levels": draw_levels(KEY_DOOR, 20_000)}
    ours, usual = (
        vector_rate(KEY_DOOR, 1024, **settings),
        vector_rate(KEY_DOOR, 1024, **CASES[1][2]),
    )
    yield Row("KeyDoorRandom, 20,000 levels, 1,024 envs", ours, "steps/s", "without", usual, 0.8)
    ours, usual = single_rate(KEY_DOOR, **settings), single_rate(KEY_DOOR, observation="window")
    yield Row("The same, one environment", ours, "steps/s", "without", usual)


def flat_observations():
    for name, env_id, settings in CASES:
        wrapped = FlattenObservation(gymnasium.make_vec(env_id, 1024, **settings))
        actions, _ = draw_actions(wrapped.action_space, 4), wrapped.reset(seed=0)
        theirs = rate(lambda: [wrapped.step(x) and None for x in actions], 4 * 1024)  # noqa: B023
        ours = vector_rate(env_id, 1024, flatten=True, **settings)
        size = gymnasium.make(env_id, flatten=True, **settings).observation_space.shape[0]
        work = f"{name}, flat: {size:,} floats, 1,024 envs"
        beside = f"FlattenObservation, {wrapped.single_observation_space.shape[0]} numbers"
        yield Row(work, ours, "steps/s", beside, theirs, 10)
    yield yardstick_row("Maze, flat, one environment", single_rate(MAZE, flatten=True))


def _expert_rate(env_id, num_envs, **settings):
    envs = gymnasium.make_vec(env_id, num_envs, **settings)
    envs.reset(seed=0)
    return rate(
        lambda: [envs.step(envs.expert_action()) and None for _ in range(64)], 64 * num_envs
    )


def experts():
    for name, env_id, settings in CASES:
        ours = _expert_rate(env_id, 1024, **settings)
        yield yardstick_row(f"{name}, expert and step, 1,024 envs", ours, 50)
    for name, env_id, count, settings in (
        (
            "Maze, 100×100",
            MAZE,
            64,
            {"height_range": 100, "width_range": 100, "observation": "window"},
        ),
        ("MiniGrid-KeyCorridorS4R3", "gridnav/MiniGrid-KeyCorridorS4R3-v0", 64, {}),
        ("MAPF, 8 agents", MAPF, 64, {}),
    ):
        ours = _expert_rate(env_id, count, **settings)
        yield yardstick_row(f"{name}, expert and step, {count} envs", ours)


def datasets():
    from gym_gridnav import collect

    names = (f"set-v{number}" for number in itertools.count())

    def collect_rate(policy, steps, **settings):
        start = time.process_time()
        made = collect(DOOR_KEY, next(names), policy, steps, **settings)
        return made.total_steps / (time.process_time() - start)

    with (
        tempfile.TemporaryDirectory() as root,
        mock.patch.dict(os.environ, MINARI_DATASETS_PATH=root),
    ):
        collect_rate("expert", 100)
        for limit, theirs in peer("minari").items():
            ours = collect_rate("random", 200_000, max_steps=int(limit))
            work = f"collect, MiniGrid-DoorKey-8x8, random, episodes of {limit} steps"
            yield Row(work, ours, "steps/s", "DataCollector", theirs, 10)
        yield Row("The same with the expert", collect_rate("expert", 200_000), "steps/s")


def sb3_on_minigrid(seconds=110):
    """What ``examples/ppo.py`` stands beside, with the settings of ``train_minigrid.py``."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    from gym_gridnav.adapters.features import with_features

    torch.set_num_threads(1)

    def real():
        return with_features(gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0"))

    settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "gamma": 0.95, "ent_coef": 0.01}
    model = PPO("MlpPolicy", make_vec_env(real, 64), learning_rate=1e-3, seed=0, **settings)
    end = time.perf_counter() + seconds
    model.learn(10**9, lambda *_: time.perf_counter() < end)
    yield Row(
        f"SB3's PPO on the real MiniGrid-DoorKey-8x8, {seconds} s", model.num_timesteps, "steps"
    )
    wins = [episode["r"] > 0 for episode in model.ep_info_buffer]
    yield Row("Its last 100 episodes", 100 * sum(wins) / len(wins), "% won")


GROUPS = [level_sets, flat_observations, experts, datasets, sb3_on_minigrid]
