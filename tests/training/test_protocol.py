"""Several contestants, scenarios, outside solvers, and reports of stored sweeps."""

import csv
import json
import shlex
import sys

import pytest

from gym_gridnav import MAPFInstance, evaluate, load_report, paths_to_actions, solve
from gym_gridnav.evaluation import contestants
from gym_gridnav.io import load_instance, save_map, save_paths, save_scen
from tests.helpers import ROOT
from tests.training.test_workers import assert_all_end

pytestmark = pytest.mark.usefixtures("in_process")

SIDING = MAPFInstance([[0, 0, 0, 0], [1, 0, 1, 1]], [(0, 0), (0, 3)], [(0, 3), (0, 0)])
OURS = {"planner": "ours", "max_iterations": 20}


@pytest.fixture
def yard(workdir):
    """A map with scenarios of 3, 6 and 6 rows, and one of another kind."""
    whole = load_instance("sample-open")
    save_map("maps/yard.map", whole.grid)
    for name, rows in {"random-1": (0, 3), "random-2": (3, 9), "random-10": (9, 15)}.items():
        save_scen(f"maps/yard-{name}.scen", whole.starts[slice(*rows)], whole.goals[slice(*rows)])
    save_scen("maps/yard-even-1.scen", whole.starts, whole.goals)
    return "maps/yard.map"


def test_every_random_scenario_is_played_once_by_each_contestant(yard):
    report = evaluate(["random", "mine=expert"], **OURS, maps=yard, agents=[2, 5, 7], out="a.csv")
    cases = [(row["agents"], row["scenario"], row["seed"]) for row in report.episodes[::3]]
    numbers = [(2, 1), (2, 2), (2, 10), (5, 2), (5, 10)]
    assert cases == [(agents, f"random-{number}", 0) for agents, number in numbers]
    assert [row["contestant"] for row in report.episodes] == ["random", "mine", "ours"] * 5
    assert [row["instances"] for row in report.summary] == [3] * 3 + [2] * 3
    assert "Skipped 5 agents on yard in 1 of 3" in str(report)
    assert "Skipped 7 agents on yard in 3 of 3" in str(report)
    for row in report.episodes:
        instance = load_instance(yard, row["scenario"], row["agents"])
        assert row["lower_bound"] == solve(instance, refine=False).lower_bound
        assert row["cpu_seconds"] > 0
        assert row["contestant"] == "random" or row["collisions"] == 0
    assert load_report("a.csv").summary == report.summary


@pytest.mark.parametrize(
    ("scens", "expected"),
    [
        ("even-1 random-2", ["even-1", "random-2"]),
        ("random-?", ["random-1", "random-2"]),
        ("yard-*-1.scen random-1", ["even-1", "random-1"]),
        ("maps/*-10.scen", ["random-10"]),
    ],
)
def test_scenarios_by_name_or_pattern(yard, gridnav, workdir, scens, expected):
    assert gridnav(f"evaluate --policy expert --maps {yard} --scen {scens} --out a.csv")[0] == 0
    rows = csv.DictReader((workdir / "a.csv").read_text().splitlines())
    assert [row["scenario"] for row in rows] == expected


@pytest.mark.parametrize(
    ("sweep", "instances"),
    [
        ({"maps": "sample-open"}, 1),
        ({"settings": {"instance": SIDING}}, 1),
        ({"envs": "KeyDoor"}, 1),
        ({"envs": "Platformer"}, 1),
        ({"maps": "sample-open", "envs": "LifelongMAPF"}, 4),  # Seeds draw the later goals.
        ({"maps": "sample-open", "settings": {"scen": None}}, 4),
        ({"envs": "Freeway"}, 4),
    ],
)
def test_repeats_of_an_instance_do_not_narrow_its_intervals(workdir, sweep, instances):
    sweep = sweep | {"settings": {"max_steps": 9, **sweep.get("settings", {})}}
    (row,) = evaluate("random", seeds=4, **sweep).summary
    assert (row["instances"], row["episodes"]) == (instances, 4)
    if instances == 1:  # Wilson's interval for one trial
        assert row["success"]["high"] - row["success"]["low"] == pytest.approx(0.793, abs=0.001)


