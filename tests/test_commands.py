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
from gym_gridnav.io import load_instance, load_paths, load_scen, save_map, save_paths, save_scen
from tests.helpers import SAMPLE_IDS, read_gif, run_python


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
    status, out, _ = gridnav("validate paths.npy --map sample-open --k 10 --no_check_goals")
    assert (status, "goals were not checked" in out) == (0, True)
    for spelling in ("--check_goals", "--check-goals", "--scen random-1", "--connectivity 4"):
        status, out, _ = gridnav(f"validate paths.npy --map sample-open {spelling} --json")
        assert (status, json.loads(out)["first_error"]["type"]) == (1, "missed_goal")
    idle_plan[0, 4] = idle_plan[0, 2]
    save_paths("paths.txt", idle_plan)
    status, out, _ = gridnav("validate paths.txt --map sample-open")
    assert (status, "at time 0, agents 2 and 4 are both at" in out) == (1, True)


def test_validate_checks_goals_against_the_scenario_that_fits_best(gridnav, workdir):
    def checked(plan, options=""):
        save_paths("plan.txt", [[(0, col)] for col in plan])
        status, out, _ = gridnav(f"validate plan.txt --map hall.map --json {options}")
        return status, os.path.basename(json.loads(out)["scenario"] or "")  # noqa: PTH119

    save_map("hall.map", [[0] * 5])
    for name, goal in (("hall-random-1", 4), ("hall-even-1", 2), ("hall", 0)):
        save_scen(f"{name}.scen", [(0, 1)], [(0, goal)], map_name="hall.map")
    save_scen("hall-2-random-1.scen", [(0, 1)], [(0, 1)], map_name="hall-2.map")
    (workdir / "hall-broken.scen").write_text("nonsense")
    assert checked([1, 2, 3, 4]) == (0, "hall-random-1.scen")
    assert checked([1, 2]) == (0, "hall-even-1.scen")
    assert checked([1, 0]) == (0, "hall.scen")
    assert checked([1, 2, 3], "--on_goal vanish") == (0, "hall-even-1.scen")
    assert checked([1, 1]) == (1, "hall-random-1.scen")
    assert checked([1, 2], "--scen random-1") == (1, "hall-random-1.scen")
    assert checked([1, 2], "--scen random-1 --no_check_goals") == (0, "")
    assert checked([3, 4]) == (0, "")
    assert checked([3, 4], "--scen random-1") == (1, "hall-random-1.scen")


def test_playback_and_validate_agree_about_diagonals(gridnav):
    def has_rings(line):
        status, out, _ = gridnav(line)
        rings = any((frame == ALARM).all(axis=2).any() for frame in read_gif("a.gif")[0])
        assert (status, "cannot move" in out) == (0, rings)
        return rings

    task = "--map sample-open"
    assert not has_rings(f"solve {task} --k 2 --motion 8 --no_refine --out a.txt --gif a.gif")
    assert gridnav(f"validate a.txt {task}")[0] == 1
    assert has_rings(f"playback a.txt {task} --out a.gif")
    assert gridnav(f"validate a.txt {task} --motion 8")[0] == 0
    assert not has_rings(f"playback a.txt {task} --out a.gif --motion 8")


