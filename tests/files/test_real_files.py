"""Files that other people wrote, read as their authors meant them."""

import json
import re

import numpy as np
import pytest

from gym_gridnav import solve, validate_paths
from gym_gridnav.io import load_costmap, load_instance, load_map, load_paths, load_scen
from gym_gridnav.io.octile import octile_lengths
from tests.helpers import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("source", ["official", "samples"])
def test_octile_distances_equal_the_length_column(source, request):
    folder = request.getfixturevalue("official") if source == "official" else ROOT / "data"
    files = sorted((folder / "scens").glob("*-[12].scen"))
    assert files
    for file in files:
        rows = [line.split("\t") for line in file.read_text().splitlines()[1:]]
        instance = load_instance(folder / "mapf-map" / rows[0][1], file)
        assert instance.num_agents == len(rows)
        lengths = octile_lengths(instance.grid, instance.starts[::5], instance.goals[::5])
        assert lengths == pytest.approx([float(row[8]) for row in rows[::5]], abs=1e-4)


def stated_facts(folder):
    notes = (folder / "SOURCES.txt").read_text()
    return re.findall(r"^(\S+)\n(?:  .*\n)*?  facts: (.*)", notes, re.MULTILINE)


@pytest.mark.filterwarnings("ignore:.*ignoring a second map")
def test_other_projects_files_match_their_notes(odd_files):
    refused = {"spaces/tinyMap.map": "a space", "rowscols/kiva.map": "found the number"}
    facts = stated_facts(odd_files)
    assert len(facts) > 20
    for name, stated in facts:
        numbers = list(map(int, re.findall(r"\d+", stated)))
        if name in refused:
            with pytest.raises(ValueError, match=refused[name]):
                load_map(odd_files / name)
        elif name.endswith(".map"):
            grid = load_map(odd_files / name)
            assert [*grid.shape, (grid == 0).sum()] == numbers, name
        else:
            starts, goals = load_scen(odd_files / name)
            found = [len(starts), *starts[0, ::-1], *goals[0, ::-1], len(np.unique(starts, axis=0))]
            assert found == numbers, name


def test_other_projects_instances(odd_files, official):
    def load(map_name, scen, k=None):
        return load_instance(odd_files / map_name, odd_files / scen, k)

    berlin = "Berlin_1_256.map"
    assert np.array_equal(
        load_map(odd_files / "crlf" / berlin), load_map(official / "mapf-map" / berlin)
    )
    warehouse = official / "mapf-map" / "warehouse-20-40-10-2-2.map"
    assert (
        load(warehouse, "dirprefix/warehouse-20-40-10-2-2-10000agents-1.head.scen").num_agents == 50
    )
    assert load("version10/AR0418SR.map", "version10/AR0418SR.map.head.scen", 20).num_agents == 20
    assert load("notype/dislike-example.map", "notype/dislike-example.scen").num_agents == 6
    lak = load("rowscols/lak503d.map", "rowscols/lak503dmap-100agents-0.agents")
    assert (lak.num_agents, lak.starts[0].tolist()) == (100, [116, 44])
    small = load("rowscols/random-5-5-2.map", "rowscols/random-5-5-2-random-1.scen")
    assert small.goals.tolist() == [[4, 1], [2, 2]]
    eight_columns = "eightcols/Instance-16-0-7.map", "eightcols/Instance-16-0-7.map.scen"
    assert load(*eight_columns, 5).num_agents == 5
    with pytest.raises(ValueError, match=r"line 7: .* out of bounds"):
        load(*eight_columns, 6)
    with pytest.raises(ValueError, match="same start"):
        load("dirprefix/arena.map", "dirprefix/arena.map.scen")
    with pytest.raises(ValueError, match="expected a header line"):
        load_map(odd_files / "course" / "exp0.txt")


def test_libmultirobotplannings_instances(real_files):
    optima = {"mapf_simple1": 8, "mapf_swap2": 12, "mapf_swap4": 28, "mapf_circle": 4, "issue28": 8}
    for name, optimum in optima.items():
        solution = solve(load_instance(real_files / "libmrp" / f"{name}.yaml"), max_iterations=500)
        assert solution.sum_of_costs == optimum, name
    with pytest.raises(ValueError, match="same start"):
        load_instance(real_files / "libmrp" / "issue30.yaml")


def test_the_visualizers_plan_with_headings(real_files):
    paths = load_paths(real_files / "visualizer" / "demo_2x2.txt")
    grid = load_map(real_files / "visualizer" / "2x2.map")
    assert paths.shape == (6, 1, 2)
    assert validate_paths(grid, paths, [(0, 0)], [(1, 1)])["ok"]


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("nav2/tb3_sandbox", [384, 384, 870, 7903]),
        ("nav2/depot", [307, 604, 5947, 179481]),
        ("yaw/testmap", [10, 10, 29, 71]),
    ],
)
def test_ros_maps(real_files, gridnav, name, facts):
    data = load_costmap(file := real_files / "ros" / f"{name}.yaml").data
    assert [*data.shape, (data == 254).sum(), (data == 0).sum()] == facts
    shown = json.loads(gridnav(f"preview {file} --json")[1])
    assert [shown[key] for key in ("rows", "cols", "occupied_cells", "free_cells")] == facts
