"""The POGEMA suites, against instances that pogema 1.4.0 drew and the results that it published."""

import csv
import functools
import json

import gymnasium
import numpy as np
import pytest

from gym_gridnav import evaluate, load_suite, validate_paths
from gym_gridnav.evaluation.published import published_beside
from gym_gridnav.io.suites import SUITES, labelled_instances
from tests.helpers import write_suite


@pytest.mark.slow
def test_the_instances_are_pogemas(official, reference):
    instances = functools.cache(lambda *suite: dict(labelled_instances(*suite)))
    for theirs in json.loads((reference / "pogema/instances.json").read_text()):
        suite = f"pogema-{'lifelong-' * theirs['lifelong']}{theirs['set']}"
        name = theirs["map"].lower() + f"/{theirs['seed']}" * (SUITES[suite].seeds > 1)
        ours = instances(suite, theirs["agents"])[name]
        if theirs["lifelong"]:
            assert ours["starts"].tolist() == theirs["starts"]
            for own, goals in zip(ours["goal_sequences"], theirs["goal_sequences"], strict=True):
                assert own[:6].tolist() == goals[: len(own)]
        else:
            assert ours["instance"].starts.tolist() == theirs["starts"]
            assert ours["instance"].goals.tolist() == theirs["goals"]


def test_the_published_results_are_the_benchmarks(reference):
    asked = [{"task": name, "agents": x} for name, suite in SUITES.items() for x in suite.agents]
    theirs = {
        (row["mode"] == "LMAPF", row["set"], row["algorithm"], int(row["agents"])): row
        for row in csv.DictReader((reference / "pogema/published.csv").read_text().splitlines())
    }
    ours = published_beside(asked)
    assert len(ours) == 3 * len(asked)
    for row in ours:
        suite = SUITES[row["task"]]
        source = theirs[suite.is_lifelong, suite.folder, row["contestant"], row["agents"]]
        names = {"success": "CSR", "share_on_goal": "ISR", "sum_of_costs": "SoC"}
        for name, column in (
            {"throughput": "avg_throughput"} if suite.is_lifelong else names
        ).items():
            assert row[name]["mean"] == float(source[column])


def test_a_suite_gives_settings_with_its_rules(workdir, monkeypatch):
    write_suite(monkeypatch, "puzzles", ["..#..", "..#.#", "###.."])
    (one_shot,), (lifelong,) = (load_suite(f"pogema-{x}puzzles", 4) for x in ("", "lifelong-"))
    for settings, limit in ((one_shot, 128), (lifelong, 256)):
        env = gymnasium.make("gridnav/MAPF-v0", **settings).unwrapped
        assert (env.max_steps, settings["collisions"], env.config.obs_radius) == (
            limit,
            "priority",
            5,
        )
    assert np.array_equal(lifelong["starts"], one_shot["instance"].starts)
    for start, goals in zip(lifelong["starts"], lifelong["goal_sequences"], strict=True):
        legs = abs(np.diff([start, *goals], axis=0)).sum(axis=1)
        assert (legs.min() > 0, legs.sum() > 256) == (True, True)
    with pytest.raises(ValueError, match="no room for 5"):
        load_suite("pogema-puzzles", 5)


def test_a_missing_or_partial_file_of_maps_is_an_error(workdir, monkeypatch):
    with pytest.raises(FileNotFoundError, match="gridnav fetch"):
        load_suite("pogema-mazes", 8)
    write_suite(monkeypatch, "puzzles", ["...."]).write_text("a: ....\nb: ....")
    with pytest.raises(ValueError, match="it has 2 entries"):
        load_suite("pogema-puzzles", 2)


def test_published_results_stand_beside_the_users(gridnav, in_process, monkeypatch):
    write_suite(monkeypatch, "puzzles", ["....", "#..."])
    line = (
        "evaluate --policy expert --suite pogema-puzzles pogema-lifelong-puzzles --k 2 --out a.csv"
    )
    status, out, _ = gridnav(line)
    assert status == 0
    for text in ("LaCAM (published)", "RHCR (published)", "0.454", "Skrynnik et al."):
        assert text in out
    assert gridnav("report a.csv")[1].startswith(out.rpartition("Wrote")[0])


def test_planners_and_policies_are_scored_alike(workdir, in_process, monkeypatch):
    write_suite(monkeypatch, "puzzles", ["....", "#.##"], seeds=4)
    report = evaluate(
        {"waits": lambda _: np.zeros(2, int)},
        planner={"fails": lambda _: None},
        suite="pogema-puzzles",
        agents=2,
    )
    for row in report.episodes:
        assert (row["success"], row["share_on_goal"], row["sum_of_costs"]) == (0, 0, 256)


@pytest.mark.parametrize("motion", ["4", "8"])
def test_the_expert_of_a_fixed_task_recovers_and_beats_one_that_sees_no_later_goals(motion):
    rules = {"motion": motion, "strict_diagonals": False, "max_steps": 120}
    drawn = gymnasium.make("gridnav/LifelongMAPF-v0", size=8, num_agents=8, **rules).unwrapped
    totals = np.zeros(2)
    for seed in range(4):
        drawn.reset(seed=seed)
        task = drawn.lifelong_task(121)
        fixed = gymnasium.make("gridnav/LifelongMAPF-v0", map=drawn.state.grid, **task, **rules)
        fixed.reset()
        for index, env in enumerate((drawn, fixed.unwrapped)):
            paths = [env.state.pos]
            for t in range(120):
                info = env.step(env.expert_action({0: 0} if t % 37 == 5 else None))[4]
                assert not (info["vertex_collisions"] | info["edge_collisions"]).any()
                paths.append(env.state.pos)
            verdict = validate_paths(
                env.state.grid, paths, connectivity=motion, strict_diagonals=False, **task
            )
            assert verdict["ok"]
            totals[index] += verdict["throughput"]
    assert totals[1] > totals[0]