def test_without_k_a_short_scenario_is_used_whole(gridnav):
    for offset, count in ((0, 10), (21, 9), (29, 1)):
        task = f"--map sample-open --offset {offset} --json"
        assert json.loads(gridnav(f"sample {task}")[1])["num_agents"] == count
    assert gridnav(f"solve {task} --out a.npy")[0] == gridnav(f"rollout {task} --steps 1")[0] == 0
    assert load_paths("a.npy").shape[1] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sample --map yard.map --out yard-random-1.scen", "replace the input"),
        ("sample --map yard --maps_dir . --k 1 --out new/../yard-random-1.scen", "the input"),
        ("sample --map yard.map --out new/a.txt", ".scen or .png"),
        ("solve --map drawn.txt --k 1 --out drawn.txt", "replace the input"),
        ("solve --map yard.map --out hard-link.txt", "replace the input"),
        ("solve --map yard.map --gif map.gif", "replace the input"),
        ("solve --map yard.map --out a.txt --gif later.gif", "replace the other output"),
        *(
            (f"solve --map yard.map --out new/a.{x}", "plan's")
            for x in ("GIF", "map", "scen", "yaml")
        ),
        ("solve --map yard.map --out new/a.txt --gif a.png", ".gif or .mp4"),
        ("playback plan.txt --map yard.map --out plan.gif", "replace the input"),
        ("preview yard.map --out map.png", "replace the input"),
        ("rollout --map yard.map --out map.gif", "replace the input"),
        ("rollout --maps sample-open yard.map --results_dir .", "replace the input"),
        ("rollout --env KeyDoor --level level.txt --out level.gif", "replace the input"),
        ("play level.txt --record level.gif", "replace the input"),
        ("challenge --gif a.png", ".gif or .mp4"),
        ("demo --out a.png", ".gif or .mp4"),
    ],
)
def test_a_command_refuses_to_lose_a_file(gridnav, workdir, line, cause):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in workdir.iterdir()}

    save_map("yard.map", [[0, 0]])
    save_scen("yard-random-1.scen", [(0, 0)], [(0, 1)])
    save_paths("plan.txt", [[(0, 0)]])
    (workdir / "drawn.txt").write_text("..#\n")
    (workdir / "level.txt").write_text("HKD\n")
    (workdir / "hard-link.txt").hardlink_to("yard.map")
    links = dict.fromkeys(["map.gif", "map.png", "yard.gif"], "yard.map")
    links |= {"plan.gif": "plan.txt", "level.gif": "level.txt", "later.gif": "a.txt"}
    for link, target in links.items():
        (workdir / link).symlink_to(target)
    before = contents()
    status, out, errors = gridnav(line)
    assert (status, out, contents()) == (2, "", before)
    assert cause in errors


def test_a_plan_can_have_any_other_name_or_go_to_a_stream(gridnav):
    for name in ("plan", "plan.paths", os.devnull):
        assert gridnav(f"solve --map sample-open --k 1 --out {name}")[0] == 0


def test_commands_take_a_drawing(gridnav, workdir):
    assert gridnav("preview ..#.")[1].startswith("drawing: 1 rows, 4 columns, 3 free")
    assert gridnav("sample --map ...# --k 1 --out a.scen")[0] == 0
    (workdir / "row.txt").write_text("...#\n")
    for layout in ("...#", "row.txt"):
        assert gridnav(f"solve --map {layout} --scen a.scen --out a.txt")[0] == 0
        assert gridnav(f"validate a.txt --map {layout} --scen a.scen")[0] == 0
        assert gridnav(f"playback a.txt --map {layout}")[0] == 0
    assert gridnav("rollout --map ...# --k 1 --steps 1")[1].startswith("Wrote results/drawing.gif")


@pytest.mark.slow
def test_a_console_that_lacks_a_letter_gets_its_code(workdir):
    save_map("地.map", [[0]])
    out = run_python(
        "-m", "gym_gridnav", "preview", "地.map", cwd=workdir, PYTHONIOENCODING="cp1252"
    )
    assert out.startswith("\\u5730.map: 1 rows")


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


def test_a_minigrid_task_takes_its_own_settings(gridnav, workdir):
    line = "rollout --env MiniGrid-PutNear-6x6-N2 --policy expert --size 9 --numObjs 4"
    assert gridnav(line)[0] == 0
    status, _, errors = gridnav("rollout --env MiniGrid-Unlock --size 9")
    assert (status, "has no setting 'size'; it has observation" in errors) == (2, True)


@pytest.mark.parametrize("env_id", SAMPLE_IDS)
def test_rollout_of_any_id(gridnav, env_id):
    status, out, _ = gridnav(f"rollout --env {env_id} --out demo.gif --steps 3 --json")
    assert (status, len(read_gif("demo.gif")[0])) == (0, json.loads(out)["steps"] + 1)


def test_rollout_of_several_maps(gridnav, workdir):
    line = "rollout --maps sample-open rooms sample-maze --k 5 --steps 2 --fps 5 --results_dir here"
    assert gridnav(line.replace("rooms", "missing"))[0] == 2
    assert not (workdir / "here").exists()
    assert gridnav(line.replace(" rooms", " --maps rooms"))[0] == 0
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
        ("validate paths.npy --map sample-open --scen random-9", "no scenario"),
        ("validate paths.npy --map sample-open --scen random-9 --no_check_goals", "no scenario"),
        ("validate paths.npy --map sample-open --scen_dir nowhere", "no scenario"),
        ("validate paths.npy --map sample-open --on_goal vanish --no_check_goals", "the goals"),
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
