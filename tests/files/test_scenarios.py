import shutil

import gymnasium
import numpy as np
import pytest

from gym_gridnav import instance_from_scen
from gym_gridnav.io import load_instance, load_map, load_scen, save_map, save_scen
from tests.helpers import ROOT, grid_of

GRID = grid_of("...@.", ".@.@.", "...@.")
STARTS, GOALS = [[0, 1], [2, 0]], [[2, 2], [0, 2]]
CLEAN = (
    "version 1\n"
    "0\tyard.map\t5\t3\t1\t0\t2\t2\t3.00000000\n"
    "1\tyard.map\t5\t3\t0\t2\t2\t0\t4.00000000\n"
)


@pytest.fixture
def read(workdir):
    save_map("yard.map", GRID)

    def read_text(text, **rows):
        (workdir / "a.scen").write_bytes(text.encode())
        return load_instance("yard.map", "a.scen", **rows)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\t", "  ").replace("version 1", "version 1.0"),
        CLEAN.replace("\n", "\t\t\n"),
        CLEAN.upper(),
        CLEAN.replace("version 1\n", ""),
        CLEAN.replace("yard.map", "/home/my maps 2/yard.map"),
        CLEAN.replace("yard.map", "C:\\maps\\yard.map"),
        CLEAN.replace("yard.map", "yard "),
        CLEAN.replace("\t5\t3", "\t0\t0"),
        CLEAN.replace(".00000000", ",0"),
        CLEAN.replace("\t3.00000000", "").replace("\t4.00000000", ""),
        "2\n0,1,2,2,\n2,0,0,2,\n",
    ],
)
def test_scenarios_as_people_save_them(read, text):
    instance = read(text)
    assert (instance.starts.tolist(), instance.goals.tolist()) == (STARTS, GOALS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "\t0\t2\t2\t0",
            "\t1\t1\t2\t0",
            r"line 3: agent 1's start \(row 1, col 1\) is on an obstacle",
        ),
        ("\t0\t2\t2\t0", "\t0\t2\t5\t0", "line 3: agent 1's goal .* out of bounds"),
        ("\t0\t2\t2\t0", "\t-1\t2\t2\t0", "line 3: agent 1's start .* out of bounds"),
        ("\t0\t2\t2\t0", "\t1\t0\t2\t0", "line 2 and line 3: agents 0 and 1 have the same start"),
        ("\t0\t2\t2\t0", "\t0\t2\t2\t2", "line 2 and line 3: agents 0 and 1 have the same goal"),
        ("\t0\t2\t2\t0", "\t0\t2\t4\t0", "line 3: agent 1's goal .* unreachable"),
        ("\t0\t2\t2\t0", "\t0\t4\t1\t4", "line 3: .* swapping x and y would fix it"),
        ("1\tyard", "1\tpark", "line 3: the scenario is for another map, 'park.map'"),
        ("\t5\t3", "\t3\t5", "line 2: the scenario is for another map.* x and y swapped"),
        ("\t4.00000000\n", "", "line 3: 8 columns"),
        ("\t2\t0\t4.00000000\n", "", "line 3: expected bucket"),
        ("\t0\t2\t2\t0", "\t0\t2.5\t2\t0", "line 3: expected bucket"),
        (CLEAN, "version 1\n", "no agents"),
        (CLEAN, "3\n0,1,2,2\n2,0,0,2\n", "line 1: declares 3 agents, but 2 follow"),
    ],
)
def test_faults_name_the_file_line_and_cause(read, old, new, cause):
    with pytest.raises(ValueError, match=f"a.scen.*{cause}"):
        read(CLEAN.replace(old, new))


def test_choosing_rows(read):
    assert read(CLEAN, k=1, offset=1) == instance_from_scen(GRID, STARTS, GOALS, k=1, offset=1)
    assert read(CLEAN, offset=1).starts.tolist() == STARTS[1:]
    for rows in ({"k": 3}, {"k": 2, "offset": 1}, {"offset": 2}):
        with pytest.raises(ValueError, match=r"a\.scen: asked for .* only 2 rows"):
            read(CLEAN, **rows)
    with pytest.raises(ValueError, match="line 3: agent 0's"):
        read(CLEAN.replace("\t0\t2\t2\t0", "\t1\t1\t2\t0"), offset=1)


def test_saving(read, workdir):
    save_scen("b.scen", STARTS, GOALS, GRID, "yard.map")
    assert (workdir / "b.scen").read_text() == CLEAN
    save_scen("c.scen", STARTS, GOALS)
    assert load_instance("yard.map", "c.scen") == read(CLEAN)


def test_names_are_looked_up_in_order(workdir, monkeypatch):
    assert load_instance("sample-maze", k=5).grid.shape == (20, 29)
    save_map("cache/gym_gridnav/mapf-map/sample-maze.map", np.zeros((3, 3)))
    save_map("cache/gym_gridnav/mapf-map/fetched.map", np.zeros((4, 4)))
    save_map("mine/mapf-map/sample-maze.map", np.zeros((5, 5)))

    def shape(name):
        env = gymnasium.make("gridnav/MAPF-v0", map=name, observation="global")
        return env.observation_space["grid"].shape

    assert (shape("sample-maze"), shape("fetched")) == ((20, 29), (4, 4))
    monkeypatch.setenv("GRIDNAV_DATA", "mine")
    assert shape("sample-maze") == (5, 5)


def test_a_miss_suggests_close_names_and_the_download(workdir):
    with pytest.raises(FileNotFoundError, match=r"Did you mean sample-maze.*gridnav fetch"):
        load_instance("sample-mace")
    with pytest.raises(FileNotFoundError, match="Did you mean sample-maze-random-1"):
        load_instance("sample-maze", "random-2")


def test_a_scenario_beside_its_map_is_found(workdir):
    (workdir / "own").mkdir()
    shutil.copy(ROOT / "data/mapf-map/sample-open.map", "own")
    save_scen("own/sample-open-random-1.scen", [(1, 2)], [(3, 4)])
    assert load_instance("own/sample-open.map").starts.tolist() == [[1, 2]]


def test_the_environment_takes_a_scenario(workdir):
    starts, goals = load_scen("data/scens/sample-rooms-random-1.scen")
    for layout, scen in (
        ("sample-rooms", "random-1"),
        (load_map("data/mapf-map/sample-rooms.map"), "sample-rooms-random-1"),
    ):
        env = gymnasium.make("gridnav/MAPF-v0", map=layout, scen=scen, num_agents=7, offset=2)
        env.reset()
        assert np.array_equal(env.unwrapped.state.pos, starts[2:9])
        assert np.array_equal(env.unwrapped.state.goals, goals[2:9])


def test_the_environment_takes_a_short_scenario_whole(read):
    read(CLEAN)
    assert (
        gymnasium.make("gridnav/MAPF-v0", map="yard.map", scen="a.scen").unwrapped.num_agents == 2
    )
    assert (
        gymnasium.make("gridnav/MAPF-v0", map="sample-open", scen="random-1").unwrapped.num_agents
        == 8
    )
