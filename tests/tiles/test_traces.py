"""Episodes recorded from gridenvs replay exactly."""

import json

import pytest

from gym_gridnav.envs import KeyDoorEnv, PlatformerEnv, PythonKeyDoorEnv


def replay(env, start, trace):
    assert [way.name.replace("WAIT", "NOOP") for way in env.actions] == trace["action_set"]
    assert env.reset(seed=0)[1]["position"].tolist() == start
    for step, name in enumerate(trace["actions"]):
        _, reward, terminated, truncated, info = env.step(trace["action_set"].index(name))
        assert info["position"].tolist() == trace["positions"][step]
        assert (reward, terminated or truncated) == (trace["rewards"][step], trace["done"][step])
        if "has_key" in trace:
            assert info["has_key"] == trace["has_key"][step]
    ending = "win" if info["is_success"] else "death" if terminated else None
    assert (ending or ("timeout" if truncated else "unfinished")) == trace["outcome"]


@pytest.mark.parametrize("env_class", [KeyDoorEnv, PythonKeyDoorEnv])
def test_key_door(traces, env_class):
    files = list((traces / "hero").glob("keydoor_*.json"))
    assert files
    for file in files:
        recorded = json.loads(file.read_text())
        for config in recorded["configs"]:
            for trace in config["traces"]:
                rules = config["key_reward"], config["blocking_walls"], len(trace["action_set"]) - 1
                env = env_class(recorded["level"], *rules, max_steps=trace["max_moves"])
                replay(env, recorded["start"], trace)


def test_platformer(traces):
    recorded = json.loads((traces / "hero" / "platformer.json").read_text())
    assert len(recorded["traces"]) == 20
    for trace in recorded["traces"]:
        replay(PlatformerEnv(level=recorded["level"]), recorded["start"], trace)
