"""Damaged input gives a result or a clear error: never a crash, a hang or a huge allocation.

The bounds-checked run of these tests also shows that nothing damaged reaches a kernel.
"""

import contextlib
import copy
import functools

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_gridnav.core.errors import GridnavError
from gym_gridnav.envs import PlanEnv
from gym_gridnav.io import load_costmap, load_instance, load_level, load_map, load_paths, save_paths
from tests.files.test_costmaps import CLEAN as YAML
from tests.files.test_maps import CLEAN as MAP
from tests.files.test_plans import BY_AGENT, BY_TIME, HEADER, PLAN
from tests.files.test_scenarios import CLEAN as SCEN
from tests.helpers import through_json

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

SCRAPS = [
    b"",
    b"\n",
    b" ",
    b"\t",
    b"-",
    b"0",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"(",
    b",",
    b":",
    b"H",
    b"&a [*a]",
    "é٣²".encode(),
]
ODD_VALUES = [
    None,
    -1,
    0,
    1,
    3,
    255,
    10**6,
    2**63,
    -(2**70),
    0.5,
    1e300,
    float("nan"),
    True,
    "x",
    [],
    [[]],
    {},
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "yard.map").write_text("3,5\n...@.\n.@.@.\n...@.\n")
    (folder / "map.pgm").write_bytes(b"P5 3 2 255 abcdef")
    (folder / "other.yaml").write_text(YAML.replace("map.pgm", "a.pgm"))
    save_paths(folder / "whole.npy", PLAN)
    return folder, [
        ("a.map", MAP.encode(), load_map),
        ("a.scen", SCEN.encode(), functools.partial(load_instance, folder / "yard.map")),
        ("a.txt", (HEADER + BY_TIME).encode(), load_paths),
        ("a.txt", BY_AGENT.encode(), load_paths),
        ("a.npy", (folder / "whole.npy").read_bytes(), load_paths),
        ("a.txt", b"WH.K\n.WD$\n", load_level),
        ("a.yaml", YAML.encode(), load_costmap),
        ("a.pgm", b"P5 3 2 255 abcdef", lambda _: load_costmap(folder / "other.yaml")),
    ]


@pytest.mark.parametrize("which", range(8))
@settings(max_examples=250)
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 4), st.sampled_from(SCRAPS)), max_size=3
    )
)
def test_damaged_files(samples, which, edits):
    folder, (name, contents, read) = samples[0], samples[1][which]
    for share, length, scrap in edits:
        at = int(share * len(contents))
        contents = contents[:at] + scrap + contents[at + length :]
    (folder / name).write_bytes(contents)
    try:
        read(folder / name)
    except (GridnavError, FileNotFoundError) as error:
        assert str(folder) in str(error)


def damaged(value, rng):
    """With one part, at any depth, replaced or removed."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        value = copy.copy(value)
        keys = (
            [key for key in value if key not in ("format", "version")]
            if isinstance(value, dict)
            else range(len(value))
        )
        key = keys[rng.integers(len(keys))] if keys else "format"
        if rng.random() < 0.1:
            del value[key]
        else:
            value[key] = damaged(value[key], rng)
        return value
    return ODD_VALUES[rng.integers(len(ODD_VALUES))]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("MAPF", {"size": 4, "num_agents": 3, "observation": "guided", "on_goal": "vanish"}),
        ("LifelongMAPF", {"map": np.eye(3), "num_agents": 2, "collisions": "allow"}),
        ("Maze", {"height_range": 2, "width_range": 3, "shaping": 1}),
        ("KeyDoor", {"level": "HKyYD"}),
        ("KeyDoorRandom", {"size": 5, "observation": "window"}),
        ("MazeExplorerEat", {"size": 7, "num_apples": 1, "num_poison": 1, "respawn": True}),
        ("MazeExplorerExplore", {"size": 4}),
        ("RandomMini", {"resolution": 0.2, "control_delay": 1, "pose_delay": 1}),
    ],
)
def test_damaged_states(name, options):
    env, rng = gymnasium.make(f"gridnav/{name}-v0", **options), np.random.default_rng(0)
    env.reset(seed=0)
    env.action_space.seed(0)
    state, accepted = env.state, 0
    data = through_json(state.serialize())
    for _ in range(600):
        env.set_state(state)
        try:
            env.set_state(type(state).deserialize(damaged(data, rng)))
        except GridnavError:
            assert env.state == state
            continue
        accepted += 1
        assert env.step(env.action_space.sample())[0] in env.observation_space
        if accepted % 8 == 0:
            env.frame()
            assert env.expert_action() in env.action_space
        env.reset()
    assert 10 < accepted < 590


def test_damaged_games_and_robot_environments_are_read_or_refused():
    game = gymnasium.make("gridnav/Freeway-v0", size=3)
    robot = gymnasium.make(
        "gridnav/TJunction-v0", resolution=0.4, height=4, width=4, refine_path=False
    )
    game.reset(seed=0)
    rng, read = np.random.default_rng(0), 0
    for data, load in (
        (game.state.serialize(), lambda data: game.set_state(type(game.state).deserialize(data))),
        (robot.serialize(), lambda data: PlanEnv.deserialize(data).reset(seed=0)),
    ):
        for _ in range(600):
            with contextlib.suppress(GridnavError):
                load(damaged(through_json(data), rng))
                read += 1
    assert 20 < read < 1000
