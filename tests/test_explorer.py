import dataclasses
import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav.envs import ExplorerEnv
from tests.helpers import grid_of
from tests.keyboard import down, play, scripted, tap, up
from tests.mapf.naive import distances

LEFT, FORWARD_LEFT, FORWARD, FORWARD_RIGHT, RIGHT = range(5)
seeds = st.integers(0, 2**32)


def wall_boxes(grid):
    """The lower left corner of each wall tile, with a ring of them around the map."""
    return np.argwhere(np.pad(grid[::-1], 1, constant_values=1))[:, ::-1] * 10.0 - 10


def overlaps(grid, point, half):
    return (np.abs(wall_boxes(grid) + 5 - point) < 5 + half).all(axis=1).any()


def naive_ray(state, angle, reach):
    """The distance and kind of the first hit, by testing every wall tile and every item."""
    way, boxes = (
        np.array([math.sin(angle), math.cos(angle)]),
        wall_boxes(state.grid) - state.position,
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        near, far = np.sort([boxes / way, (boxes + 10) / way], axis=0)
    enter, leave = near.max(axis=1), far.min(axis=1)
    hits = [(reach, 0), (enter[(enter <= leave) & (enter >= 0)].min(), 0)]
    for centre, kind in zip(state.items - state.position, state.kinds, strict=True):
        roots = np.roots([1, -2 * centre @ way, centre @ centre - 16])
        if kind and np.isreal(roots).all() and roots.real.min() > 0:
            hits.append((roots.real.min(), kind))
    return min(hits)


def placed(env, **changes):
    env.reset(seed=0)
    env.set_state(dataclasses.replace(env.state, **changes))
    return env


@given(seed=seeds, sensors=st.integers(2, 9), view=st.floats(10, 360), reach=st.floats(5, 300))
def test_readings_agree_with_plain_geometry(seed, sensors, view, reach):
    env = ExplorerEnv(
        size=(11, 14),
        num_apples=6,
        num_poison=6,
        num_sensors=sensors,
        field_of_view=view,
        sensor_range=reach,
    )
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    point = rng.uniform(0, 110, 2)
    while overlaps(env.state.grid, point, 2):
        point = rng.uniform(0, 110, 2)
    env.set_state(dataclasses.replace(env.state, position=point, heading=rng.uniform(0, math.tau)))
    readings, state = env.step(FORWARD)[0], env.state
    for row, angle in zip(
        readings, np.radians(np.linspace(-view / 2, view / 2, sensors)), strict=True
    ):
        distance, kind = naive_ray(state, state.heading + angle, reach)
        reading = max(0, distance - 2) / reach
        assert row == pytest.approx(
            [reading, reading if kind == 1 else 1, reading if kind == 2 else 1], abs=1e-6
        )


@pytest.mark.parametrize(("heading", "reading"), [(0, 0.96), (math.pi / 2, 0.46), (math.pi, 0.06)])
def test_rays_along_the_axes_and_into_the_void(heading, reading):
    env = placed(ExplorerEnv("explore", map=np.zeros((9, 3))), position=[5, 5], heading=heading)
    assert env.observe()[4] == pytest.approx(reading)


@given(seed=seeds)
def test_motion_follows_the_rules_and_never_enters_a_wall(seed):
    rng = np.random.default_rng(seed)
    grid = rng.random((5, 6)) < 0.25
    grid[0, :2] = False
    env = ExplorerEnv(map=grid, num_apples=0, num_poison=0)
    env.reset(seed=seed)
    for action in rng.choice(5, 60, p=[0.04, 0.3, 0.4, 0.22, 0.04]):
        if action == FORWARD:
            env.set_state(dataclasses.replace(env.state, speed=10))
        before = env.state
        _, reward, _, _, info = env.step(action)
        heading = before.heading + math.radians(12) * np.sign(action - 2)
        speed = min(before.speed + 1, 10) if action in (1, 2, 3) else max(before.speed - 3, 0)
        wanted = velocity = speed * np.array([math.sin(heading), math.cos(heading)])
        if overlaps(grid, before.position + 0.2 * velocity * (1, 0), 2):
            velocity = velocity * (0, 1)
        if overlaps(grid, before.position + 0.2 * velocity, 2):
            velocity = velocity * (1, 0)
        after = env.state
        assert after.position == pytest.approx(before.position + 0.2 * velocity)
        assert after.speed == pytest.approx(np.hypot(*velocity))
        assert (reward, info["bumped"]) == ((0, False) if velocity is wanted else (-10, True))
        assert not overlaps(grid, after.position, 2 - 1e-9)


def test_mazes_corners_and_items():
    env, open_tiles, starts = ExplorerEnv(), [], set()
    for seed in range(100):
        env.reset(seed=seed)
        state = env.state
        open_tiles.append(len(distances(state.grid, (1, 1))))
        assert open_tiles[-1] == (state.grid[1:-1, 1:-1] == 0).sum() == (state.grid == 0).sum()
        starts.add((*state.position, round(math.degrees(state.heading))))
        assert np.bincount(state.kinds).tolist() == [0, 20, 20]
        assert not any(overlaps(state.grid, item, 4) for item in state.items)
        points = state.items @ [1, 1j]
        assert np.sort(np.abs(points - points[:, None]), axis=1)[:, 1].min() >= 12.4
        assert np.abs(points - complex(*state.position)).min() >= 10.4
    assert starts == {(15, 15, 45), (15, 195, 135), (195, 195, 225), (195, 15, 315)}
    assert 260 <= np.percentile(open_tiles, 10) < np.percentile(open_tiles, 90) <= 315


def test_items_keep_apart_as_they_respawn_and_after_a_restore():
    settings = {"size": 9, "num_apples": 14, "num_poison": 0, "respawn": True, "max_steps": 2000}
    env, twin = ExplorerEnv(**settings), ExplorerEnv(**settings)
    env.reset(seed=0)
    twin.reset(seed=1)
    twin.set_state(env.state)
    for _ in range(1500):
        action = env.expert_action()
        assert env.step(action)[1] == twin.step(action)[1]
        points = env.state.items[env.state.kinds > 0] @ [1, 1j]
        assert np.sort(np.abs(points - points[:, None]), axis=1)[:, 1].min() >= 12.4
    assert env.state == twin.state
    assert env.state.score > 100


@pytest.mark.parametrize("respawn", [False, True])
def test_eating_adds_up_and_sensors_never_show_what_is_eaten(respawn):
    env = ExplorerEnv(map=np.zeros((90, 90)), num_apples=1, num_poison=1, respawn=respawn)
    placed(env, position=[50, 50], heading=0, items=[[50, 56.1], [55.9, 50]])
    readings, reward, terminated, _, _ = env.step(FORWARD)
    assert (reward, terminated) == (5 - 6, False)
    assert (readings[:, 1:] == 1).all()
    assert env.state.kinds.tolist() == ([1, 2] if respawn else [0, 0])
    assert env.max_steps == 500


def corridor(**changes):
    start = {"position": [15, 5], "spawn": [5, 5], "heading": 1.5 * math.pi, "speed": 10}
    return placed(
        ExplorerEnv("explore", map=grid_of("......"), god_mode=changes.pop("god_mode", False)),
        **start | changes,
    )


def test_new_tiles_pay_only_above_half_charge():
    assert ExplorerEnv("explore").reset(seed=0)[0][-1] == 1
    fresh = ExplorerEnv("explore")
    fresh.reset(seed=0)
    assert (fresh.state.visited.sum(), fresh.step(LEFT)[1]) == (3, 0)
    unseen = np.zeros((1, 6), bool)
    assert corridor(visited=unseen, effort=4998).step(FORWARD)[1] == 3
    assert corridor(visited=unseen, effort=4999).step(FORWARD)[1] == 0


def test_home_must_be_entered_at_half_charge_or_less():
    seen = np.ones((1, 6), bool)
    assert corridor(position=[11, 5], effort=4998, visited=seen).step(FORWARD)[1:3] == (0, False)
    _, reward, terminated, _, info = corridor(position=[11, 5], effort=4999).step(FORWARD)
    assert (reward, terminated, info["is_success"], info["battery"]) == (200, True, True, 50)


def test_spinning_at_home_earns_nothing_and_the_battery_ends_it():
    env, rewards, ended = gymnasium.make("gridnav/MazeExplorerExplore-v0"), [], False
    env.reset(seed=0)
    while not ended:
        _, reward, ended, truncated, _ = env.step(LEFT)
        assert not truncated
        rewards.append(reward)
    assert rewards == [0] * 9999 + [-100]


@pytest.mark.parametrize("god_mode", [False, True])
def test_walls_and_the_battery_end_the_game_except_in_god_mode(god_mode):
    bump = corridor(heading=0, position=[15, 7], effort=6000, god_mode=god_mode).step(FORWARD)
    assert bump[1:3] == (-100, not god_mode)
    assert corridor(effort=9998, god_mode=god_mode).step(FORWARD_LEFT)[2] != god_mode


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "sleep"}, "mode"),
        ({"battery_drain": 1}, "battery_drain cannot be used in mode 'eat'"),
        ({"mode": "explore", "num_apples": 3}, "num_apples cannot"),
        ({"map": [[0, 1]]}, "no two free cells"),
        ({"map": [[0, 0]], "size": 9}, "size"),
        ({"num_sensors": 0}, "num_sensors"),
        ({"field_of_view": 400}, "field_of_view"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ExplorerEnv(**settings)


@pytest.mark.parametrize(
    "change",
    [
        {"position": [5, 5]},
        {"position": [-50, 15]},
        {"speed": 11},
        {"heading": math.nan},
        {"kinds": [3] * 40},
    ],
)
def test_impossible_states_are_refused(change):
    with pytest.raises(ValueError, match="state"):
        placed(ExplorerEnv(), **change)


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "episodes", "at_least"), [("eat", 15, 50), ("explore", 4, 450)])
def test_the_expert(mode, episodes, at_least):
    env, scores = ExplorerEnv(mode), []
    for seed in range(5000, 5000 + episodes):
        env.reset(seed=seed)
        ended = False
        while not ended:
            _, _, terminated, truncated, info = env.step(env.expert_action())
            assert not info["bumped"]
            ended = terminated or truncated
        scores.append(info["score"])
    assert np.mean(scores) >= at_least


