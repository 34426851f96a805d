"""The same game as the real package, step for step."""

import dataclasses

import numpy as np
import pytest
from minigrid import wrappers
from minigrid.core.world_object import Ball, Box, Door, Floor, Goal, Key, Lava, Wall

from gym_gridnav.adapters.minigrid import state_of
from gym_gridnav.envs.registry import ENVIRONMENTS
from tests.minigrid_tasks.pairs import REAL_IDS, assert_same_view, imported, make, pair

ARGUMENTS = [
    ("MiniGrid-DoorKey-8x8-v0", {"size": 11, "agent_view_size": 3, "max_steps": 50}),
    ("MiniGrid-DoorKey-8x8-v0", {"see_through_walls": True}),
    ("MiniGrid-Empty-8x8-v0", {"agent_start_pos": (3, 5), "agent_start_dir": 2}),
    ("MiniGrid-KeyCorridorS4R3-v0", {"obj_type": "key", "num_rows": 4}),
    ("MiniGrid-PutNear-8x8-N3-v1", {"size": 9, "numObjs": 6}),
    ("MiniGrid-LavaGapS7-v0", {"size": 10, "obstacle_type": Wall}),
    ("MiniGrid-DistShift1-v0", {"width": 12, "height": 8, "strip2_row": 4}),
    ("MiniGrid-Dynamic-Obstacles-8x8-v0", {"n_obstacles": 7}),
]


def follow(env, real, action):
    """Take a step in both, and return whether the episode has ended."""
    observation, *outcome, info = env.step(action)
    expected, reward, terminated, truncated, _ = real.step(action)
    assert outcome == [reward, terminated, truncated and not terminated]
    assert info == {"is_success": reward > 0}
    if hasattr(real, "obstacles"):  # Each draws its own moves, so ours takes over the real ones.
        env.set_state(dataclasses.replace(state_of(real), terminated=terminated))
        observation = env.observe()
    assert_same_view(observation, expected)
    return terminated or truncated


def test_every_id_is_there():
    prefix = "gridnav/"
    ours = {name.removeprefix(prefix) for name in ENVIRONMENTS if "MiniGrid" in name}
    assert ours == set(REAL_IDS)
    assert len(ours) == 83


@pytest.mark.parametrize(("env_id", "settings"), [(each, {}) for each in REAL_IDS] + ARGUMENTS)
def test_expert_random_and_mixed_actions_give_the_same_episodes(env_id, settings):
    env, real = pair(env_id, **settings)
    assert (env.width, env.height, env.max_steps) == (real.width, real.height, real.max_steps)
    assert env.action_space == real.action_space
    for key in ("image", "direction"):
        assert env.observation_space[key] == real.observation_space[key]
    rng, seeds = np.random.default_rng(0), iter(range(10_000))
    for share_of_random in (0, 0.3, 1):
        steps = 0
        while steps < 150:
            first = imported(env, real, next(seeds))
            assert_same_view(env.observe(), first)
            for _ in range(300):
                is_random, steps = rng.random() < share_of_random, steps + 1
                if follow(env, real, int(rng.integers(7)) if is_random else env.expert_action()):
                    break
            assert (env.agent_pos, env.agent_dir) == (tuple(real.agent_pos), real.agent_dir)
            assert (env.step_count, env.mission) == (real.step_count, real.mission)
            np.testing.assert_array_equal(env.grid.encode(), real.grid.encode(), strict=True)
            carried = [each.carrying and each.carrying.encode() for each in (env, real)]
            assert carried[0] == carried[1]


@pytest.mark.parametrize("view", [3, 7, 13])
def test_a_clutter_of_everything_looks_and_behaves_the_same(view):
    env, real = pair("MiniGrid-Playground-v0", agent_view_size=view)
    rng = np.random.default_rng(view)
    things = [
        *(Key, Ball, Box, Floor, Door, Wall, Wall, Goal),
        lambda colour: Box(colour, Key(colour)),
        lambda colour: Door(colour, is_open=True),
        lambda colour: Door(colour, is_locked=True),
        lambda _: Lava(),
    ]
    for seed in range(30):
        real.reset(seed=seed)
        for _ in range(5 * seed):
            real.place_obj(things[rng.integers(len(things))](str(rng.choice(["red", "grey"]))))
        env.set_state(state_of(real))
        while not follow(env, real, int(rng.choice([0, 1, 2, 2, 2, 3, 4, 5, 6]))):
            pass
        np.testing.assert_array_equal(env.state.grid, state_of(real).grid)


@pytest.mark.parametrize(
    "env_id",
    ["MiniGrid-PutNear-6x6-N2-v1", "MiniGrid-GoToObject-6x6-N2-v1", "MiniGrid-RedBlueDoors-6x6-v0"],
)
def test_rare_endings_are_the_same(env_id):
    env, real = pair(env_id, max_steps=400)
    rng = np.random.default_rng(0)
    for seed in range(150):
        imported(env, real, seed)
        # Among the actions that do something, so that objects move and boxes vanish.
        while not follow(env, real, int(rng.choice(np.flatnonzero(env.action_masks())))):
            pass


def test_the_other_observations_are_those_of_the_wrappers():
    env_id = "MiniGrid-UnlockPickup-v0"
    real = wrappers.FullyObsWrapper(make(env_id))
    full, image = (make(f"gridnav/{env_id}", observation=name) for name in ("full", "image"))
    assert full.observation_space["image"] == real.observation_space["image"]
    real.reset(seed=1)
    for env in (full, image):
        env.set_state(state_of(real))
    for _ in range(12):
        action = full.expert_action()
        assert_same_view(full.step(action)[0], real.step(action)[0])
        np.testing.assert_array_equal(image.step(action)[0], real.unwrapped.gen_obs()["image"])


@pytest.mark.parametrize(
    "name",
    ["ImgObsWrapper", "FlatObsWrapper", "OneHotPartialObsWrapper", "ActionBonus", "PositionBonus"],
)
def test_minigrids_wrappers_give_the_same_results_on_ours(name):
    env, real = map(getattr(wrappers, name), pair("MiniGrid-KeyCorridorS3R3-v0"))
    env.reset(seed=0)
    imported(env.unwrapped, real, 3)
    ended = False
    while not ended:
        action = env.unwrapped.expert_action()
        (*results, ended, _, _), expected = env.step(action), real.step(action)
        np.testing.assert_equal(results, expected[:2])


def test_minigrids_wrappers_for_seeds_and_slips_work_on_ours():
    env = wrappers.ReseedWrapper(make("gridnav/MiniGrid-DoorKey-8x8-v0"), seeds=[4, 5])
    states = [env.reset() and env.unwrapped.state for _ in range(4)]
    assert states[0] == states[2] != states[1] == states[3]
    env = wrappers.StochasticActionWrapper(make("gridnav/MiniGrid-Dynamic-Obstacles-8x8-v0"), 0.0)
    turns = set()
    for seed in range(50):
        env.reset(seed=seed)
        turns.add(env.step(0)[0]["direction"])
    assert turns == {0, 1, 3}


def test_gymnasiums_shorter_limit_leaves_the_reward_as_in_minigrid():
    names = "gridnav/MiniGrid-Empty-5x5-v0", "MiniGrid-Empty-5x5-v0"
    rewards = []
    for env in (make(name, max_episode_steps=9) for name in names):
        env.reset(seed=0)
        rewards.append([env.step(action)[1] for action in (2, 2, 1, 2, 2)])
    assert rewards[0] == rewards[1] == [0, 0, 0, 0, 1 - 0.9 * 5 / 100]
