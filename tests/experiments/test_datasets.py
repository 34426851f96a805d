"""Datasets, as Minari itself reads them."""

import json

import gymnasium
import minari
import numpy as np
import pytest

from examples import sokoban  # noqa: F401
from gym_gridnav import collect, draw_levels
from gym_gridnav.envs import Direction, Tile
from tests.helpers import run_python

MAZE, MAPF = "gridnav/Maze-v0", "gridnav/MAPF-v0"
CAKE = {"*": Tile("cake", (1, 2, 3), reward=5, vanishes=True)}


@pytest.fixture(autouse=True)
def folder(workdir):
    return workdir / "datasets"


def at(arrays, t):
    return {key: each[t] for key, each in arrays.items()} if isinstance(arrays, dict) else arrays[t]


def assert_replays(dataset):
    env = dataset.recover_environment()
    about = dataset.storage.get_episode_metadata(range(len(dataset)))
    for episode, metadata in zip(dataset, about, strict=True):
        first = env.reset(seed=metadata["seed"])
        np.testing.assert_equal(first, (at(episode.observations, 0), at(episode.infos, 0)))
        for t, action in enumerate(episode.actions):
            outcome = episode.rewards[t], episode.terminations[t], episode.truncations[t]
            seen, info = at(episode.observations, t + 1), at(episode.infos, t + 1)
            np.testing.assert_equal(env.step(action), (seen, *outcome, info))
            assert seen in dataset.observation_space
            assert any(outcome[1:]) == (t == metadata["total_steps"] - 1)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        (MAZE, {"height_range": (2, 4), "action_start": -1}),
        (MAZE, {"max_episode_steps": 3, "flatten": True}),
        (MAPF, {"map": "sample-open", "scen": "sample-open-random-1", "num_agents": 3}),
        ("gridnav/LifelongMAPF-v0", {"map": np.eye(5), "max_steps": 9}),
        ("gridnav/KeyDoor-v0", {"level": "H*G", "legend": CAKE, "actions": [Direction.E, "W"]}),
        ("gridnav/MiniGrid-Fetch-5x5-N2-v0", {}),
        ("gridnav/Beacon-v0", {"size": 4}),
        ("gridnav/RandomMini-v0", {"max_steps": 20}),
        ("Sokoban-v0", {"crates": 1}),
    ],
)
def test_every_episode_replays_from_its_seed(env_id, settings):
    told = []
    dataset = collect(
        env_id,
        "a/b/c-v0",
        steps=50,
        noise=0.3,
        seed=7,
        progress=lambda *x: told.append(x),
        **settings,
    )
    lengths = [len(episode) for episode in dataset]
    assert sum(lengths[:-1]) < 50 <= sum(lengths) == dataset.total_steps
    assert told[-1] == (50, 50)
    assert list(minari.list_local_datasets()) == ["a/b/c-v0"]
    assert_replays(dataset)


@pytest.mark.parametrize("order", ["random", "cycle"])
def test_levels_are_stored_with_the_dataset(order):
    levels = draw_levels(MAPF, 4, size=5, num_agents=2)
    dataset = collect(MAPF, "teams-v0", steps=90, levels=levels, level_order=order)
    assert {episode.infos["level"][0] for episode in dataset} == {0, 1, 2, 3}
    assert dataset[0].infos["rewards"].shape == (len(dataset[0]) + 1, 2)
    assert_replays(dataset)


def test_episodes_have_seeds_in_a_row_however_long_they_are():
    dataset = collect(MAZE, "many-v0", "random", 3000, seed=5, height_range=2, width_range=2)
    about = dataset.storage.get_episode_metadata(range(len(dataset)))
    assert [each["seed"] for each in about] == list(range(5, 5 + len(dataset)))
    assert minari.combine_datasets([dataset, dataset], "twice-v0").total_steps >= 6000


def test_noise_replaces_that_share_of_actions():
    def idle(observations):
        return np.full(len(observations["agent"]), 4)

    actions = np.concatenate([x.actions for x in collect(MAZE, "idle-v0", idle, 8000, noise=0.25)])
    assert (actions != 4).mean() == pytest.approx(0.25 * 4 / 5, abs=0.02)


def test_nothing_is_replaced_or_left_half_written(folder):
    def failing(observations):
        raise KeyboardInterrupt

    collect(MAZE, "kept-v0", steps=9)
    with pytest.raises(KeyboardInterrupt):
        collect(MAZE, "lost-v0", failing)
    gymnasium.register("Other-v0", "gymnasium.envs.classic_control:CartPoleEnv")
    for arguments, settings, cause in (
        ((MAZE, "kept-v0"), {}, "already exists"),
        ((MAZE, "../out-v0"), {}, "id is like"),
        ((MAZE, "unversioned"), {}, "id is like"),
        ((MAZE, "new-v0", "clever"), {}, "policy"),
        ((MAZE, "new-v0"), {"noise": 2}, "noise"),
        ((MAZE, "new-v0"), {"max_steps": 10**12}, "max_steps"),
        (("Other-v0", "new-v0"), {}, "neither ours"),
    ):
        with pytest.raises(ValueError, match=cause):
            collect(*arguments, **settings)
    del gymnasium.registry["Other-v0"]
    assert [each.name for each in folder.iterdir()] == ["kept-v0"]


@pytest.mark.slow
def test_only_collecting_needs_minari():
    code = """
import sys
sys.modules["minari"] = None
from gym_gridnav import *
try:
    collect("Maze", "a-v0")
except ImportError as error:
    print(error)
"""
    assert "'minari' extra" in run_python("-c", code)


def test_the_command(gridnav):
    status, out, _ = gridnav("collect maze cli/maze-v0 --steps 40 --height_range 3 --json")
    dataset = minari.load_dataset("cli/maze-v0")
    assert (status, json.loads(out)["steps"]) == (0, dataset.total_steps)
    assert dataset.recover_environment().config.max_rows == 3
    assert gridnav("collect maze cli/maze-v1 --colour red")[0] == 2


def test_the_folder_of_datasets_may_be_relative(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "near")
    assert_replays(collect(MAZE, "maze/near-v0", steps=20))
