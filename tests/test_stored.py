"""What users stored with a release opens whole, and means the same."""

import dataclasses
import json
import shutil

import gymnasium
import numpy as np
import pytest

from examples import sokoban  # noqa: F401
from gym_gridnav import LearnedPolicy, envs, evaluate
from gym_gridnav.core.plain import Plain, adding
from gym_gridnav.io import load_instance, load_level, load_paths, load_task
from tests.helpers import ROOT, through_json

STORED = ROOT / "tests" / "stored"


@pytest.fixture(params=sorted(folder.name for folder in STORED.glob("*.*.*")))
def release(request):
    return STORED / request.param


def assert_kept(now, stored):
    """A format that has changed has a later version, and may have gained fields."""
    if not (isinstance(stored, dict) and "format" in stored):
        assert now == stored
        return
    assert now["version"] > stored["version"] or now.keys() == stored.keys()
    for name in stored.keys() - {"version"}:
        assert_kept(now[name], stored[name])


@pytest.mark.parametrize(
    "file",
    sorted(STORED.glob("*/state-*.json")),
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_state_goes_on_as_it_did(file):
    stored = json.loads(file.read_text())
    env = gymnasium.make(stored["id"], **stored["settings"])
    env.reset(seed=99)
    state = type(env.state).deserialize(stored["state"])
    assert_kept(through_json(state.serialize()), stored["state"])
    env.set_state(state)
    assert_kept(through_json(env.state.serialize()), stored["state"])
    # Version 1 drew later goals from a stream that all agents shared, so those have changed.
    has_old_goals = "Lifelong" in stored["id"] and stored["state"]["version"] == 1
    for action, expected in zip(stored["actions"], stored["rewards"], strict=True):
        if has_old_goals and (env.state.goals != state.goals).any():
            return
        observation, reward, terminated, truncated, _ = env.step(action)
        assert reward == pytest.approx(expected)
        if terminated or truncated:
            observation, _ = env.reset()
    seen = gymnasium.spaces.flatten(env.observation_space, observation)
    np.testing.assert_allclose(seen, stored["last_observation"], atol=1e-6)


def test_a_lifelong_task_and_a_dataset():
    import minari

    task = load_task(STORED / "0.3.0" / "task.json")
    assert [own.tolist() for own in task["goal_sequences"]] == [[[0, 3], [0, 0]], [[1, 1]]]
    dataset = minari.MinariDataset(STORED / "0.3.0" / "dataset")
    env, episode = dataset.recover_environment(), dataset[0]
    assert env.reset(seed=0)[1]["level"] == episode.infos["level"][0]
    assert [env.step(action)[1] for action in episode.actions] == episode.rewards.tolist() != []


def test_a_learned_policy_and_a_sweep_with_contestants(tmp_path):
    ((weight, bias),) = LearnedPolicy(STORED / "0.3.0" / "policy.npz").layers
    assert (weight[2, 0], weight.sum(), bias.tolist()) == (0.5, 0.5, [0, 99, 0, 0, 0])
    out = shutil.copy(stored := STORED / "0.3.0" / "sweep-2.csv", tmp_path)
    report = evaluate("expert", envs="Maze", seeds=2, settings={"height_range": 3}, out=out)
    assert [row["return"] for row in report.episodes] == [0.95, 1.0]
    assert (tmp_path / "sweep-2.csv").read_text() == stored.read_text()


def test_the_robots_objects(release):
    for name, objects in json.loads((release / "robot-objects.json").read_text()).items():
        for data in objects:
            assert_kept(through_json(getattr(envs, name).deserialize(data).serialize()), data)


def test_a_robots_environment_keeps_the_rules_that_it_was_stored_with():
    """These cross unknown cells, arrive, crash, and pass the end of a patrol."""
    for stored in json.loads((STORED / "0.2.0" / "robot-episodes.json").read_text()):
        env = envs.PlanEnv.deserialize(stored["env"])
        steps = [env.step([1, 0]) for _ in stored["rewards"]]
        assert [step[1] for step in steps] == pytest.approx(stored["rewards"])
        assert (steps[-1][2], steps[-1][4]["is_success"]) == (True, stored["is_success"])


@pytest.mark.parametrize("early", ["0.1.0", "0.2.0"])
def test_a_state_that_does_not_name_its_game_is_judged_by_its_contents(early):
    stored = json.loads((STORED / early / "state-beacon.json").read_text())
    with pytest.raises(ValueError, match="lacks FreewayEnv's countdowns"):
        envs.FreewayEnv(size=6).set_state(envs.GameState.deserialize(stored["state"]))


def test_each_format_has_its_own_version_and_migrations():
    @dataclasses.dataclass(frozen=True, eq=False)
    class Pole(Plain):
        FORMAT = "test/pole"
        MIGRATIONS = (lambda old: {"metres": old["cm"] / 100}, adding(colour="red"))
        metres: float
        colour: str

    newest = Pole(2.0, "red").serialize()
    assert (newest["version"], envs.Action(0, 0).serialize()["version"]) == (3, 1)
    for old in ({"version": 1, "cm": 200}, {"version": 2, "metres": 2}):
        assert Pole.deserialize({"format": "test/pole", **old}).serialize() == newest
    for version, cause in ((4, "up to version 3, not 4"), (1, "damaged")):
        with pytest.raises(ValueError, match=cause):
            Pole.deserialize({**newest, "version": version})


@pytest.mark.parametrize("name", ["plan.npy", "plan.txt", "plan-eecbs.txt"])
def test_plans(release, name):
    first, second = load_paths(release / name).swapaxes(0, 1).tolist()
    assert first == [[0, 0], [0, 1], [1, 1], [0, 1], [0, 2], [0, 3]]
    assert second == [[0, 3], [0, 2], [0, 1], [0, 0], [0, 0], [0, 0]]


def test_a_map_with_its_scenario_and_a_level(release):
    instance = load_instance(release / "siding.map")
    assert instance.grid.tolist() == [[0, 0, 0, 0], [1, 0, 1, 1]]
    assert instance.starts.tolist() == instance.goals[::-1].tolist() == [[0, 0], [0, 3]]
    assert load_level(release / "level.txt").rows == ("H.yYK", "$WWWD")


def test_a_sweep_resumes_without_running_anything_again(tmp_path):
    out = shutil.copy(STORED / "0.1.0" / "sweep.csv", tmp_path)
    report = evaluate("expert", envs="Maze", seeds=3, settings={"height_range": 3}, out=out)
    assert [row["return"] for row in report.episodes] == [0.95, 1.0, 1.0]
    assert (tmp_path / "sweep.csv").read_text() == (STORED / "0.1.0" / "sweep.csv").read_text()