def test_collisions_count_the_agents_that_were_stopped(workdir):
    head_on = {"settings": {"instance": SIDING, "max_steps": 4}, "seeds": 1}
    right_and_left = paths_to_actions([[(0, 0), (0, 3)], [(0, 1), (0, 2)]])[0]
    (row,) = evaluate(lambda _: right_and_left, **head_on).episodes
    assert (row["collisions"], row["lower_bound"]) == (6, 6)


@pytest.mark.parametrize(
    ("planner", "limit", "expected"),
    [
        ("ours", 5, ("ok", 1, 1.0, 8, 5)),
        ("ours", 4, ("too long", 0, 0.5, 7, 4)),
        (lambda _: None, 4, ("unsolved", 0, 0.0, 8, 4)),
        (lambda _: None, None, ("unsolved", 0, None, None, None)),
    ],
)
def test_under_a_step_limit_a_plan_scores_as_its_episode(workdir, planner, limit, expected):
    settings = {"instance": SIDING, "max_steps": limit}
    (row,) = evaluate(planner=planner, max_iterations=50, seeds=1, settings=settings).episodes
    names = "status", "success", "share_on_goal", "sum_of_costs", "makespan"
    assert tuple(row[name] for name in names) == expected


def run_solver(command, **options):
    sweep = {"settings": {"instance": SIDING}, "seeds": [7], **options}
    return evaluate(solver={"theirs": command}, **sweep).episodes[0]


@pytest.mark.parametrize("name", ["a.txt", "eecbs.txt", "a.npy", "a.yaml"])
def test_a_solvers_plan_may_have_any_format(workdir, name):
    paths = solve(SIDING, max_iterations=50).paths
    if name == "a.yaml":
        lines = [
            [{"x": x, "y": y, "t": t} for t, (y, x) in enumerate(own)]
            for own in paths.swapaxes(0, 1).tolist()
        ]
        (workdir / name).write_text(
            json.dumps({"schedule": {"agent0": lines[0], "agent1": lines[1]}})
        )
    else:
        save_paths(name, paths, "eecbs" if "eecbs" in name else None)
    row = run_solver(f"cp {name} {{out}}")
    assert (row["status"], row["sum_of_costs"], row["lower_bound"]) == ("ok", 8, 6)


def test_a_solver_gets_its_task_and_its_time_counts(workdir):
    (workdir / "my solver.py").write_text(
        "import shutil, sys, time\n"
        "shutil.copy(sys.argv[1], 'task.map'); shutil.copy(sys.argv[2], 'task.scen')\n"
        "open('words', 'w').write(' '.join(sys.argv[3:-1]))\n"
        "while time.process_time() < 0.2: pass\n"
    )
    words = "{map} {scen} -N={agents} {time_limit} {seed} $HOME {out}"
    row = run_solver(f"{shlex.quote(sys.executable)} 'my solver.py' {words}", time_limit=50)
    assert load_instance("task.map", "task.scen") == SIDING
    assert (workdir / "words").read_text() == "-N=2 50 7 $HOME"
    assert (row["status"], row["cpu_seconds"] > 0.15, row["seconds"] > 0.15) == ("unsolved", 1, 1)


@pytest.mark.parametrize(
    ("script", "status", "error"),
    [
        ("printf 'solved=0\\nsolution=\\n' > $0", "unsolved", None),
        ("echo 'schedule: {}' > $0", "unsolved", None),
        ("echo 'no licence' >&2; exit 3", "failed", "ended with status 3: no licence"),
        ("echo nonsense > $0", "failed", "the solver's plan, line 1"),
        ("echo '0:(0,0),(3,0)' > $0", "invalid", "not at its goal"),
    ],
)
def test_what_a_solver_may_do_wrong(workdir, script, status, error):
    row = run_solver(f"sh -c {shlex.quote(script)} {{out}}")
    assert (row["status"], row["success"]) == (status, 0)
    assert row["error"] is None if error is None else error in row["error"]


