"""Lifelong tasks: where their goals come from, and how a plan for one is checked."""

import dataclasses
import json
from collections import Counter

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav import animate_paths, draw_levels, evaluate, validate_paths
from gym_gridnav.envs import MAPFEnv
from gym_gridnav.io import load_map, load_task, save_paths, save_task
from tests.helpers import read_gif

LIFELONG = "gridnav/LifelongMAPF-v0"
STATIONS = ["@@!!$", "!!#!!", "@@!!$"]


def cells(array):
    return list(map(tuple, array.tolist()))


def goals_under(env, policy, steps):
    """Each agent's goals in turn, and the plan."""
    seen, paths = [[goal] for goal in cells(env.state.goals)], [env.state.pos]
    for _ in range(steps):
        before = env.state.goals_reached
        env.step(policy())
        for agent in np.flatnonzero(env.state.goals_reached > before):
            seen[agent].append(tuple(env.state.goals[agent].tolist()))
        paths.append(env.state.pos)
    return seen, np.array(paths)


@given(seed=st.integers(0, 999), agents=st.integers(1, 9))
def test_goals_depend_only_on_the_seed_and_the_agent(seed, agents):
    settings = {"size": 5, "density": 0.04, "on_goal": "respawn", "max_steps": 99}
    crowd, later = MAPFEnv(num_agents=10, **settings), []
    crowd.reset(seed=seed)
    promised = crowd.lifelong_task(41)["goal_sequences"]
    for is_expert in (False, True):
        env = MAPFEnv(num_agents=agents, **settings)
        env.reset(seed=seed)
        env.action_space.seed(seed)
        seen, _ = goals_under(env, env.expert_action if is_expert else env.action_space.sample, 40)
        assert seen == [cells(own[: len(x)]) for x, own in zip(seen, promised, strict=False)]
        env.reset()
        later.append(env.state)
    assert later[0] == later[1]


def test_later_goals_are_uniform_and_never_the_same_cell_twice_running():
    env = MAPFEnv(map=["...", ".#.", "###", "..#"], num_agents=3, on_goal="respawn")
    env.reset(seed=0)
    goals = env.lifelong_task(3000)["goal_sequences"]
    assert (goals[:, 1:] != goals[:, :-1]).any(axis=2).all()
    counts = Counter(cells(goals.reshape(-1, 2)))
    assert len(counts) == 5
    assert np.allclose(list(counts.values()), 9000 / 5, rtol=0.06)
    assert (goals[0] == goals[1]).all(axis=1).mean() == pytest.approx(1 / 5, abs=0.03)


def test_each_episode_of_a_fixed_instance_has_other_goals():
    env = MAPFEnv(map="sample-open", scen="random-1", num_agents=3, on_goal="respawn")
    env.reset(seed=0)
    first = env.lifelong_task(5)["goal_sequences"]
    env.reset()
    second = env.lifelong_task(5)["goal_sequences"]
    assert (first[:, 0] == second[:, 0]).all()
    assert (first != second).any()


def test_a_fixed_task_repeats_its_sequences():
    sequences = [[(0, 0), (0, 2)], [(0, 2), (1, 2), (1, 2)]]
    env = MAPFEnv(
        map=["...", "..."], starts=[(0, 0), (1, 0)], goal_sequences=sequences, on_goal="respawn"
    )
    env.reset()
    seen, paths = goals_under(env, env.expert_action, 30)
    assert all(len(own) > 6 for own in seen)
    assert seen == [(whole * 30)[: len(own)] for own, whole in zip(seen, sequences, strict=True)]
    verdict = validate_paths(env.state.grid, paths, goal_sequences=sequences)
    assert (verdict["ok"], verdict["goals_reached"]) == (True, env.state.goals_reached.sum())
    with pytest.raises(ValueError, match="goal_sequences"):
        env.set_state(dataclasses.replace(env.state, goals=np.array([[1, 1], [1, 1]])))


@pytest.mark.parametrize("on_goal", ["stay", "respawn"])
def test_starts_and_goals_keep_to_their_cells(on_goal):
    starts, goals = {(0, 0), (0, 1), (2, 0), (2, 1)}, {(0, 4), (2, 4)}
    is_goal = np.array([[mark == "$" for mark in row] for row in STATIONS])
    plain = {"map": load_map(STATIONS), "start_cells": sorted(starts), "goal_cells": is_goal}
    marked, named = (
        draw_levels(LIFELONG, 24, num_agents=2, on_goal=on_goal, **x)
        for x in ({"map": STATIONS}, plain)
    )
    assert marked == named
    assert {cell for level in marked for cell in cells(level.pos)} == starts
    assert {cell for level in marked for cell in cells(level.goals)} == goals


