import importlib.metadata
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from gym_gridnav.core.scene import ALARM
from gym_gridnav.envs.registry import ENVIRONMENTS
from gym_gridnav.io import load_instance, load_scen, save_map, save_paths, save_scen
from tests.helpers import read_gif


@pytest.fixture
def idle_plan(workdir):
    """Ten agents that wait at their starts: legal, but not at their goals."""
    paths = np.stack([load_instance("sample-open", k=10).starts] * 3)
    save_paths("paths.npy", paths)
    return paths


def test_demo(gridnav):
    status, out, _ = gridnav("demo --json")
    result = json.loads(out)
    assert (status, result["ok"], result["success"]) == (0, True, True)
    assert len(read_gif("results/demo.gif")[0]) == result["makespan"] + 1


def test_list(gridnav):
    assert [row["id"] for row in json.loads(gridnav("list --json")[1])] == list(ENVIRONMENTS)
    assert "gridnav/MAPF-v0" in gridnav("list")[1]


def test_version(gridnav):
    assert gridnav("--version")[:2] == (0, importlib.metadata.version("gym_gridnav") + "\n")


def test_preview(gridnav):
    assert "12 rows, 12 columns, 144 free" in gridnav("preview data/mapf-map/sample-open.map")[1]
    assert gridnav("preview sample-maze --out new/map.png")[0] == 0
    with Image.open("new/map.png") as picture:
        assert picture.width > picture.height


def test_sample_reads_the_scenario(gridnav):
    result = json.loads(gridnav("sample --map sample-rooms --k 3 --offset 2 --json")[1])
    assert result["starts"] == load_instance("sample-rooms").starts[2:5].tolist()


def test_sample_draws_agents_where_there_is_no_scenario_and_says_so(gridnav):
    save_map("maps/bare.map", np.zeros((5, 7)))
    status, out, errors = gridnav("sample --map bare --maps-dir maps --seed 3 --out a.scen --json")
    assert (status, "drawing 10 agents from seed 3" in errors) == (0, True)
    assert load_scen("a.scen")[0].tolist() == json.loads(out)["starts"]
    assert gridnav("sample --map maps/bare.map --seed 3 --json")[1] == out
    assert gridnav("sample --map maps/bare.map --seed 4 --json")[1] != out
    assert gridnav("sample --map maps/bare.map --scen random-1")[0] == 2


def test_validate(gridnav, idle_plan):
    status, out, _ = gridnav("validate paths.npy --map sample-open --k 10 --connectivity 4")
    assert (status, "goals were not checked" in out) == (0, True)
    for spelling in ("--check_goals", "--check-goals"):
        status, out, _ = gridnav(f"validate paths.npy --map sample-open {spelling} --json")
        assert (status, json.loads(out)["first_error"]["type"]) == (1, "missed_goal")
    idle_plan[0, 4] = idle_plan[0, 2]
    save_paths("paths.txt", idle_plan)
    status, out, _ = gridnav("validate paths.txt --map sample-open")
    assert (status, "at time 0, agents 2 and 4 are both at" in out) == (1, True)


def test_playback(gridnav, idle_plan):
    line = "playback --map sample-open --paths paths.npy --k 10 --out results/demo.gif --fps 6"
    assert gridnav(f"{line} --stride 1 --no_collision_highlight")[::2] == (0, "")
    assert sum(read_gif("results/demo.gif")[1]) == 500
    assert "Goals are not drawn" in gridnav(f"{line} --offset 1")[2]


def test_rollout(gridnav):
    line = "rollout --map sample-open --k 10 --steps 20 --motion 8 --out demo.gif --json"
    assert json.loads(gridnav(line)[1])["steps"] == 20
    assert len(read_gif("demo.gif")[0]) == 21
    result = json.loads(gridnav(f"{line} --policy expert")[1])
    assert result["is_success"]
    assert (
        result["sum_of_costs"]
        < json.loads(gridnav(f"{line} --policy expert --motion 4")[1])["sum_of_costs"]
    )


@pytest.mark.parametrize("env_id", ENVIRONMENTS)
def test_rollout_of_any_id(gridnav, env_id):
    status, out, _ = gridnav(f"rollout --env {env_id} --out demo.gif --steps 3 --json")
    assert (status, len(read_gif("demo.gif")[0])) == (0, json.loads(out)["steps"] + 1)


