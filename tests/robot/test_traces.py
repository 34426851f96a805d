"""Traces recorded from bc-gym-planning-env."""

import json

import numpy as np
import pytest

from gym_gridnav.envs import Action, Costmap, DifferentialDrive, PlanEnv, RobotState, Tricycle


def read(traces, name):
    return json.loads((traces / "planning" / f"{name}.json").read_text())


def costmap_of(spec):
    data = np.zeros((spec["rows"], spec["cols"]), np.uint8)
    for top, left, bottom, right, value in spec["rects"]:
        data[top:bottom, left:right] = value
    return Costmap(data, spec["resolution"], spec["origin"])


def assert_close(ours, theirs, headings=()):
    difference = np.atleast_1d(np.subtract(ours, theirs))
    for index in headings:
        difference[..., index] = (difference[..., index] + np.pi) % (2 * np.pi) - np.pi
    assert np.abs(difference).max() < 1e-9


@pytest.mark.parametrize("name", ["tricycle", "diffdrive"])
def test_the_forward_model(traces, name):
    recorded = read(traces, name)["traces"]
    assert len(recorded) == 6
    for trace in recorded:
        options, start = dict(trace["params"]), trace["initial"]
        dt = options.pop("dt")
        robot = Tricycle(**options) if name == "tricycle" else DifferentialDrive()
        state = RobotState(*start["pose"], start["v"], start["w"], start.get("wheel_angle", 0))
        for step, action in enumerate(trace["actions"]):
            state = robot.step(state, Action.from_cmds(*action), dt)
            keys = [key for key in ("v", "w", "wheel_angle", "steering_error") if key in trace]
            expected = [*trace["pose"][step], *(trace[key][step] for key in keys)]
            assert_close(state[: len(expected)], expected, [2])


def test_whole_episodes(traces):
    recorded = read(traces, "episodes")["traces"]
    assert recorded
    for trace in recorded:
        settings = {"noise": False, "goal_reward": 0, **trace["params"]}
        env = PlanEnv(costmap_of(trace["costmap"]), trace["path"], **settings)
        _, info = env.reset()
        assert_close(env.state.path, trace["refined_path"], [2])
        assert info["target_index"] == trace["initial"]["target_index"]
        assert len(env.observation.path) == trace["initial"]["path_length"]
        for step, action in enumerate(trace["actions"]):
            _, reward, terminated, truncated, info = env.step(Action.from_cmds(*action))
            if info["collided"] != trace["collided"][step]:
                assert step >= trace["first_marginal_step"]
                break
            seen = env.observation
            assert_close(seen.pose, trace["pose"][step], [2])
            assert_close(seen.robot_state[3:6], trace["v_w_wheel"][step])
            assert_close(reward, trace["reward"][step])
            assert_close(env.state.robot[:3], trace.get("true_pose", trace["pose"])[step], [2])
            assert info["target_index"] == trace["target_index"][step]
            assert len(seen.path) == trace["path_length"][step]
            assert (terminated or truncated) == trace["done"][step]
        else:
            why = {"goal": "is_success", "collision": "collided", "timeout": "timed_out"}
            assert [key for key in why.values() if info[key]] == [why[trace["outcome"]]]


def test_collision_verdicts(traces):
    robots, verdicts = {"tricycle": Tricycle(), "diffdrive": DifferentialDrive()}, set()
    for each in read(traces, "collisions")["maps"]:
        costmap = costmap_of(each["costmap"])
        for sample in each["samples"]:
            if not sample["marginal"]:
                assert (
                    robots[sample["robot"]].collides(costmap, sample["pose"]) == sample["collides"]
                )
                verdicts.add(sample["collides"])
    assert verdicts == {False, True}
