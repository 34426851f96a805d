"""What ours has beyond MiniGrid, and what it refuses."""

import dataclasses

import gymnasium
import numpy as np
import pytest
from minigrid.core.actions import Actions

from gym_gridnav.adapters.features import Features
from gym_gridnav.adapters.minigrid import state_of
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.sim.minigrid import cells
from gym_gridnav.sim.minigrid.sprites import SPRITES
from tests.minigrid_tasks.pairs import imported, make, ours, pair


@pytest.mark.parametrize("name", ["ObstructedMaze-1Dlhb-v0", "MemoryS7-v0", "GoToDoor-5x5-v0"])
def test_exactly_the_masked_actions_change_nothing(name):
    env, rng = ours(name), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(200):
        state, masks = dataclasses.replace(env.state, t=0), env.action_masks()
        for action in range(7):
            env.set_state(state)
            env.step(action)
            is_futile = dataclasses.replace(env.state, t=0) == state
            gives_up = "GoTo" in name and action == Actions.toggle
            assert gives_up or masks[action] != is_futile
        env.set_state(state)
        if env.step(int(rng.choice(np.flatnonzero(masks))))[2]:
            env.reset()


def test_pixels_show_the_view_and_tell_everything_in_it_apart():
    env, twin = ours("BlockedUnlockPickup-v0", observation="pixels"), ours("BlockedUnlockPickup-v0")
    env.reset(seed=0)
    while not (step := env.step(env.expert_action()))[2]:
        twin.set_state(env.state)
        view = twin.observe()["image"]
        view[3, 6, 0] = view[3, 6, 0] if twin.carrying else cells.AGENT
        expected = np.block([[SPRITES[*cell] for cell in row] for row in view.swapaxes(0, 1)])
        np.testing.assert_array_equal(step[0]["image"].reshape(56, -1), expected)
    codes = [(kind, colour, 0) for kind in range(3, 8) for colour in range(6)]
    codes += [(cells.DOOR, colour, state) for colour in range(6) for state in (1, 2)]
    codes += [(0, 0, 0), (1, 0, 0), (2, 5, 0), (8, 1, 0), (9, 0, 0), (10, 0, 0)]
    assert len({SPRITES[code].tobytes() for code in codes}) == len(codes)


