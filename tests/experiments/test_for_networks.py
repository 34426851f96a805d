"""Flat observations, a row for each agent, and experts in batches."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode

from examples import sokoban  # noqa: F401
from gym_gridnav.adapters.features import with_features
from gym_gridnav.envs import CompiledEnv, MazeEnv
from gym_gridnav.envs.vector import make_vector_env
from gym_gridnav.planners import key_door
from tests.helpers import assert_same

MAPF = "gridnav/MAPF-v0"


def hot(values, count):
    return np.eye(count)[values].ravel()


def joined(*arrays):
    return np.concatenate([np.ravel(array) for array in arrays])


FLAT = [
    (
        "gridnav/Maze-v0",
        {"height_range": 3, "width_range": 4},
        lambda x: joined(
            *map(hot, x["agent"], (3, 4), strict=True),
            x["maze"],
            *map(hot, x["target"], (3, 4), strict=True),
        ),
    ),
    ("gridnav/KeyDoorRandom-v0", {"observation": "window"}, lambda x: hot(x, 20)),
    ("gridnav/KeyDoor-v0", {}, lambda x: x.ravel() / 255),
    ("gridnav/Beacon-v0", {"observation": "tiles"}, lambda x: hot(x, 4)),
    (MAPF, {"num_agents": 3}, lambda x: x.reshape(3, -1)),
    (
        MAPF,
        {"num_agents": 2, "size": 4, "observation": "global"},
        lambda x: [
            joined(hot(x["goals"], 4), x["grid"], hot(x["pos"], 4), hot(i, 2)) for i in (0, 1)
        ],
    ),
    ("gridnav/MazeExplorerEat-v0", {}, np.ravel),
    ("gridnav/RandomMini-v0", {}, lambda x: joined(x["costmap"] / 255, x["path"], x["state"])),
    ("Sokoban-v0", {}, np.ravel),
    (
        "gridnav/MiniGrid-Fetch-5x5-N2-v0",
        {"observation": "image"},
        lambda x: joined(
            *(joined(*map(hot, cell, (11, 6, 4), strict=True)) for cell in x.reshape(-1, 3))
        ),
    ),
]


@pytest.mark.parametrize(("env_id", "settings", "naive"), FLAT)
def test_flat_observations(env_id, settings, naive):
    settings = {**settings, "max_steps": 4}
    usual, flat = (gymnasium.make(env_id, flatten=x, **settings) for x in (False, True))
    for seed in range(3):
        seen, vector = usual.reset(seed=seed)[0], flat.reset(seed=seed)[0]
        assert vector in flat.observation_space
        assert vector.dtype == np.float32
        np.testing.assert_allclose(vector, naive(seen), rtol=1e-6)
        assert_same(flat.observe(), vector)
    mode = AutoresetMode.SAME_STEP
    native = gymnasium.make_vec(env_id, 2, flatten=True, autoreset_mode=mode, **settings)
    stock = gymnasium.make_vec(
        env_id, 2, "sync", {"autoreset_mode": mode}, flatten=True, **settings
    )
    assert_same(native.reset(seed=0), stock.reset(seed=0))
    for actions in [native.action_space.sample()] * 6:
        assert_same(native.step(actions), stock.step(actions))


def test_a_flat_minigrid_observation_is_what_with_features_gives():
    task = "gridnav/MiniGrid-Fetch-5x5-N2-v0"
    flat, wrapped = gymnasium.make(task, flatten=True), with_features(gymnasium.make(task))
    assert flat.observation_space == wrapped.observation_space
    for seed in range(9):
        assert_same(flat.reset(seed=seed)[0], wrapped.reset(seed=seed)[0])


def test_an_id_outside_a_users_space_is_an_error():
    def observe(game, out):
        out[0], out[1] = game.t - 1, 1

    env = CompiledEnv(
        lambda game: None,
        lambda game, action: (0.0, False),
        observe,
        state={},
        actions=1,
        observation_space=Box(-1, 1, (2,), np.int8),
        flatten=True,
    )
    assert env.reset()[0].tolist() == [1, 0, 0, 0, 0, 1]
    assert [env.step(0)[0][:3].tolist() for _ in range(2)] == [[0, 1, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="outside its space"):
        env.step(0)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_each_agent_gets_a_row_with_all_its_rewards(mode):
    settings = {"num_agents": 3, "size": 5, "on_goal": "vanish"}
    rows = gymnasium.make_vec(MAPF, 2, shared_policy=True, autoreset_mode=mode, **settings)
    observations, _ = rows.reset(seed=0)
    assert (rows.num_envs, observations in rows.observation_space) == (6, True)
    singles = [gymnasium.make(MAPF, **settings) for _ in range(2)]
    assert_same(observations, np.concatenate([x.reset(seed=i)[0] for i, x in enumerate(singles)]))
    ended = [False]
    while not any(ended):
        assert_same(rows.action_masks(), np.concatenate([x.action_masks() for x in singles]))
        actions = rows.expert_action()
        observations, rewards, ended, _, infos = rows.step(actions)
        steps = [x.step(own) for x, own in zip(singles, actions.reshape(2, 3), strict=True)]
        assert_same(rewards, joined(*(step[4]["rewards"] for step in steps)))
        assert ended.tolist() == [step[2] for step in steps for _ in range(3)]
    assert rewards[ended].max() == 1
    last = infos.get("final_info", infos)
    assert last["is_success"][ended].all()
    assert last["team_success"][ended].all()
    views = np.stack(infos.get("final_obs", observations)[ended])
    assert_same(views, np.concatenate([step[0] for step in steps])[ended])
    rows.reset(options={"reset_mask": ended})
    assert [state.t == 0 for state in rows.call("get_state")] == ended.tolist()
    with pytest.raises(ValueError, match="all of an environment's agents"):
        rows.reset(options={"reset_mask": np.arange(6) == 0})
    with pytest.raises(ValueError, match="shape"):
        rows.step(actions.reshape(2, 3))


def test_only_mapf_has_a_shared_policy():
    with pytest.raises(ValueError, match="MAPF"):
        gymnasium.make_vec("gridnav/Maze-v0", 2, shared_policy=True)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("gridnav/Maze-v0", {}),
        ("gridnav/KeyDoorRandom-v0", {"observation": "window", "keys": 2, "blocking_walls": True}),
        ("gridnav/MiniGrid-DoorKey-8x8-v0", {}),
        ("gridnav/MiniGrid-LockedRoom-v0", {}),
    ],
)
def test_a_kept_plan_gives_what_a_fresh_expert_would(env_id, settings):
    """Also after strays, steps without asking, refused steps and resets."""
    envs, rng = gymnasium.make_vec(env_id, 6, **settings), np.random.default_rng(0)
    fresh, wins = envs.template.new_expert(), 0
    envs.reset(seed=0)
    actions = advice = envs.expert_action()
    for _ in range(200):
        wins += envs.step(actions)[4]["is_success"].sum()
        if rng.random() < 0.2:
            with pytest.raises(ValueError, match="action"):
                envs.step([*advice[:-1], 99])
        if rng.random() < 0.9:
            advice = envs.expert_action()
            assert advice.tolist() == [fresh(state) for state in envs.call("get_state")]
        actions = np.where(rng.random(6) < 0.1, rng.integers(3, size=6), advice)
    assert wins >= 6


def test_a_long_key_door_search_goes_on_in_python_and_only_once(monkeypatch):
    env = gymnasium.make("gridnav/KeyDoorRandom-v0", size=1500, observation="window")
    searches, usual = [], key_door.shortest_win
    monkeypatch.setattr(key_door, "shortest_win", lambda *x: searches.append(1) or usual(*x))
    env.reset(seed=1)
    assert not any(env.step(env.expert_action())[2] for _ in range(100))
    assert len(searches) == 1


def test_a_subclass_s_own_expert_serves_its_batches():
    class Idle(MazeEnv):
        def new_expert(self):
            return lambda state: state.t

    envs = make_vector_env(Idle, 2)
    envs.reset()
    envs.step([4, 4])
    assert envs.expert_action().tolist() == [1, 1]
