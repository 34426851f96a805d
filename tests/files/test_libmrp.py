"""libMultiRobotPlanning's instances and schedules, and YAML in general."""

import json

import gymnasium
import numpy as np
import pytest
import yaml

from gym_gridnav import MAPFInstance
from gym_gridnav.io import load_costmap, load_instance, load_map, load_paths, save_paths
from gym_gridnav.io.lookup import find_usual_scen
from tests.files.test_plans import PLAN
from tests.helpers import grid_of

INSTANCE = """map:
  dimensions: [6, 3]
  obstacles:
    - [0, 1]
    - [3, 0]
agents:
  - name: agent0
    start: [1, 0]
    goal: [2, 1]
  - name: agent1
    start: [5, 2]
    goal: [4, 2]
"""
SCHEDULE = """statistics:
  cost: 3
schedule:
  agent0:
    - x: 1
      y: 0
      t: 0
    - {x: 2, y: 0, t: 1}
    - {x: 2, y: 1, t: 2}
  agent1:
    - {x: 5, y: 2, t: 0}
    - {x: 4, y: 2, t: 1}
"""
GRID = grid_of("...@..", "@.....", "......")


@pytest.fixture
def saved(workdir):
    def save(text, name="a.yaml"):
        (workdir / name).write_bytes(text.encode())
        return workdir / name

    return save


@pytest.mark.parametrize(
    "retype",
    [
        str,
        str.upper,
        lambda text: "\ufeff# mine\n---\n" + text.replace("\n", " \r\n\r\n") + "---\n",
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("- [", "- !!python/tuple ["),
        lambda text: json.dumps(yaml.safe_load(text)),
        lambda text: yaml.dump(yaml.safe_load(text)),
    ],
)
def test_files_as_people_save_them(saved, retype):
    assert load_instance(saved(retype(INSTANCE))) == MAPFInstance(GRID, PLAN[0], PLAN[-1])
    np.testing.assert_array_equal(load_paths(saved(retype(SCHEDULE), "a.YML")), PLAN, strict=True)


def test_aliases_and_a_map_without_obstacles(saved):
    text = "map:\n dimensions: [2, 1]\n obstacles:\nagents:\n"
    text += "- {start: &a [0, 0], goal: &b [1, 0]}\n- {start: *b, goal: *a}\n"
    ends = [(0, 0), (0, 1)]
    assert load_instance(saved(text)) == MAPFInstance([[0, 0]], ends, ends[::-1])


def test_agents_are_in_the_order_of_their_numbers_or_else_of_the_file(saved):
    routes = {f"agent{x}": [{"x": x, "y": 0, "t": 0}] for x in range(12)}
    assert load_paths(saved(yaml.dump({"schedule": routes})))[0, :, 1].tolist() == list(range(12))
    named = SCHEDULE.replace("agent0", "zoe").replace("agent1", "al")
    assert np.array_equal(load_paths(saved(named)), PLAN)


def test_a_schedule_may_skip_the_times_at_which_an_agent_waits(saved):
    text = SCHEDULE.replace("{x: 4, y: 2, t: 1}", "{x: 5, y: 2, t: 3}\n    - {x: 4, y: 2, t: 4}")
    assert load_paths(saved(text))[:, 1, 1].tolist() == [5, 5, 5, 5, 4]


