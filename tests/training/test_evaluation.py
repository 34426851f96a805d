import csv
import json
import re

import numpy as np
import pytest

from gym_gridnav import evaluate, solve
from gym_gridnav.cli.settings import parse_settings
from gym_gridnav.evaluation.ledger import Key, Ledger
from gym_gridnav.evaluation.report import Report
from gym_gridnav.io import load_instance, save_map
from tests.helpers import run_python

pytestmark = pytest.mark.slow

USERS_CODE = """
import os, time
from gym_gridnav import solve

def moody(instance):
    print("thinking")
    if instance.num_agents == 2:
        raise RuntimeError("no")
    if instance.num_agents == 3:
        os._exit(7)
    if instance.num_agents == 4:
        return [instance.starts, instance.goals]
    return None if instance.num_agents == 5 else solve(instance, refine=False)

def sleepy(observation):
    time.sleep(600)
"""


def without_times(rows):
    return [{**row, "seconds": None, "cpu_seconds": None} for row in rows]


def test_the_command_writes_a_table_a_csv_and_a_plot(gridnav, workdir):
    status, out, _ = gridnav("evaluate --policy expert --env Maze KeyDoor --seeds 4 --out a/b.csv")
    rows = list(csv.DictReader((workdir / "a/b.csv").read_text().splitlines()))
    assert (status, len(rows), {row["success"] for row in rows}) == (0, 8, {"1"})
    assert "1 [0.51, 1]" in out  # Wilson's interval for 4 of 4
    assert (workdir / "a/b.png").read_bytes().startswith(b"\x89PNG")


