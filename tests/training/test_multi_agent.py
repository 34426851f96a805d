"""The PettingZoo face, and the wrappers."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gym_gridnav import MAPFInstance, validate_paths
from gym_gridnav.adapters.pettingzoo import parallel_env
from gym_gridnav.wrappers import OneAmongExperts, RecordTrajectory

with warnings.catch_warnings():  # PettingZoo's tests import its own deprecated environments.
    warnings.simplefilter("ignore")
    from pettingzoo.test import parallel_api_test, parallel_seed_test

ROWS = MAPFInstance(np.zeros((2, 4)), [(0, 0), (1, 0)], [(0, 1), (1, 3)])


@pytest.mark.parametrize("on_goal", ["stay", "vanish", "respawn"])
@pytest.mark.parametrize("observation", ["local", "guided", "global"])
def test_pettingzoos_own_tests(on_goal, observation):
    def make():
        return parallel_env(size=5, num_agents=4, on_goal=on_goal, observation=observation)

    parallel_api_test(make(), num_cycles=200)
    parallel_seed_test(make)
    env = make()
    seen, _ = env.reset(seed=0)
    assert env.state() in env.state_space
    assert all(seen[agent] in env.observation_space(agent) for agent in env.agents)


def test_agents_get_their_own_rewards_masks_and_endings():
    env = parallel_env(instance=ROWS, on_goal="vanish", max_steps=2)
    _, infos = env.reset()
    assert infos["agent_1"]["action_mask"].tolist() == [1, 1, 0, 1, 0]
    assert env.state()[1:].tolist() == [[[1, 0, 0, 0], [2, 0, 0, 0]], [[0, 1, 0, 0], [0, 0, 0, 2]]]
    for bad in ({"agent_0": 1}, {"agent_0": 1, "agent_1": 5}, {"agent_0": 1, "agent_1": 0.5}):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    _, rewards, terminated, _, infos = env.step({"agent_0": 1, "agent_1": 4})
    assert rewards == pytest.approx({"agent_0": 1, "agent_1": -0.06})
    assert (terminated, infos["agent_1"]["invalid_move"]) == (
        {"agent_0": True, "agent_1": False},
        True,
    )
    assert env.step({"agent_1": 1})[1:4] == (
        {"agent_1": -0.01},
        {"agent_1": False},
        {"agent_1": True},
    )
    assert env.agents == []


def next_episode(env, seed=None):
    env.reset(seed=seed)
    return env.state().tobytes()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_finish_the_episode_alike_and_then_play_their_own(duplicate):
    def run():
        env = parallel_env(size=5, num_agents=4, on_goal="respawn")
        env.reset(seed=0)
        team = [env, duplicate(env), duplicate(env)]
        for _ in range(20):  # New goals are drawn on the way.
            actions = dict(zip(env.agents, env.env.expert_action(), strict=True))
            assert len({str(each.step(actions)[1]) + str(each.state()) for each in team}) == 1
        episodes = [next_episode(each) for each in team for _ in range(2)]
        assert next_episode(duplicate(env), seed=7) == next_episode(env, seed=7)
        return episodes

    assert len(set(run())) == 6
    assert run() == run()


def test_copies_differ_where_their_original_is_not():
    env = parallel_env()
    env.reset(seed=0)
    sent = pickle.dumps(env)
    del env
    assert next_episode(pickle.loads(sent)) != next_episode(pickle.loads(sent))


def test_a_trajectory_holds_a_plan_and_demonstrations(tmp_path):
    env = RecordTrajectory(gymnasium.make("gridnav/MAPF-v0", size=8, observation="global"), keep=2)
    for seed in range(3):
        env.reset(seed=seed)
        while not env.trajectory.terminated:
            info = env.step(env.unwrapped.expert_action())[4]
    assert len(env.episodes) == 2
    last = env.episodes[-1]
    verdict = validate_paths(last.grid, last.paths, goals=last.goals)
    assert (verdict["ok"], verdict["sum_of_costs"]) == (True, info["sum_of_costs"])
    last.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as stored:
        env.reset(seed=2)
        for t, action in enumerate(stored["actions"]):
            seen, reward, *_ = env.step(action)
            assert np.array_equal(seen["pos"], stored["observations.pos"][t + 1])
            assert reward == stored["rewards"][t]


def test_one_agent_among_experts():
    env = OneAmongExperts(gymnasium.make("gridnav/MAPF-v0", instance=ROWS), agent=1)
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert env.step(2)[1:3] == (pytest.approx(-0.06), False)
    assert env.unwrapped.state.pos.tolist() == [[0, 1], [1, 0]]
    assert [env.step(env.expert_action())[1:3] for _ in range(3)] == [(-0.01, False)] * 2 + [
        (1, True)
    ]
    with pytest.raises(ValueError, match="action"):
        env.step(5)
