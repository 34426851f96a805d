"""What users stored with a release opens whole, and means the same."""

import json
import shutil

import gymnasium
import numpy as np
import pytest

from gym_gridnav import envs, evaluate
from gym_gridnav.io import load_instance, load_level, load_paths
from tests.helpers import ROOT, through_json

STORED = ROOT / "tests" / "stored" / "0.1.0"


@pytest.mark.parametrize("file", sorted(STORED.glob("state-*.json")), ids=lambda file: file.stem)
def test_a_state_goes_on_as_it_did(file):
    stored = json.loads(file.read_text())
    env = gymnasium.make(stored["id"], **stored["settings"])
    env.reset(seed=99)
    env.set_state(type(env.state).deserialize(stored["state"]))
    assert through_json(env.state.serialize()) == stored["state"]
    for action, expected in zip(stored["actions"], stored["rewards"], strict=True):
        observation, reward, terminated, truncated, _ = env.step(action)
        assert reward == pytest.approx(expected)
        if terminated or truncated:
            observation, _ = env.reset()
    seen = gymnasium.spaces.flatten(env.observation_space, observation)
    np.testing.assert_allclose(seen, stored["last_observation"], atol=1e-6)


def test_the_robots_objects():
    for name, objects in json.loads((STORED / "robot-objects.json").read_text()).items():
        for data in objects:
            assert through_json(getattr(envs, name).deserialize(data).serialize()) == data


@pytest.mark.parametrize("name", ["plan.npy", "plan.txt", "plan-eecbs.txt"])
def test_plans(name):
    first, second = load_paths(STORED / name).swapaxes(0, 1).tolist()
    assert first == [[0, 0], [0, 1], [1, 1], [0, 1], [0, 2], [0, 3]]
    assert second == [[0, 3], [0, 2], [0, 1], [0, 0], [0, 0], [0, 0]]


def test_a_map_with_its_scenario_and_a_level():
    instance = load_instance(STORED / "siding.map")
    assert instance.grid.tolist() == [[0, 0, 0, 0], [1, 0, 1, 1]]
    assert instance.starts.tolist() == instance.goals[::-1].tolist() == [[0, 0], [0, 3]]
    assert load_level(STORED / "level.txt").rows == ("H.yYK", "$WWWD")


def test_a_sweep_resumes_without_running_anything_again(tmp_path):
    out = shutil.copy(STORED / "sweep.csv", tmp_path)
    report = evaluate("expert", envs="Maze", seeds=3, settings={"height_range": 3}, out=out)
    assert [row["return"] for row in report.episodes] == [0.95, 1.0, 1.0]
    assert (tmp_path / "sweep.csv").read_text() == (STORED / "sweep.csv").read_text()