def test_cases_that_go_wrong_are_recorded_and_the_sweep_goes_on(gridnav, workdir):
    (workdir / "mine.py").write_text(USERS_CODE)
    line = (
        "evaluate --planner mine:moody --maps sample-rooms --scen random-1 --k 2 3 4 5 6 --seeds 1"
    )
    status, out, _ = gridnav(f"{line} --out a.csv --json --workers 1")
    rows = list(csv.DictReader((workdir / "a.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["failed", "failed", "invalid", "unsolved", "ok"]
    assert [rows[0]["error"], rows[1]["error"]] == [
        "RuntimeError: no",
        "the worker crashed: exit status 7",
    ]
    assert (status, [row["failed"] for row in json.loads(out)]) == (1, [1, 1, 1, 0, 0])
    slow = evaluate("mine:sleepy", envs="Maze", seeds=1, case_timeout=1)
    assert slow.episodes[0]["error"] == "overran 1 s"
    (late,) = evaluate(planner="mine:sleepy", seeds=1, time_limit=0).episodes
    assert (late["status"], late["seconds"], late["lower_bound"] > 0) == ("timeout", 1, True)


def test_an_interrupted_sweep_resumes_and_loses_nothing(workdir):
    sweep = {
        "planner": "ours",
        "maps": ["sample-open", "rooms"],
        "agents": 12,
        "seeds": 3,
        "max_iterations": 30,
    }

    def interrupt(done, _):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(**sweep, out="a.csv", progress=interrupt, workers=1)
    kept = (workdir / "a.csv").read_text()
    (workdir / "a.csv").write_text(kept + "ours,rooms,,12,2,o")
    counts = []
    resumed = evaluate(**sweep, out="a.csv", progress=lambda *count: counts.append(count))
    assert counts == [(5, 6), (6, 6)]
    assert (workdir / "a.csv").read_text().startswith(kept)
    assert without_times(resumed.episodes) == without_times(evaluate(**sweep, workers=2).episodes)
    with pytest.raises(ValueError, match="another policy"):
        evaluate({"ours": "random"}, out="a.csv")


def test_maps_come_with_their_scenario_unless_told_otherwise(workdir, in_process):
    def costs(**options):
        report = evaluate(
            planner="ours", maps="sample-open", agents=3, seeds=3, workers=1, **options
        )
        return {row["sum_of_costs"] for row in report.episodes}

    assert costs() == {solve(load_instance("sample-open", k=3)).sum_of_costs}
    assert len(costs(settings={"scen": None})) > 1


@pytest.mark.parametrize("env_id", ["MAPF", "MazeExplorerEat"])
def test_results_are_not_reused_for_an_edited_map(workdir, in_process, env_id):
    sweep = {"envs": env_id, "maps": "yard.map", "seeds": 1, "out": "a.csv"}
    save_map("yard.map", np.zeros((6, 6)))
    assert evaluate("random", **sweep) == evaluate("random", **sweep)
    save_map("yard.map", np.eye(6))
    with pytest.raises(ValueError, match="another map"):
        evaluate("random", **sweep)


def test_repeated_options_add_up_and_names_stay_as_typed(gridnav, workdir, in_process):
    save_map("data2/1.10.map", np.zeros((4, 4)))
    save_map("data2/1.1.map", np.zeros((5, 5)))
    line = "--env MAPF --maps 1.10 --k 1 --env LifelongMAPF --maps rooms --k 2 --maps_dir data2"
    _, out, _ = gridnav(
        f"evaluate --policy random {line} --max_steps 2 --seeds 1 --workers 1 --json"
    )
    assert [(row["task"], row["agents"]) for row in json.loads(out)] == [
        (f"{env} {name}", count)
        for env in ("MAPF", "LifelongMAPF")
        for name in ("1.10", "rooms")
        for count in (1, 2)
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--map 1e3 --scen 007 --density 1e-1", {"map": "1e3", "scen": "007", "density": 0.1}),
        ("--level=1.10 --scen none", {"level": "1.10", "scen": None}),
        ("--level 7 --map [[0,1]]", {"level": "7", "map": [[0, 1]]}),
        ("--level 8", {"level": 8}),  # There is no such file, and a game may number its levels.
    ],
)
def test_words_that_name_things_are_not_numbers(workdir, line, expected):
    (workdir / "7").write_text("HKD")
    assert parse_settings(line.split()) == expected


@pytest.mark.parametrize("repeat", ["--seeds=2 --seeds 3", "--size 9"])
def test_a_sweeps_other_options_cannot_be_repeated(gridnav, repeat):
    status, _, errors = gridnav(f"evaluate --policy random --size 8 {repeat}")
    assert (status, "is given twice" in errors) == (2, True)


def test_a_planner_that_leaves_a_case_unsolved_exits_with_1(gridnav, workdir, in_process):
    (workdir / "idle.py").write_text("def plan(instance): return None")
    status, out, _ = gridnav("evaluate --planner idle:plan --seeds 1 --json")
    assert (status, json.loads(out)[0]["failed"]) == (1, 0)


def test_users_text_stays_text(tmp_path):
    figures = {"status": "ok", "success": 0, "return": -1.5, "error": '"a", b'}
    Ledger(tmp_path / "a.csv").add(Key("a", "=1+1", None, None, 0), figures, "s0123456789a")
    assert ",'=1+1," in (tmp_path / "a.csv").read_text()
    (row,) = Ledger(tmp_path / "a.csv").rows.values()
    assert (row["task"], row["return"], row["error"]) == ("=1+1", -1.5, '"a", b')


def test_intervals_of_means_are_as_wide_as_theory_says():
    ledger = Ledger(None)
    for seed, value in enumerate(np.random.default_rng(0).normal(size=400)):
        ledger.add(Key("a", "t", None, None, seed), {"status": "ok", "return": value}, "")
    figure = Report(list(ledger.rows.values())).summary[0]["return"]
    assert figure["high"] - figure["low"] == pytest.approx(2 * 1.96 / 20, rel=0.1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give a policy, a planner or a solver"),
        ("--policy clever", "module:function"),
        ("--policy absent.zip", "absent.zip"),
        ("--planner ours --env Maze", "needs MAPF"),
        ("--policy random --maps nowhere", "no map"),
        ("--policy random --env Maze --k 3", "no setting"),
        ("--policy random --size 8 --size 9", "--size is given twice"),
        ("--policy random --maps", "--maps needs a value"),
        ("--policy random --vec_normalize a.pkl", "without a saved model"),
        ("--policy random --seeds 0", "seeds must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(gridnav, line, cause):
    status, _, errors = gridnav(f"evaluate {line}")
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize("name", ["maze", "key_door", "mapf", "explorer", "minigrid"])
def test_the_training_examples_run(name, tmp_path):
    out = run_python(
        f"examples/train_{name}.py", "--steps", 300, "--episodes", 2, "--out", tmp_path
    )
    assert {file.name for file in tmp_path.iterdir()} == {
        f"{name}{end}" for end in (".zip", "-curve.png", ".gif")
    }
    assert (
        len(re.findall(r"^gridnav/\S+ +(?:16 +|1 +)?2 +0 ", out, re.MULTILINE)) == 2
    )  # none failed