def test_a_text_plan_with_the_name_of_a_schedule(workdir):
    save_paths("a.yaml", PLAN)
    assert np.array_equal(load_paths("a.yaml"), PLAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[6, 3]", "[6]", "line 2: the dimensions must be two integers"),
        ("[6, 3]", "[-6, -3]", "line 2: .* outside the limit"),
        ("[6, 3]", "[99999, 99999]", "line 2: .* outside the limit"),
        ("[3, 0]", "[0, 3]", r"line 5: the obstacle \[0, 3\] is off the map"),
        ("[3, 0]", "[-1, 0]", "line 5: the obstacle .* is off the map"),
        ("obstacles", "obstacle", "line 2: expected the key 'obstacles'"),
        ("[5, 2]", "[5.5, 2]", "line 11: the start must be two integers"),
        ("[5, 2]", "[1, 0]", "line 7 and line 10: agents 0 and 1 have the same start"),
        ("[5, 2]", "[3, 0]", "line 10: agent 1's start .* is on an obstacle"),
        ("goal: [4, 2]", "potentialGoals: [[4, 2]]", "line 10: potentialGoals"),
        ("name: agent1", "goal: [0, 0]", "line 10: 'goal' is given twice"),
        ("[5, 2]", "*start", "line 11: the alias"),
        ("[5, 2]", "[5, 2", "not YAML"),
        ("agents:", "---\nagents:", "one YAML document"),
        ("agents:", "image: a.pgm\nagents:", "is a ROS map"),
    ],
)
def test_an_instances_faults_name_the_file_line_and_cause(saved, old, new, cause):
    with pytest.raises(ValueError, match=f"a.yaml.*{cause}"):
        load_instance(saved(INSTANCE.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2, t: 0", "2, t: 1", "line 11: expected agent1 at time 0"),
        ("2, t: 1", "2, t: 5", "line 12: expected agent1 at time 1, found time 5"),
        ("2, t: 1", "2, t: 0", "line 12: expected agent1 at time 1, found time 0"),
        ("4, y: 2, t: 1", "5, y: 2, t: 999999999", "over the limit"),
        ("x: 4", "v: 4", "line 12: x, y and t must be integers"),
        ("  agent1:", "  agent2: []\n  agent1:", "line 10: the solver found no path for agent2"),
        ("schedule:", "schedule:\nrest:", "holds no plan"),
        ("schedule:", "plan:", "expected the key 'schedule'"),
    ],
)
def test_a_schedules_faults_name_the_file_line_and_cause(saved, old, new, cause):
    with pytest.raises(ValueError, match=f"a.yaml.*{cause}"):
        load_paths(saved(SCHEDULE.replace(old, new)))


@pytest.mark.parametrize("read", [load_map, load_paths, load_costmap])
def test_yaml_runs_no_code_and_cannot_blow_up(saved, workdir, read):
    doubling = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))
    for text, cause in (
        ("map: !!python/object/apply:os.mkdir [ran]", "map must be a mapping|'schedule'"),
        ("a0: &a0 x\n" + doubling, "aliases repeat over the limit"),
        ("map: &a [*a]", "has no anchor"),
        ("map: " + "[\n" * 10**6, "nested over the limit"),
    ):
        with pytest.raises(ValueError, match=cause):
            read(saved(text))
    assert not (workdir / "ran").exists()


def test_the_map_alone_gives_all_its_agents(saved, gridnav):
    agents = [{"start": [x, 0], "goal": [x, 1]} for x in range(12)]
    file = saved(yaml.dump({"map": {"dimensions": [12, 2], "obstacles": []}, "agents": agents}))
    assert (find_usual_scen(file), load_instance("a.yaml").num_agents) == (file, 12)
    for settings, columns in (({}, range(12)), ({"num_agents": 2, "offset": 3}, [3, 4])):
        env = gymnasium.make("gridnav/MAPF-v0", map="a.yaml", **settings)
        env.reset(seed=0)
        assert env.unwrapped.state.goals.tolist() == [[1, x] for x in columns]

    def result(line):
        status, out, errors = gridnav(f"{line} --map a.yaml --json")
        assert (status, errors) == (0, "")
        return json.loads(out)

    assert result("sample --out b.scen")["num_agents"] == 12
    assert load_instance("a.yaml", "b.scen") == load_instance("a.yaml")
    assert result("solve --out plan.txt")["sum_of_costs"] == 12
    assert result("validate plan.txt")["success"]
    assert result("playback plan.txt")["num_agents"] == 12
    assert result("rollout --policy expert")["sum_of_costs"] == 12

    save_paths("fewer.txt", load_paths("plan.txt")[:, :11])
    status, _, errors = gridnav("validate fewer.txt --map a.yaml")
    assert (status, "has 12 agents, but the plan 11" in errors) == (2, True)
    assert result("validate fewer.txt --k 11")["success"]
    save_paths("backwards.txt", load_paths("plan.txt")[::-1])
    assert "not at its start" in gridnav("validate backwards.txt --map a.yaml")[1]


def test_an_instance_is_found_in_maps_dir_and_makes_a_costmap(saved, workdir):
    (workdir / "own").mkdir()
    file = saved(INSTANCE, "own/a.yaml")
    assert load_instance("a.yaml", maps_dir="own").num_agents == 2
    assert np.array_equal(load_costmap(file, resolution=1).data[::-1], GRID * 254)
