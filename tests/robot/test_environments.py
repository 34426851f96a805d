import dataclasses
import itertools
import json
import math
import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav.envs import (
    Action,
    AisleTurnEnv,
    ContinuousRewardProvider,
    CorridorEnv,
    Costmap,
    DifferentialDrive,
    KinodynamicActor,
    PlanEnv,
    RandomMiniEnv,
    TJunctionEnv,
    Tricycle,
)
from gym_gridnav.evaluation.challenge import attempts, score
from tests.helpers import assert_same, read_gif
from tests.keyboard import down, play, up

OPEN = Costmap(np.zeros((100, 200), np.uint8), 0.05, (0, -2.5))
STRAIGHT = [(1, 0, 0), (9, 0, 0)]
L_SHAPE = [
    (0.9, 0.1),
    (0.9, 0.7),
    (0.6, 0.7),
    (0.6, -0.2),
    (-0.5, -0.2),
    (-0.5, -0.5),
    (1.2, -0.5),
    (1.2, 0.1),
]


def signed_distance(polygon, point):
    """From a point to a polygon; negative inside."""
    ends = np.roll(polygon, -1, axis=0)
    edges, rays = ends - polygon, point - polygon
    share = np.clip((rays * edges).sum(axis=1) / (edges**2).sum(axis=1), 0, 1)
    distance = np.hypot(*(rays - share[:, None] * edges).T).min()
    turn = np.angle(((ends - point) @ [1, 1j]) / ((polygon - point) @ [1, 1j])).sum()
    return -distance if abs(turn) > 1 else distance


@given(
    seed=st.integers(0, 9999),
    robot=st.sampled_from([Tricycle(), DifferentialDrive(footprint=L_SHAPE, footprint_scale=2)]),
)
def test_collisions_agree_with_plain_geometry(seed, robot):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        data, cell = np.zeros((70, 140), np.uint8), rng.integers((70, 140))
        data[*cell] = 254
        point, theta = cell[::-1] * 0.03, rng.uniform(-4, 4)
        position = point + rng.uniform(-1.2, 1.2, 2)
        turned = robot.outline @ [[np.cos(theta), np.sin(theta)], [-np.sin(theta), np.cos(theta)]]
        distance = signed_distance(turned + position, point)
        if abs(distance) > 2 * 0.03:
            assert robot.collides(Costmap(data, 0.03), (*position, theta)) == (distance < 0)


@given(seed=st.integers(0, 9999))
def test_the_egocentric_observation(seed):
    rng = np.random.default_rng(seed)
    costmap = Costmap(rng.integers(1, 254, (60, 90)), 0.07, (-3, 1))
    x, y, theta = rng.uniform((-3, 1, -3), (3, 5, 3))
    env = PlanEnv(costmap, [(x, y, theta), (x + 3, y + 1, 0.5)], goal_spat_dist=0.1)
    seen, _ = env.reset(seed=0)
    left, forward = np.meshgrid(
        np.arange(133) * 0.03 - 2, np.arange(117) * 0.03 - 0.5, indexing="ij"
    )
    points = complex(x + 3, y - 1) + (forward + 1j * left) * np.exp(1j * theta)
    rows, cols = (
        np.rint(part / 0.07).astype(int).clip(-1, 90) for part in (points.imag, points.real)
    )
    assert (seen["costmap"][..., 0] != np.pad(costmap.data, (0, 40))[rows, cols]).sum() <= 1
    waypoint = env.observation.path[0]
    ahead = complex(waypoint[0] - x, waypoint[1] - y) * np.exp(-1j * theta)
    expected = [ahead.real / 3.51, ahead.imag / 3.99, 0, x, y, theta, 0, 0, 0]
    assert seen["state"] == pytest.approx(expected, abs=1e-5)