@pytest.mark.parametrize(("ending", "status"), [("sleep 60", "timeout"), ("true", "unsolved")])
def test_a_solver_leaves_no_process(workdir, monkeypatch, ending, status):
    monkeypatch.setattr(contestants, "_GRACE_SECONDS", 0.5)
    script = f"(sleep 60 & echo $! $$ > pids); {ending}"
    assert run_solver(f"sh -c '{script}' {{out}}", time_limit=0)["status"] == status
    assert_all_end(workdir)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"solver": "./main -o {out}"}, "NAME=COMMAND"),
        ({"solver": "./main --out={out}"}, "NAME=COMMAND"),
        ({"solver": "a=./absent {out}"}, "not found"),
        ({"solver": "a=true {mapp} {out}"}, "not {mapp}"),
        ({"solver": "a=true {map}"}, "lacks {out}"),
        ({"solver": "a=true > {out}"}, "without a shell"),
        ({"solver": "a=true '{out}"}, "cannot split"),
        ({"solver": "a=true {time_limit} {out}", "time_limit": None}, "no limit"),
        ({"policy": ["expert", "expert"]}, "two contestants"),
        ({**OURS, "maps": "sample-open", "scens": "even-*"}, "no scenario of sample-open matches"),
        ({**OURS, "maps": "sample-open", "agents": 99}, "no more than 30"),
        ({**OURS, "suite": "pogema-maze"}, "must be one of"),
        ({**OURS, "suite": "pogema-mazes", "settings": {"motion": 8}}, "motion"),
    ],
)
def test_bad_input_is_refused(workdir, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(**options)


def test_a_saved_model_gets_the_view_of_its_training(workdir):
    model = ROOT / "tests/stored/0.2.0/model-shared.zip"
    sweep = {"agents": 2, "seeds": 1, "settings": {"max_steps": 5}}
    report = evaluate(["expert", model], **sweep)
    assert [row["status"] for row in report.episodes] == ["ok", "ok"]


def test_a_sweep_gains_contestants_and_scenarios(yard):
    sweep, counts = {"maps": yard, "agents": 2, "out": "a.csv"}, []
    evaluate("expert", scens="random-2", **sweep)
    evaluate(**OURS, **sweep)
    evaluate("expert", **OURS, **sweep, progress=lambda *count: counts.append(count))
    assert counts == [(5, 6), (6, 6)]
    with pytest.raises(ValueError, match="another policy, planner or budget"):
        evaluate(**OURS, **sweep, time_limit=3)


def test_a_report_of_several_files(yard, gridnav, workdir):
    for name, iterations in (("quick", 1), ("slow", 30)):
        evaluate(
            "$a$=expert", planner="ours", max_iterations=iterations, maps=yard, out=f"{name}.csv"
        )
    old = (ROOT / "tests/stored/0.2.0/sweep-map.csv").read_text().splitlines()
    (workdir / "old.csv").write_text("\n".join(f"my note, {line}" for line in old))
    status, out, _ = gridnav("report quick.csv slow.csv old.csv --json")
    found = {(row["contestant"], row["agents"]): row["instances"] for row in json.loads(out)}
    names = ["$a$", "ours (quick)", "ours (slow)"]
    expected = {(name, agents): count for name in names for agents, count in ((3, 1), (6, 2))}
    assert (status, found) == (0, expected | {("old", 2): 1})
    assert (workdir / "quick-report.png").read_bytes().startswith(b"\x89PNG")
    for name, start in (("a.pdf", b"%PDF"), ("a.svg", b"<?xml")):
        assert gridnav(f"report slow.csv --plot {name}")[0] == 0
        assert (workdir / name).read_bytes().startswith(start)
    assert b"/Type3" not in (workdir / "a.pdf").read_bytes()
    for line in ("absent.csv", "slow.csv --plot a.gif", yard):
        assert gridnav(f"report {line}")[0] == 2

    report = load_report("slow.csv")
    success, _, cost = report.plot().axes
    ratios = [row["cost_ratio"]["mean"] for row in report.summary if row["contestant"] == "ours"]
    assert cost.lines[1].get_xydata().tolist() == [[3, ratios[0]], [6, ratios[1]]]
    assert success.get_title() == "yard"