def test_rollout_of_several_maps(gridnav, workdir):
    line = "rollout --maps sample-open rooms sample-maze --k 5 --steps 2 --fps 5 --results_dir here"
    assert gridnav(line.replace("rooms", "missing"))[0] == 2
    assert not (workdir / "here").exists()
    assert gridnav(line)[0] == 0
    assert {file.stem for file in (workdir / "here").iterdir()} == {
        "sample-open",
        "rooms",
        "sample-maze",
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("preview nowhere", "gridnav fetch"),
        ("preview", "give the map once"),
        ("validate a.npy --paths b.npy --map sample-open", "give the paths once"),
        ("preview data", "no map 'data'"),
        ("preview paths.npy", "not UTF-8"),
        ("preview sample-open --out a.bmp", ".png"),
        ("sample --map sample-open --k 31", "only 30 rows"),
        ("sample --map sample-open --k 0", "k must be at least 1"),
        ("sample --map rooms --seed -1", "seed"),
        ("sample --map sample-open --scen data/scens/sample-maze-random-1.scen", "another map"),
        ("validate [/absent].npy --map sample-open", "[/absent].npy"),
        ("validate paths.npy --map sample-open --k 9", "has 10 agents"),
        ("validate paths.npy --map sample-open --connectivity 5", "connectivity"),
        ("playback --map sample-open --paths paths.npy --stride 0", "stride"),
        ("playback --map sample-open --paths paths.npy --out paths.npy/a.gif", "paths.npy"),
        ("rollout --env Nothing", "gridnav list"),
        ("rollout --colour red", "no setting 'colour'"),
        ("rollout --policy clever", "policy"),
        ("rollout --size 3 4 5", "size"),
        ("rollout stray", "unexpected argument"),
    ],
)
def test_bad_input_is_one_message_and_status_2(gridnav, idle_plan, line, cause):
    status, out, errors = gridnav(line)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert cause in errors


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_killed_command_leaves_the_earlier_file_and_nothing_else(workdir, stop, name):
    out = workdir / "out" / name
    out.parent.mkdir()
    out.write_text("earlier")
    code = f"""
import itertools, os, signal
from gym_gridnav.cli import main
from gym_gridnav.io.video import VideoWriter

def add(self, frame, usual=VideoWriter.add, count=itertools.count()):
    usual(self, frame)
    if next(count) == 30:
        os.kill(os.getpid(), {stop})

VideoWriter.add = add
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
main("rollout --steps 20000 --k 50 --out {out}".split())
"""
    done = subprocess.run([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(workdir)})
    assert done.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert [file.read_text() for file in out.parent.iterdir()] == ["earlier"]


def test_a_plan_for_another_scenario_or_with_swapped_axes_gets_a_hint(gridnav):
    depot = load_instance("sample-depot", k=20)
    save_map("yard.map", depot.grid)
    save_scen("yard-random-1.scen", depot.starts, depot.goals)
    save_scen("yard-even-7.scen", depot.goals, depot.starts)
    save_paths("plan.npy", [depot.goals])
    status, out, _ = gridnav("validate plan.npy --map yard.map --check_goals")
    assert status == 1
    assert "checked against yard-random-1.scen" in out
    assert out.endswith("try --scen yard-even-7\n")
    assert gridnav("playback plan.npy --map yard.map --out found.gif")[::2] == (0, "")
    gridnav("playback --paths plan.npy --map yard.map --scen even-7 --out named.gif")
    assert np.array_equal(read_gif("found.gif")[0], read_gif("named.gif")[0])

    save_paths("plan.npy", [depot.goals[:, ::-1]])
    assert "x and y swapped" in gridnav("validate --paths plan.npy --map yard.map")[1]


def test_a_plans_map_may_have_the_name_of_a_generator(gridnav):
    save_map("maps/warehouse.map", [[0, 0]])
    save_paths("plan.npy", [[(0, 0)], [(0, 1)]])
    for command in ("validate", "playback"):
        assert gridnav(f"{command} plan.npy --map warehouse --maps_dir maps")[0] == 0


def test_another_solvers_collision_is_named_and_drawn(gridnav, workdir):
    plan = "Agent 0: (0,0)->(0,1)->(0,2)->\nAgent 1: (0,2)->(0,1)->(1,1)->\n"
    (workdir / "paths.txt").write_text(plan)
    status, out, _ = gridnav("validate paths.txt --map sample-open")
    assert (status, "at time 1, agents 0 and 1 are both at (0, 1)" in out) == (1, True)
    assert gridnav("playback --paths paths.txt --map sample-open --out a.gif")[0] == 0
    ringed = [(frame == ALARM).all(axis=2).any() for frame in read_gif("a.gif")[0]]
    assert ringed == [False, True, False]


def test_rollout_looks_in_maps_dir_for_any_environment(gridnav):
    save_map("elsewhere/yard.map", np.zeros((5, 7)))
    line = "rollout --env MazeExplorerEat --map yard --steps 1"
    assert gridnav(line)[0] == 2
    assert gridnav(f"{line} --maps_dir elsewhere")[1].startswith("Wrote results/yard.gif")


@pytest.mark.slow
def test_rollout_of_the_official_maps(gridnav, official, monkeypatch, workdir):
    monkeypatch.setenv("GRIDNAV_DATA", str(official))
    names = "warehouse-20-40-10-2-2 room-64-64-8 random-64-64-10 maze-128-128-2 ht_mansion_n"
    assert gridnav(f"rollout --maps {names} --k 50 --fps 5 --results_dir results")[::2] == (0, "")
    assert {file.stem for file in (workdir / "results").iterdir()} == set(names.split())