def test_actions_are_mapped_clipped_and_never_nan():
    def after(action, **settings):
        env = PlanEnv(OPEN, STRAIGHT, noise=False, **settings)
        env.reset()
        env.step(action)
        return env.state.commands[0].tolist()

    assert (
        after([1, -1]) == after([7, -np.inf]) == after(Action(9, -9)) == [math.pi / 6, -math.pi / 2]
    )
    assert after([-1, 0]) == after(Action(-1, 0)) == [0, 0]
    assert after(np.float32([-1, 0.5]), robot="diffdrive") == [-0.5, 0.5]
    assert after([1, 1], robot=DifferentialDrive(max_speed=2, max_turn_rate=3)) == [2, 3]
    with pytest.raises(ValueError, match="speed must be a number"):
        Action.from_cmds(math.nan, 0)


def test_noise_has_the_stated_variances():
    rng, action = np.random.default_rng(0), Action(0.4, 0.3)
    steps = [
        DifferentialDrive().step((0, 0, 0), action, 0.05, rng, (0.04, 0, 0.01, 0, 0, 0.02))
        for _ in range(4000)
    ]
    _, _, _, v, omega, *_ = np.array(steps).T
    assert (v.mean(), omega.mean()) == pytest.approx((0.4, 0.3), abs=0.005)
    assert v.var() == pytest.approx(0.04 * 0.16, rel=0.1)
    assert omega.var() == pytest.approx(0.01 * 0.1664 + 0.02 * 0.0917, rel=0.1)


def test_the_footprint_may_overhang_the_map_but_the_axle_may_not_leave():
    env = PlanEnv(OPEN, [(9, 0, 0), (1, 0, math.pi)], noise=False, initial_wheel_angle=0.1)
    _, info = env.reset()
    assert env.observation.robot_state.wheel_angle == 0.1
    while not info["collided"]:
        _, _, terminated, _, info = env.step(Action(0.5, 0))
    assert (terminated, info["off_map"], info["is_success"]) == (True, True, False)
    assert 9.94 < env.state.robot[0] < 9.975
    assert env.state.robot[3:5].tolist() == [0, 0]


class Thrifty(ContinuousRewardProvider):
    def reward(self, before, action, after, usual, info):
        return usual - action.speed + 100 * (after.time - before.time)


def test_a_users_own_reward():
    env = PlanEnv(OPEN, STRAIGHT, reward=Thrifty())
    env.reset(seed=0)
    assert pickle.loads(pickle.dumps(env)).step(Action(0.25, 0))[1] == pytest.approx(4.75)
    envs = gymnasium.make_vec("gridnav/Corridor-v0", 2, reward=Thrifty())
    envs.reset(seed=0)
    assert envs.step([[-1, 0], [-1, 0]])[1] == pytest.approx([5, 5])


def through_json(thing):
    return json.loads(json.dumps(thing.serialize(), default=np.ndarray.tolist))


@pytest.mark.parametrize(
    "make",
    [
        lambda: PlanEnv(
            OPEN,
            STRAIGHT,
            control_delay=2,
            pose_delay=1,
            state_delay=3,
            spatial_progress_multiplier=2,
        ),
        lambda: RandomMiniEnv(robot=DifferentialDrive(footprint=L_SHAPE), reward="pursuit"),
        lambda: TJunctionEnv(route=("left", "right"), width=6),
        lambda: AisleTurnEnv(angle=0.3, mirror_x=True),
    ],
)
def test_everything_serializes_idempotently_and_pickles(make):
    env = make()
    env.reset(seed=0)
    for _ in range(5):
        env.step([0.5, 0.2])
    for thing in (env.state, env.params, env.observation, Action(0.1, 0.2)):
        again = type(thing).deserialize(through_json(thing))
        assert again == thing == pickle.loads(pickle.dumps(thing))
        assert through_json(again) == through_json(thing)
    twin = PlanEnv.deserialize(through_json(env))
    assert (type(twin), through_json(twin)) == (type(env), through_json(env))
    for _ in range(5):
        assert_same(twin.step([1, -0.3]), env.step([1, -0.3]))
    assert_same(twin.reset(), env.reset())


