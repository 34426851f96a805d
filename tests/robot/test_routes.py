"""Walls, laps and what a route pays."""

import itertools
import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav.envs import Action, Costmap, DifferentialDrive, PlanEnv
from gym_gridnav.sim.robot.progress import comes_back

OPEN = Costmap(np.zeros((200, 300), np.uint8), 0.05)
PATROL = [(1, 3, 0), (12, 3, 0), (12, 7, math.pi), (3, 7, math.pi), (3, 3, 0), (5, 3, 0)]
OUT_AND_BACK = [(2, 5, 0), (9, 5, math.pi), (2, 5, math.pi)]


def circle(radius, laps=1):
    angles = np.linspace(0, laps * math.tau, 80 * laps, endpoint=False)
    return np.c_[7 + radius * np.cos(angles), 5 + radius * np.sin(angles), angles + math.pi / 2]


def figure_of_eight():
    a = np.linspace(0, math.tau, 120)
    return np.c_[
        7 + 5 * np.sin(a), 5 + 2 * np.sin(2 * a), np.arctan2(4 * np.cos(2 * a), 5 * np.cos(a))
    ]


def drive(env, policy, seed=0):
    """The return, the last info, and the places passed."""
    env.reset(seed=seed)
    total, places, over = 0, [], False
    while not over:
        _, reward, terminated, truncated, info = env.step(policy(env))
        total, over = total + reward, terminated or truncated
        places.append(env.state.robot[:2])
    return total, info, np.array(places)


def follow_the_path(env):
    seen = env.observation
    (x, y, heading), ahead = seen.pose, seen.path[min(10, len(seen.path) - 1)]
    return Action(0.3, math.remainder(math.atan2(ahead[1] - y, ahead[0] - x) - heading, math.tau))


@given(
    side=st.sampled_from([0.02, 0.06, 0.2, 0.5]),
    slanted=st.booleans(),
    heading=st.floats(0.2, 1.3),
    speed=st.floats(0.5, 20),
    turn=st.floats(-0.02, 0.02),
)
def test_no_robot_gets_through_a_thin_wall(side, slanted, heading, speed, turn):
    rows, cols = np.indices((100, 100))
    wall = rows + cols == 70 if slanted else np.maximum(rows, cols) == 60
    square = side / 2 * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    robot = DifferentialDrive(footprint=square, max_speed=speed)
    path = [(0.5, 0.5, heading), (4.5, 4.5, heading)]
    env = PlanEnv(Costmap(254 * wall, 0.05), path, dt=0.2, robot=robot, observation="state")
    _, info, places = drive(env, lambda _: [1, turn])
    assert (info["collided"], info["off_map"], info["is_success"]) == (True, False, False)
    assert (places[-1].sum() < 3.55) if slanted else (places[-1].max() < 3)


def test_a_quick_turn_cannot_swing_the_nose_over_a_post():
    data = np.zeros((100, 100), np.uint8)
    data[66, 50] = 254
    needle = DifferentialDrive(footprint=[(1, 0.03), (1, -0.03), (0, 0)], max_turn_rate=90)
    env = PlanEnv(Costmap(data, 0.05), [(2.5, 2.5, 0), (4.5, 0.5, 0)], robot=needle, noise=False)
    for turn, hits in ((1, False), (3, True), (-3, False), (-4.5, False)):
        env.reset()
        assert env.step(Action(0, turn / 0.05))[4]["collided"] == hits


@given(seed=st.integers(0, 9999), reach=st.floats(0.1, 2))
def test_a_path_comes_back_if_any_stretch_of_it_does(seed, reach):
    rng = np.random.default_rng(seed)
    points = np.exp(1j * rng.normal(0, 0.45, 40).cumsum()).cumsum() / 2
    stretches = [
        ((end - start) / 2, abs(points[end] - points[start]))
        for start, end in itertools.combinations(range(40), 2)
    ]
    expected = any(length > max(3 * reach, 4 * gap) for length, gap in stretches)
    assert comes_back(np.c_[points.real, points.imag], reach) == expected