@pytest.mark.slow
def test_marks_reach_levels_sweeps_and_crowds(workdir):
    (file := workdir / "stations.map").write_text("\r\n".join(STATIONS))
    settings = {"map": file, "num_agents": 4}
    for more in ({}, {"levels": draw_levels(LIFELONG, 3, **settings)}):
        env = gymnasium.make(LIFELONG, **settings, **more)
        env.reset(seed=0)
        assert set(cells(env.lifelong_task(9)["goal_sequences"].reshape(-1, 2))) == {(0, 4), (2, 4)}
    env = gymnasium.make(LIFELONG, **settings)
    env.reset(seed=0)
    goals_under(env, env.expert_action, env.max_steps)
    report = evaluate("expert", envs=LIFELONG, maps=file, agents=4, seeds=1, workers=1)
    assert report.episodes[0]["throughput"] == env.state.goals_reached.sum() / env.max_steps


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"starts": [(0, 0)]}, "go together"),
        ({"starts": [(0, 0)], "goal_sequences": [[(0, 1)]], "on_goal": "stay"}, "respawn"),
        ({"starts": [(0, 0)], "goal_sequences": [[(0, 1)]], "map": "empty"}, "fixed map"),
        ({"starts": [(0, 0)], "goal_sequences": [[]]}, r"goal_sequences\[0\]"),
        ({"starts": [(0, 0)], "goal_sequences": [[(0, 1)]] * 2}, "1 agents, but 2"),
        ({"starts": [(0, 0)] * 2, "goal_sequences": [[(0, 1)]] * 2}, "same start"),
        (
            {"starts": [(0, 0), (0, 1)], "goal_sequences": [[(0, 1)] * 3, [(0, 3)]]},
            "agent 1's goal",
        ),
        ({"starts": [(0, 0)], "goal_sequences": [[(0, 1), (9, 0)]]}, "out of bounds"),
        ({"goal_cells": [(0, 2)]}, "not a free cell"),
        ({"goal_cells": [(-1, 0)]}, "not a free cell"),
        ({"goal_cells": [(0, 0), (0, 3)], "num_agents": 1}, "at least two"),
        ({"goal_cells": [(0, 0)], "num_agents": 2, "on_goal": "stay"}, "one for each"),
        ({"start_cells": [(0, 0), (0, 0)], "num_agents": 2}, "1 start_cells"),
        ({"start_cells": np.ones((2, 2), bool)}, "as a mask"),
        ({"start_cells": [(0, 0)], "map": "empty"}, "fixed map"),
        ({"map": ["..@."]}, "MovingAI"),
        ({"expert": "clever"}, "expert"),
    ],
)
def test_bad_tasks_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        count = None if "starts" in settings else 1
        MAPFEnv(**{"map": ["..#.."], "on_goal": "respawn", "num_agents": count, **settings})


def test_a_plan_is_recounted_checked_and_shown(gridnav, workdir):
    env = MAPFEnv(map="sample-open", num_agents=6, on_goal="respawn")
    env.reset(seed=1)
    task = env.lifelong_task(30)
    _, paths = goals_under(env, env.expert_action, 29)
    save_task("task.json", **task)
    save_paths("plan.npy", paths)
    status, out, _ = gridnav("validate plan.npy --map sample-open --task task.json --json")
    reached = env.state.goals_reached.sum()
    assert (status, json.loads(out)["throughput"], reached > 6) == (0, reached / 29, True)
    assert (
        f"{reached} goals reached"
        in gridnav("validate plan.npy --map sample-open --task task.json")[1]
    )

    assert gridnav("playback plan.npy --map sample-open --task task.json --out a.gif")[0] == 0
    animate_paths(env.state.grid, paths[-1:], "b.gif", env.state.goals)
    shown, expected = (read_gif(name)[0][-1][30:].astype(int) for name in ("a.gif", "b.gif"))
    assert (abs(shown - expected).max(axis=2) > 60).mean() < 0.02  # Only the rings differ.

    save_paths("plan.npy", paths[1:])
    assert gridnav("validate plan.npy --map sample-open --task task.json")[0] == 1
    assert gridnav("validate plan.npy --map sample-open --task task.json --scen random-1")[0] == 2


def test_task_files(tmp_path):
    (file := tmp_path / "task.json").write_bytes(
        b'\xef\xbb\xbf{"Starts": [[0, 0]],\r\n\r\n\t"goal_sequences": [[[0, 1], [0, 0]]]}\r\n'
    )
    env = gymnasium.make(LIFELONG, map=[".."], **load_task(file))
    env.reset()
    assert [env.step([action])[4]["throughput"] for action in (1, 4, 4)] == [1, 1, 2 / 3]
    for text, cause in (
        ("[1, 2", "JSON"),
        ("[]", "keys"),
        ('{"starts": 1, "goal_sequences": 2}', "starts"),
    ):
        file.write_text(text)
        with pytest.raises(ValueError, match=cause):
            load_task(file)