def test_frames_light_up_what_the_real_agent_sees():
    env, real = pair("MiniGrid-MultiRoom-N6-v0")
    imported(env, real, 0)
    for _ in range(30):
        action = env.expert_action()
        env.step(action)
        seen = real.step(action)[0]["image"][..., 0] > 0
        places = {place: real.relative_coords(*place) for place in np.ndindex(25, 25)}
        expected = {place for place, in_view in places.items() if in_view and seen[in_view]}
        scene = env._scene()
        lit = np.argwhere(len(scene.palette) // 2 > scene.cells.T)
        assert set(map(tuple, lit.tolist())) == expected


def test_the_attributes_and_the_text():
    env = ours("DoorKey-5x5-v0", render_mode="ansi")
    imported(env, make("MiniGrid-DoorKey-5x5-v0"), 0)
    assert {each.name: each for each in env.actions} == {each.name: each for each in Actions}
    while env.carrying is None:
        env.step(env.actions(env.expert_action()))
    assert (env.carrying.type, env.carrying.color) == ("key", "yellow")
    assert (env.grid.get(3, 3).type, env.grid.get(*env.agent_pos)) == ("goal", None)
    assert "Ly" in env.render()
    assert env.render().endswith("GG##\n##########\n" + env.mission + " (has a yellow key)\n")
    with pytest.raises(AttributeError):
        env.agent_pos = (1, 1)


@pytest.mark.parametrize("name", ["PutNear-8x8-N3-v1", "LockedRoom-v0", "GoToObject-6x6-N2-v1"])
def test_features_tell_every_mission_of_a_task_apart(name):
    env = ours(name)
    observation, features = env.reset(seed=0)[0], Features.of(env)
    missions = env.observation_space["mission"].texts
    assert len({features(observation | {"mission": x}).tobytes() for x in missions}) == len(
        missions
    )


@pytest.mark.parametrize("observation", ["dict", "full"])
def test_features_are_one_hot_codes_alone_and_in_a_batch(observation):
    envs = gymnasium.make_vec("gridnav/MiniGrid-Fetch-8x8-N3-v0", 9, observation=observation)
    batch, features = envs.reset(seed=0)[0], Features.of(envs.template)
    for index, row in enumerate(features(batch)):
        single = {key: part[index] for key, part in batch.items()}
        assert row in features.space
        np.testing.assert_array_equal(features(single), row, strict=True)
        channels = np.split(row[:-22].reshape(-1, 21), [11, 17], axis=1)
        decoded = np.stack([np.nonzero(each)[1] for each in channels], axis=1)
        np.testing.assert_array_equal(decoded, single["image"].reshape(-1, 3))
        assert np.flatnonzero(row[-22:-18]).tolist() == [single["direction"]]


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("Empty-5x5-v0", "agent_view_size", 4),
        ("Empty-5x5-v0", "agent_start_pos", (4, 1)),
        ("Empty-5x5-v0", "size", 10**6),
        ("Empty-5x5-v0", "numObjs", 2),
        ("Fetch-5x5-N2-v0", "numObjs", 9),
        ("PutNear-6x6-N2-v1", "numObjs", 5),
        ("MemoryS7-v0", "size", 8),
        ("LavaGapS5-v0", "obstacle_type", "ball"),
        ("LavaCrossingS9N1-v0", "num_crossings", 7),
        ("MultiRoom-N6-v0", "maxNumRooms", 40),
    ],
)
def test_impossible_settings_are_named(name, setting, value):
    with pytest.raises(SettingError, match=setting):
        ours(name, **{setting: value})


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Fetch-5x5-N2-v0", {"numObjs": 8}),
        ("GoToObject-6x6-N2-v1", {"numObjs": 15}),
        ("PutNear-6x6-N2-v1", {"numObjs": 4}),
        ("PutNear-6x6-N2-v1", {"size": 9, "numObjs": 9}),
        ("Dynamic-Obstacles-5x5-v0", {"size": 4, "n_obstacles": 2}),
        ("LavaCrossingS9N1-v0", {"num_crossings": 6}),
        ("LavaCrossingS9N1-v0", {"size": 5, "num_crossings": 0}),
        ("MultiRoom-N2-S4-v0", {"width": 10, "height": 10, "maxRoomSize": 10}),
        ("MultiRoom-N6-v0", {"minNumRooms": 12, "maxNumRooms": 12}),
        ("KeyCorridorS3R1-v0", {"num_rows": 30}),
        ("LockedRoom-v0", {"size": 13}),
        ("LockedRoom-v0", {"size": 18}),
        ("RedBlueDoors-6x6-v0", {"size": 4}),
        ("MazeS9-v0", {"size": 101, "agent_view_size": 3}),
        ("Empty-Random-5x5-v0", {"size": 4, "agent_view_size": 3}),
    ],
)
def test_levels_are_drawn_at_the_limits_of_the_settings(name, settings):
    env = ours(name, **settings)
    for seed in range(10):
        env.reset(seed=seed)
        env.set_state(state := env.state)
        env.step(env.expert_action())
        assert env.state.t == state.t + 1


def test_impossible_states_are_refused():
    env = ours("Dynamic-Obstacles-6x6-v0")
    env.reset(seed=0)
    state = env.state
    for change in (
        {"agent_pos": [0, 0]},
        {"agent_pos": [6, 1]},
        {"agent_pos": state.spots[0]},
        {"spots": state.spots[[0, 0, 1]]},
        {"spots": state.spots - 9},
        {"carrying": [cells.DOOR, 0, 0, 0]},
        {"carrying": [cells.KEY, 6, 0, 0]},
        {"carrying": [cells.BOX, 0, 0, 8 * cells.WALL_KIND]},
        {"grid": state.grid + np.uint8([0, 0, 1, 0])},
        {"grid": state.grid[:-1]},
        {"mission": "open the door"},
        {"mission": 3},
    ):
        with pytest.raises(StateError):
            env.set_state(dataclasses.replace(state, **change))
        assert env.state == state
    for unfit in (env, make("MiniGrid-Empty-5x5-v0")):
        with pytest.raises(StateError, match=r"of minigrid|reset"):
            state_of(unfit)