@pytest.mark.parametrize("reward", ["waypoints", "pursuit"])
def test_a_route_is_not_over_where_it_first_passes_its_end(reward):
    def ending(path, action, **settings):
        env = PlanEnv(OPEN, path, robot="diffdrive", noise=False, reward=reward, **settings)
        return drive(env, lambda _: action)[1]["is_success"]

    assert not ending(PATROL, [1, 0])
    assert ending(PATROL, [1, 0], in_order=False)
    assert not ending(OUT_AND_BACK, [0, 1], max_steps=200)
    assert not ending(circle(4), [0, 0], max_steps=50)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "settings"),
    [
        (circle(4), {}),
        (circle(4), {"robot": "diffdrive", "reward": "pursuit"}),
        (circle(1.5, laps=3), {"robot": "diffdrive", "goal_spat_dist": 0.3}),
        (PATROL, {}),
        (PATROL, {"robot": "diffdrive", "refine_path": False}),
        (OUT_AND_BACK, {}),
        (figure_of_eight(), {"goal_spat_dist": 0.5}),
    ],
)
def test_the_expert_drives_the_whole_way(path, settings):
    env = PlanEnv(OPEN, path, observation="state", **settings)
    _, info, places = drive(env, PlanEnv.expert_action)
    assert info["is_success"]
    gaps = np.abs((env.state.path[:, :2] @ [1, 1j])[:, None] - places @ [1, 1j]).min(axis=1)
    assert gaps.max() < env.params.goal_spat_dist
    lengths = [np.hypot(*np.diff(way[:, :2], axis=0).T).sum() for way in (places, env.state.path)]
    assert lengths[0] > 0.8 * lengths[1]


@pytest.mark.slow
def test_the_expert_gets_round_a_box_on_a_lap():
    data = OPEN.data.copy()
    data[56:64, 150:158] = 254
    env = PlanEnv(Costmap(data, 0.05), PATROL, robot="diffdrive", observation="state")
    assert drive(env, PlanEnv.expert_action)[1]["is_success"]


@pytest.mark.slow
def test_crashing_along_the_path_pays_less_than_arriving_by_a_detour():
    env, crashes = gymnasium.make("gridnav/RandomMini-v0", observation="state").unwrapped, 0
    for seed in range(25):
        crashed, info, _ = drive(env, follow_the_path, seed)
        if info["collided"]:
            total, info, _ = drive(env, PlanEnv.expert_action, seed)
            assert total > len(env.state.path) >= crashed
            crashes += 1
    assert crashes > 5


@pytest.mark.parametrize(
    ("settings", "arrival", "crash"),
    [
        ({}, 1 + 82, 0),
        ({"goal_reward": 0}, 1, 0),
        ({"goal_reward": 7, "collision_reward": -3}, 8, -3),
        ({"reward": "pursuit"}, -0.025, -100.05),
        ({"reward": "pursuit", "max_steps": 5200}, -0.025, -300.05),
    ],
)
def test_what_endings_pay(settings, arrival, crash):
    def last_reward(start):
        env = PlanEnv(OPEN, [start, (5, 5, 0)], robot="diffdrive", noise=False, **settings)
        env.reset()
        while not (result := env.step([1, 0]))[2]:
            pass
        return result[1]

    assert last_reward((1, 5, 0)) == pytest.approx(arrival)
    assert last_reward((1, 5, math.pi)) == pytest.approx(crash)


def test_unknown_cells_block_where_the_costmap_says_so():
    data = OPEN.data.copy()
    data[:150, 140:160] = 255
    path, settings = [(2, 3, 0), (12, 3, 0)], {"robot": "diffdrive", "observation": "state"}
    free, blocked = (
        PlanEnv(Costmap(data, 0.05, unknown=x), path, max_steps=3000, **settings)
        for x in ("free", "obstacle")
    )
    assert drive(free, lambda _: [1, 0])[1]["is_success"]
    assert drive(blocked, lambda _: [1, 0])[1]["collided"]
    _, info, places = drive(blocked, PlanEnv.expert_action)
    assert (info["is_success"], places[:, 1].max() > 7.5) == (True, True)