@pytest.mark.parametrize("seed", [11, 34])
def test_the_expert_gets_home_where_it_comes_to_rest_against_a_corner(seed):
    env = ExplorerEnv("explore")
    env.reset(seed=seed)
    for _ in range(10_000):
        _, _, terminated, _, info = env.step(env.expert_action())
        if terminated:
            break
    assert info["is_success"]


def test_play_ticks_while_keys_are_held_and_pauses_otherwise():
    forward, right = ord("w"), ord("d")
    script = 1, down(forward), 0.2, down(right), 0.2, up(forward) + up(right), 1, tap(ord("v"))
    env = ExplorerEnv()
    actions = play(env, *script)
    assert list(dict.fromkeys(actions)) == [FORWARD, FORWARD_RIGHT]
    assert 7 <= len(actions) <= 9
    assert env.follow


def test_the_command_steps_one_press_at_a_time(gridnav, monkeypatch):
    steps, step = [], ExplorerEnv.step
    monkeypatch.setattr(
        ExplorerEnv, "step", lambda env, a: steps.append((a, env.follow)) or step(env, a)
    )
    with scripted(down(ord("w")), 0.3, up(ord("w")) + tap(ord("a")), 1):
        assert gridnav("play MazeExplorerExplore --turn_based --god_mode")[0] == 0
    assert steps == [(FORWARD, True), (LEFT, True)]