def lethal_points(env):
    costmap = env.observation.costmap
    return np.argwhere(costmap.data == 254)[:, ::-1] * costmap.resolution + costmap.origin


def assert_walls(env, walls):
    """The lethal cells lie on these lines, and all along them."""
    points = lethal_points(env)
    wanted = np.concatenate([np.linspace(wall[:2], wall[2:], 500) for wall in walls])
    distances = np.abs((points @ [1, 1j])[:, None] - wanted @ [1, 1j])
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 0.045


def test_the_t_junction_and_its_six_routes():
    env, ends = TJunctionEnv(), set()
    for seed in range(40):
        env.reset(seed=seed)
        ends.add(tuple(env.state.path[[0, -1], :2].round(6).ravel().tolist()))
    arms = [(0.75, 0), (-4.25, 9.25), (5.75, 9.25)]
    assert ends == {(*a, *b) for a in arms for b in arms if a != b}
    env.reset(options={"route": "right-bottom"})
    assert env.state.path[[0, -1], 2] == pytest.approx([-math.pi, -math.pi / 2])
    assert_walls(
        env,
        [
            (1.5, 0, 1.5, 8.5),
            (1.5, 8.5, 5.75, 8.5),
            (0, 0, 0, 8.5),
            (0, 8.5, -4.25, 8.5),
            (-4.25, 10, 5.75, 10),
        ],
    )


def test_a_fixed_aisle():
    env, root = AisleTurnEnv(mirror_x=True, refine_path=False), math.sqrt(2)
    env.reset()
    low, high = 1 - root, 1 + root
    assert_walls(
        env,
        [
            (1, -4, 1, 4),
            (-1, -4, -1, low),
            (-1, low, -2.5, low + 1.5),
            (-1, 4, -1, high),
            (-1, high, -2.5, high + 1.5),
        ],
    )
    up_left = 3 * math.pi / 4
    path = [
        (0, -4, math.pi / 2),
        (0, low, math.pi / 2),
        (-1, 1, up_left),
        (-2.5 / root, 2.5 / root, up_left),
    ]
    assert env.state.path == pytest.approx(np.array(path))


@pytest.mark.parametrize("env_class", [RandomMiniEnv, AisleTurnEnv, CorridorEnv])
def test_random_worlds_start_clear_and_are_redrawn_unless_told_not_to(env_class):
    env, maps = env_class(observation="state"), set()
    for seed in range(150):
        assert env.reset(seed=seed)[0] in env.observation_space
        seen = env.observation
        maps.add(hash(seen.costmap.data.tobytes()))
        assert not env.params.robot.collides(seen.costmap, seen.pose)
        assert len(seen.path)
    assert len(maps) == 150
    fixed = env_class(world_seed=3)
    assert_same(fixed.reset(seed=0), fixed.reset(seed=1))


def test_the_mini_world():
    env, on_circle = RandomMiniEnv(observation="state"), []
    for seed in range(500):
        env.reset(seed=seed)
        start, goal = env.state.path[[0, -1]]
        assert env.state.costmap.shape == (183, 183)
        assert not env.params.robot.collides(env.observation.costmap, goal)
        bearing = math.atan2(*(goal - start)[1::-1])
        assert min(math.cos(start[2] - bearing), math.cos(goal[2] - bearing)) >= math.cos(
            math.pi / 4
        )
        on_circle.append(math.dist(start[:2], goal[:2]) == pytest.approx(3.5))
    assert 0.5 < np.mean(on_circle) < 0.8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"path": [(1, 0, 0)]}, "at least 2"),
        ({"path": [(1, 0), (9, 0)]}, "shape"),
        ({"path": [(1, 0, 0), (9, np.nan, 0)]}, "finite"),
        ({"path": [(-1, 0, 0), (9, 0, 0)]}, "off the costmap"),
        ({"path": [(1, 0, 0), (1.05, 0, 0)]}, "ends where it starts"),
        ({"costmap": Costmap(np.full((9, 40), 254), 0.05)}, "collides at the start"),
        ({"costmap": np.zeros((9, 9))}, "must be a Costmap"),
        ({"resolution": 0.03}, "costmap's"),
        ({"robot": "car"}, "robot"),
        ({"noise": [1, 2]}, "noise"),
        ({"pose_delay": -1}, "pose_delay"),
        ({"speed": 1}, "unknown setting 'speed'"),
    ],
)
def test_bad_settings_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        PlanEnv(**{"costmap": OPEN, "path": STRAIGHT, **arguments})


