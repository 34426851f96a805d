"""``configure``, and the other calls that a vector environment passes on."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from examples import sokoban  # noqa: F401
from gym_gridnav import draw_levels
from gym_gridnav.adapters.pettingzoo import parallel_env
from gym_gridnav.envs import BeaconEnv, MazeEnv
from tests.helpers import assert_same

MAZE, MAPF = "gridnav/Maze-v0", "gridnav/MAPF-v0"
CHANGES = [
    (MAPF, {"size": 4, "num_agents": 2}, {"size": 24, "map": "rooms"}),
    (MAZE, {"observation": "window", "height_range": 2}, {"height_range": 13, "goal_reward": 3}),
    ("gridnav/KeyDoorRandom-v0", {"observation": "window"}, {"size": 12, "keys": 2}),
    ("gridnav/MiniGrid-DoorKey-5x5-v0", {"flatten": True}, {"size": 8}),
    ("gridnav/MazeExplorerEat-v0", {}, {"size": 9, "num_apples": 3}),
    ("gridnav/RandomMini-v0", {"observation": "state"}, {"control_delay": 2}),
    ("Sokoban-v0", {"crates": 1}, {"crates": 2}),
]


@pytest.mark.parametrize(("env_id", "before", "change"), CHANGES)
def test_the_episode_goes_on_and_the_next_has_the_new_settings(env_id, before, change):
    env, old = (gymnasium.make(env_id, **before) for _ in range(2))
    new = gymnasium.make(env_id, **before | change)
    assert_same(env.reset(seed=1), old.reset(seed=1))
    env.configure(**change)
    env = pickle.loads(pickle.dumps(env))
    action = old.expert_action()
    assert_same(env.step(action), old.step(action))
    assert_same(env.reset(seed=2), new.reset(seed=2))
    assert_same(env.expert_action(), new.expert_action())
    assert env.max_steps == new.max_steps
    env.configure(**change)  # The random stream goes on.
    assert_same(env.reset(), new.reset())


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(("env_id", "before", "change"), CHANGES)
def test_a_batch_equals_single_environments(env_id, before, change, mode):
    native = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, max_steps=8, **before)
    stock = gymnasium.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, max_steps=8, **before)
    levels = draw_levels(env_id, 3, **before | change)
    plan = {2: change, 5: {"max_steps": 5}, 6: {"max_steps": 13}, 19: {"levels": levels}}

    def both(method, *arguments, **keywords):
        results = [getattr(each, method)(*arguments, **keywords) for each in (native, stock)]
        assert_same(*results)
        return results[0]

    both("reset", seed=3)
    for step in range(45):
        if step in plan:
            both("call", "configure", **plan[step])
        if step in (3, 5, 20):
            for each in (native, stock):
                each.reset(options={"reset_mask": np.arange(4) == step % 4})
        if step == 21:
            native = pickle.loads(pickle.dumps(native))
        if native.action_space.dtype.kind == "i":
            assert_same(native.action_masks(), np.stack(stock.call("action_masks")))
        actions = np.array(both("call", "expert_action"))
        ended = np.logical_or(*both("step", actions)[2:4])
        if mode is AutoresetMode.DISABLED and ended.any():
            assert_same(*(x.reset(options={"reset_mask": ended}) for x in (native, stock)))
        both("get_attr", "max_steps")
    assert native.call("get_state") == stock.call("get_state")


@pytest.mark.parametrize("mode", [None, "sync", pytest.param("async", marks=pytest.mark.slow)])
def test_a_refused_change_changes_nothing(mode):
    envs = gymnasium.make_vec(MAPF, 2, mode, size=8)
    envs.reset(seed=0)
    envs.call("configure", size=24)
    for bad, cause in (
        ({"num_agents": 3, "size": 9}, "change the observation_space"),
        ({"motion": 8}, "change the action_space"),
        ({"size": 1}, "free cells"),
        ({"sise": 9}, "no setting 'sise'"),
        ({"render_mode": "human"}, "no setting"),
    ) * (mode != "async"):  # An error ends Gymnasium's workers.
        with pytest.raises(ValueError, match=cause):
            envs.call("configure", **bad)
    assert [state.grid.shape for state in envs.call("get_state")] == [(8, 8)] * 2
    envs.reset()
    assert [state.grid.shape for state in envs.call("get_state")] == [(24, 24)] * 2
    envs.close()


def test_positional_settings_and_gymnasiums_limit_are_kept():
    env = MazeEnv(3, 4, observation="window")
    env.configure(width_range=6)
    env.reset()
    assert env.state.maze.shape == (3, 6, 4)
    env = gymnasium.make(MAZE, observation="window", max_episode_steps=1234).unwrapped
    for change, limit in (({"height_range": 3}, 1234), ({"max_steps": 7}, 7)):
        env.configure(**change)
        env.reset()
        assert env.max_steps == limit
    with pytest.raises(ValueError, match="compiled"):
        gymnasium.make_vec("gridnav/Beacon-v0", 2).configure(size=3)


def test_a_python_game_may_use_these_names_for_its_own_ends():
    class Staged(BeaconEnv):
        def __init__(self):
            self.levels = self.arguments = self.simulation = "mine"
            super().__init__()

    env = Staged()
    env.reset()
    env.step(env.expert_action())
    assert env.levels == env.arguments == env.simulation == "mine"


def test_calls_and_attributes_reach_each_environment():
    settings = {"size": 6, "num_agents": 2, "render_mode": "rgb_array", "disable_env_checker": True}
    native, stock = (gymnasium.make_vec(MAPF, 3, mode, **settings) for mode in (None, "sync"))
    assert native.get_attr("num_agents") == (2, 2, 2)
    for envs in (native, stock):
        envs.reset(seed=0)
        envs.set_attr("highlighted", [None, 1, 0])
        envs.set_attr("note", "mine")
    for name in ("highlighted", "note", "render", "observe", "render_mode", "action_masks"):
        assert_same(native.get_attr(name), stock.get_attr(name))
    for envs in (native, stock):
        envs.call("set_state", envs.call("get_state")[2])
    assert_same(*(envs.step(np.ones((3, 2), int)) for envs in (native, stock)))
    with pytest.raises(ValueError, match="configure"):
        native.set_attr("size", 9)
    with pytest.raises(ValueError, match="2 values"):
        native.set_attr("note", [1, 2])
    for name in ("nothing", "np_random", "step"):
        with pytest.raises(AttributeError, match=name):
            native.get_attr(name)


@pytest.mark.parametrize("env_id", [MAZE, "gridnav/Beacon-v0"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_frames_are_collected_as_gymnasium_does(env_id, mode):
    settings = {"render_mode": "rgb_array_list", "max_steps": 4}
    ours = gymnasium.make_vec(env_id, 2, autoreset_mode=mode, **settings)
    stock = gymnasium.make_vec(env_id, 2, "sync", {"autoreset_mode": mode}, **settings)
    assert ours.render_mode == "rgb_array_list"
    ours.reset(seed=0), stock.reset(seed=0)
    for step in range(12):
        ours.step([1, 2]), stock.step([1, 2])
        if step % 3 == 2:
            assert_same(ours.render(), stock.render())


def test_pettingzoo_has_levels_curricula_and_flat_views():
    levels = [draw_levels(MAPF, 1, size=size, num_agents=2)[0] for size in (5, 9)]
    team = parallel_env(levels=levels, flatten=True)
    views, infos = team.reset(options={"level": 0, "unknown": 1})
    assert views["agent_1"].shape == (363,)
    assert views["agent_1"] in team.observation_space("agent_1")
    assert team.state()[0, 5:].all()
    assert team.step(team.expert_action())[4]["agent_0"]["level"] == infos["agent_0"]["level"] == 0
    team.set_level_weights([0, 1])
    assert {team.reset()[1]["agent_0"]["level"] for _ in range(9)} == {1}
    team.configure(levels=None, size=12, num_agents=2)
    team.reset()
    assert team.state().shape == (3, 12, 12)
    assert team.state() in team.state_space


@pytest.mark.slow
@pytest.mark.parametrize("shared", [False, True])
def test_stable_baselines3_has_them_too(shared):
    from gym_gridnav.adapters.sb3 import make_vec_env

    levels = draw_levels(MAPF, 5, size=6, num_agents=2)
    envs = make_vec_env(MAPF, 3, shared_policy=shared, levels=levels, flatten=True, max_steps=2)
    envs.set_options([{"level": row // (1 + shared)} for row in range(envs.num_envs)])
    assert envs.reset().shape == ((6, 363) if shared else (3, 2, 363))
    envs.env_method("set_level_weights", [0, 0, 0, 0, 1])
    envs.env_method("configure", step_reward=-1)
    waits = np.zeros((envs.num_envs, *envs.action_space.shape), int)
    steps = [envs.step(waits) for _ in range(3)]
    seen = [[info["level"] for info in step[3][:: 1 + shared]] for step in steps]
    assert seen == [[0, 1, 2], [0, 1, 2], [4, 4, 4]]
    assert [step[1].mean() for step in steps] == pytest.approx([-0.01, -0.01, -1])
    with pytest.raises(ValueError, match="all the environments"):
        envs.env_method("configure", step_reward=0, indices=0)
