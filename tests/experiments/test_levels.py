"""Level sets."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from examples import sokoban  # noqa: F401
from gym_gridnav import MAPFInstance, draw_levels, evaluate
from gym_gridnav.envs import Tile
from gym_gridnav.io import load_level
from tests.helpers import assert_same, grid_of, through_json

MAZE, MAPF, KEY_DOOR = "gridnav/Maze-v0", "gridnav/MAPF-v0", "gridnav/KeyDoorRandom-v0"
DOOR_KEY, SMALL_DOOR_KEY = "gridnav/MiniGrid-DoorKey-8x8-v0", "gridnav/MiniGrid-DoorKey-5x5-v0"
# An id and its settings, and where its levels come from: each an id and further settings.
MIXTURES = {
    "maze": (MAZE, {"observation": "window", "shaping": 0.1}, [{"height_range": 14}, {}]),
    "mapf": (MAPF, {"observation": "guided", "num_agents": 3}, [{"size": 6}, {"map": "maze"}]),
    "one map": (MAPF, {"map": np.eye(5), "num_agents": 3, "on_goal": "vanish"}, [{}]),
    "lifelong": ("gridnav/LifelongMAPF-v0", {"num_agents": 3}, [{"size": (4, 9)}, {"size": 7}]),
    "pixels": (KEY_DOOR, {}, [{"size": (12, 9), "keys": 2}, {"size": 6}]),
    "window": (KEY_DOOR, {"observation": "window"}, [{"size": 6}, {"size": (9, 12)}]),
    "minigrid": (DOOR_KEY, {}, [{"size": 5}, {"size": 11}]),
    "explorer": ("gridnav/MazeExplorerExplore-v0", {}, [{"size": 25}, {"map": np.eye(6, 9)}]),
    "eat": ("gridnav/MazeExplorerEat-v0", {}, [{"size": (9, 12)}, {"size": 15}]),
    "robot": ("gridnav/RandomMini-v0", {"observation": "state", "state_delay": 2}, [{}]),
    "sokoban": ("Sokoban-v0", {}, [{"crates": 1}, {"crates": 2}]),
}


@pytest.fixture(params=MIXTURES)
def mixture(request):
    """The id, its settings with levels, and the settings that each level was drawn with."""
    env_id, settings, sources = MIXTURES[request.param]
    settings = {**settings, "max_steps": 9}
    origins = [settings | source for source in sources]
    levels = [level for origin in origins for level in draw_levels(env_id, 2, **origin)]
    return env_id, {**settings, "levels": levels}, [x for x in origins for _ in range(2)]


def without_chance(state):
    return dataclasses.replace(state, rng=0, level=-1)


def test_a_level_plays_as_it_does_where_it_was_drawn(mixture):
    env_id, settings, origins = mixture
    env = gymnasium.make(env_id, render_mode="rgb_array", **settings)
    for index in [*range(len(origins)), 0]:
        observation, info = env.reset(seed=index, options={"level": index})
        assert without_chance(env.state) == without_chance(settings["levels"][index])
        home = gymnasium.make(env_id, render_mode="rgb_array", **origins[index])
        first = home.reset(seed=0)
        first = home.reset() if index % 2 else first
        assert_same((observation, info), (first[0], first[1] | {"level": index}))
        home.set_state(env.state)
        for step in range(9):
            action = home.expert_action() if step % 3 else home.action_space.sample()
            *ours, info = env.step(action)
            assert info.pop("level") == index
            assert_same((*ours, info), home.step(action))
            if ours[2]:
                break
        if env_id != MAZE:  # A maze's frame has room for the largest. A copy picks a new size.
            assert_same(copy.deepcopy(env).render(), home.render())


@pytest.mark.parametrize(("order", "mode"), [("random", "NextStep"), ("cycle", "SameStep")])
def test_a_batch_equals_single_environments(mixture, order, mode):
    env_id, settings = mixture[0], {**mixture[1], "level_order": order}
    native = gymnasium.make_vec(env_id, 3, autoreset_mode=mode, num_threads=2, **settings)
    stock = gymnasium.make_vec(
        env_id, 3, "sync", {"autoreset_mode": AutoresetMode(mode)}, **settings
    )
    assert_same(native.reset(seed=5), stock.reset(seed=5))
    native.action_space.seed(0)
    for step in range(32):
        actions = native.action_space.sample()
        assert_same(native.step(actions), stock.step(actions))
        if step == 12:
            native = pickle.loads(pickle.dumps(native))
    assert native.call("get_state") == stock.call("get_state")


@pytest.mark.parametrize("order", ["random", "cycle"])
def test_a_snapshot_knows_its_level_and_those_to_come(order):
    env = gymnasium.make(MAZE, levels=draw_levels(MAZE, 50), level_order=order)
    env.reset(seed=3)
    state, twin = env.state, copy.deepcopy(env)
    future = [env.step(4)[4]["level"], *(env.reset()[1]["level"] for _ in range(9))]
    env.set_state(type(state).deserialize(through_json(state.serialize())))
    for each in (env, twin):
        assert [each.step(4)[4]["level"], *(each.reset()[1]["level"] for _ in range(9))] == future
    assert (future == list(range(3, 13))) == (order == "cycle")


def test_a_batch_spreads_over_a_cycle_and_takes_a_level_for_each():
    envs = gymnasium.make_vec(MAZE, 4, levels=draw_levels(MAZE, 6), level_order="cycle")
    assert envs.reset()[1]["level"].tolist() == [0, 1, 2, 3]
    assert envs.reset(options={"level": [5, 5, 0, 2]})[1]["level"].tolist() == [5, 5, 0, 2]
    assert envs.reset()[1]["level"].tolist() == [0, 0, 1, 3]


def test_levels_are_picked_in_proportion_to_their_weights():
    envs = gymnasium.make_vec(MAZE, 20_000, levels=draw_levels(MAZE, 6))
    for weights in ([1] * 6, [0, 3, 0, 1, 4, 0], [1e308, 0, 0, 0, 0, 1e308]):
        envs.call("set_level_weights", weights)
        envs.configure(step_reward=-0.1)  # Weights outlast other changes.
        shares = np.bincount(envs.reset()[1]["level"], minlength=6) / envs.num_envs
        expected = np.divide(weights, max(weights))
        np.testing.assert_allclose(shares, expected / expected.sum(), rtol=0.12)
    for bad in ([1] * 5, [0] * 6, [-1] + [1] * 5, [np.nan] * 6, [np.inf] * 6, "even"):
        with pytest.raises(ValueError, match="weights"):
            envs.set_level_weights(bad)
    assert set(envs.reset()[1]["level"]) == {0, 5}


def test_drawn_levels_all_differ_until_there_are_no_more():
    # Four spanning trees of a square, and twelve ways to place the agent and the target.
    tiny = {"height_range": 2, "width_range": 2}
    levels = draw_levels(MAZE, 48, **tiny)
    assert len({(x.maze.tobytes(), *x.agent, *x.target) for x in levels}) == 48
    assert draw_levels(MAZE, 10, **tiny) == levels[:10] != draw_levels(MAZE, 10, seed=1, **tiny)
    with pytest.raises(ValueError, match="only 48 different levels"):
        draw_levels(MAZE, 49, **tiny)
    with pytest.raises(ValueError, match="only 1 different"):
        draw_levels("gridnav/KeyDoor-v0", 2)
    with pytest.raises(ValueError, match="compiled"):
        draw_levels("gridnav/Beacon-v0", 2)


def test_instances_decide_the_maps_and_the_agents():
    corridor = MAPFInstance(grid_of("....", "@.@@"), [(0, 0), (0, 3)], [(0, 3), (0, 0)])
    hall = MAPFInstance(np.zeros((40, 3)), [(0, 0), (1, 1)], [(39, 2), (1, 1)])
    env = gymnasium.make(MAPF, levels=[corridor, hall], on_goal="vanish")
    for index, instance in enumerate([corridor, hall]):
        alone = gymnasium.make(MAPF, instance=instance, on_goal="vanish")
        observation, info = alone.reset()
        assert_same(env.reset(options={"level": index}), (observation, info | {"level": index}))
        assert env.max_steps >= alone.max_steps


def test_texts_files_and_loaded_levels_with_their_own_tiles(tmp_path):
    (file := tmp_path / "level.txt").write_bytes(b"\xef\xbb\xbfH.K\r\n..D\r\n")
    cake = load_level("H*G", {"*": Tile("cake", (1, 2, 3), reward=5, vanishes=True)})
    env = gymnasium.make("gridnav/KeyDoor-v0", levels=["HyYG", file, cake, "classic"])
    for index, (total, length) in enumerate([(1, 3), (1, 3), (6, 2), (1, 27)]):
        env.reset(options={"level": index})
        steps = [env.step(env.expert_action()) for _ in range(length)]
        assert (sum(step[1] for step in steps), steps[-1][4]["is_success"]) == (total, True)


def test_tasks_that_end_alike_mix_in_minigrid_and_so_do_the_robots_worlds():
    lava, unlock = (f"gridnav/MiniGrid-{name}-v0" for name in ("LavaGapS7", "Unlock"))
    levels = [*draw_levels(lava, 1), *draw_levels(SMALL_DOOR_KEY, 1)]
    env = gymnasium.make(DOOR_KEY, levels=levels, level_order="cycle")
    assert [env.reset()[0]["mission"] for _ in levels] == [level.mission for level in levels]
    with pytest.raises(ValueError, match=r"levels\[0\].*another task"):
        gymnasium.make(DOOR_KEY, levels=draw_levels(unlock, 1))
    levels = [draw_levels(f"gridnav/{name}-v0", 1)[0] for name in ("AisleTurn", "RandomMini")]
    env = gymnasium.make("gridnav/RandomMini-v0", levels=levels, level_order="cycle")
    for level in levels:
        assert env.reset()[0] in env.observation_space
        assert without_chance(env.state) == without_chance(level)


def test_a_level_from_mid_episode_keeps_its_step_count():
    env = gymnasium.make(MAZE)
    env.reset(seed=0)
    [env.step(4) for _ in range(5)]
    limits = {"levels": [env.state.serialize()], "max_steps": 9, "max_episode_steps": 6}
    for mode in (None, "sync"):
        envs = gymnasium.make_vec(MAZE, 1, mode, **limits)
        envs.reset()
        assert [envs.step([4])[3][0] for _ in range(4)] == [False] * 3 + [True]


@pytest.mark.parametrize(
    ("env_id", "settings", "cause"),
    [
        (MAZE, {"levels": []}, "number of levels must be at least 1"),
        (MAZE, {"levels": "easy"}, "list of levels"),
        (MAZE, {"levels": [3]}, r"levels\[0\]: expected a MazeState"),
        (MAZE, {"level_order": "cycle"}, "without levels"),
        (KEY_DOOR, {"levels": ["HG", "HWG"]}, r"levels\[1\]: the level cannot be won"),
        (KEY_DOOR, {"levels": ["HG", "H?G"]}, r"levels\[1\].*unknown character"),
        (KEY_DOOR, {"levels": ["HG", "H.G"], "observation": "tiles"}, r"levels\[0\].*shape"),
        (KEY_DOOR, {"levels": ["HG"], "level_order": "sorted"}, "level_order"),
    ],
)
def test_bad_levels_are_named(env_id, settings, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(env_id, **settings)


def test_levels_that_do_not_fit_are_refused():
    (large,), teams = draw_levels(MAZE, 1, height_range=12), draw_levels(MAPF, 1, num_agents=2)
    for env_id, levels, cause in (
        (MAZE, [large], "height_range"),
        (MAZE, [dataclasses.replace(draw_levels(MAZE, 1)[0], t=400)], "already ended"),
        (MAPF, [*teams, *draw_levels(MAPF, 1, num_agents=3)], r"levels\[1\].*shape"),
    ):
        with pytest.raises(ValueError, match=cause):
            gymnasium.make(env_id, levels=levels)
    env = gymnasium.make(MAPF, levels=teams)
    for level in (1, -1, "0"):
        with pytest.raises(ValueError, match="level must be"):
            env.reset(options={"level": level})


@pytest.mark.slow
def test_evaluate_plays_each_level_once(gridnav, workdir):
    texts = ["H" + "." * length + "G" for length in range(4)]
    report = evaluate("expert", envs="KeyDoor", levels=texts, workers=1, out="a.csv")
    assert [(row["seed"], row["steps"]) for row in report.episodes] == [
        (x, x + 1) for x in range(4)
    ]
    with pytest.raises(ValueError, match="other settings"):
        evaluate("expert", envs="KeyDoor", levels=texts[::-1], workers=1, out="a.csv")
    with pytest.raises(ValueError, match="seeds cannot"):
        evaluate("expert", envs="KeyDoor", levels=texts, seeds=3)
    assert gridnav("evaluate --policy expert --env KeyDoor --levels bar --workers 1")[0] == 0