@pytest.mark.parametrize("make", [RandomMiniEnv, lambda: PlanEnv(OPEN, STRAIGHT)])
def test_impossible_states_are_refused(make):
    env = make()
    env.reset(seed=0)
    state = env.state
    for change in (
        {"target_index": 999},
        {"robot": state.robot * np.nan},
        {"costmap": np.zeros((999, 3))},
        {"path": np.zeros((999, 3))},
        {"history": np.zeros((2, 7))},
        {"commands": [[-1, 0]]},
    ):
        with pytest.raises(ValueError, match="state"):
            env.set_state(dataclasses.replace(state, **change))
        assert env.state == state


def test_driving_by_keyboard_brakes_when_idle():
    forward, left = ord("w"), ord("a")
    script = 0.1, down(forward), 0.2, down(left), 0.2, up(forward) + up(left), 0.2
    actions = [tuple(action.round(1).tolist()) for action in play(RandomMiniEnv(), *script)]
    phases = [action for action, _ in itertools.groupby(actions)]
    assert np.array(phases) == pytest.approx(np.array([(-1, 0), (1, 0), (1, 0.4), (-1, 0)]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "episodes", "at_least"),
    [
        (lambda: RandomMiniEnv(noise=False), 50, 49),
        (RandomMiniEnv, 40, 38),
        (AisleTurnEnv, 20, 19),
        (CorridorEnv, 4, 4),
        (lambda: RandomMiniEnv(robot="diffdrive"), 10, 10),
        (lambda: RandomMiniEnv(control_delay=3, state_delay=2, pose_delay=2), 10, 9),
        (lambda: CorridorEnv(reward="pursuit"), 2, 2),
    ],
)
def test_our_actor(env, episodes, at_least):
    assert score(list(attempts(env(), KinodynamicActor, episodes, 5000)))["successes"] >= at_least


@pytest.mark.slow
def test_the_challenge_runs_all_six_routes(gridnav):
    status, out, _ = gridnav("challenge --json")
    assert (status, len({each["route"] for each in json.loads(out)["attempts"]})) == (0, 6)


def test_an_actor_may_have_annotations_that_do_not_resolve(gridnav, workdir):
    (workdir / "annotated.py").write_text(
        "class Parked:\n    def __init__(self, params: OnlyForTypeCheckers): pass\n"
        "    def act(self, seen):\n        return [-1, 0]\n"
    )
    status, out, _ = gridnav(
        "challenge --actor annotated:Parked --env Corridor --episodes 2 --max_steps 6"
    )
    assert (status, "0 of 2 succeeded, 0 collided, 2 timed out; 6 steps" in out) == (1, True)


def test_the_challenge_scores_a_users_actor(gridnav, workdir):
    (workdir / "parked.py").write_text(
        "class Parked:\n    def act(self, seen):\n        return [-1, 0]\n"
    )
    status, out, _ = gridnav(
        "challenge --actor parked:Parked --env Corridor --episodes 2 --max_steps 6 --gif a.gif"
    )
    assert (status, "0 of 2 succeeded, 0 collided, 2 timed out; 6 steps" in out) == (1, True)
    assert len(read_gif("a.gif")[0]) == 2 * 3
    result = json.loads(gridnav("challenge --actor simple --noise false --json")[1])
    assert (result["successes"], result["collisions"]) == (2, 4)
    for bad in (
        "--actor parked",
        "--actor absent:X",
        "--actor parked:X",
        "--env Maze",
        "--episodes 0",
    ):
        assert gridnav(f"challenge {bad}")[0] == 2
