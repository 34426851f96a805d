import csv
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_gridnav import validate_paths
from gym_gridnav.io import load_instance, load_paths
from tests.helpers import grid_of
from tests.mapf import naive

COUNTS = {
    "out_of_bounds": "num_out_of_bounds",
    "on_obstacle": "num_on_obstacle",
    "illegal_move": "num_illegal_moves",
    "vertex_collision": "num_vertex_collisions",
    "edge_collision": "num_edge_collisions",
}
OPEN = np.zeros((3, 4))


def plan(*routes):
    return np.array(routes).swapaxes(0, 1)


def first(verdict):
    error = verdict["first_error"]
    assert verdict["ok"] == (error is None)
    return error and (error["type"], error["time"], error["agents"], error["cells"])


@settings(max_examples=500)
@given(task=naive.tasks(), diagonal=st.booleans(), strict=st.booleans(), seed=st.integers(0, 9999))
def test_counts_agree_with_the_naive_validator(task, diagonal, strict, seed):
    grid, starts, _ = task
    rng = np.random.default_rng(seed)
    steps = rng.choice([-2, -1, 0, 1], (5, *starts.shape), p=[0.02, 0.3, 0.36, 0.32])
    paths = np.concatenate([starts[None], starts + steps.cumsum(axis=0)])
    if seed % 3:
        paths = paths.clip(0, np.subtract(grid.shape, 1))
    history = naive.fault_counts(grid, paths, diagonal, strict)
    verdict = validate_paths(
        grid, paths, connectivity=8 if diagonal else 4, strict_diagonals=strict
    )
    assert +Counter({kind: verdict[key] for kind, key in COUNTS.items()}) == sum(history, Counter())
    if not any(history):
        assert verdict["ok"]
        return
    kind, time, agents, _ = first(verdict)
    assert not any(history[:time])
    assert naive.fault_counts(grid, paths[:, agents], diagonal, strict)[time][kind] == 1


def test_two_agents_waiting_in_one_cell_are_not_a_swap():
    verdict = validate_paths(OPEN, plan(*[[(1, 1)] * 2] * 3))
    assert (verdict["num_vertex_collisions"], verdict["num_edge_collisions"]) == (6, 0)
    assert first(verdict) == ("vertex_collision", 0, [0, 1], [(1, 1)])


def test_cost_is_the_last_arrival():
    paths = plan([(0, 0), (0, 1), (0, 2), (0, 1), (0, 1)], [(2, 0)] * 5, [(1, 0)] + [(1, 1)] * 4)
    for goals, success in ((None, None), (paths[-1], True)):
        verdict = validate_paths(OPEN, paths, goals=goals)
        assert (verdict["sum_of_costs"], verdict["makespan"], verdict["success"]) == (4, 3, success)


def test_starts_and_goals_are_enforced():
    paths = plan([(0, 1), (0, 2)])
    wrong_start = validate_paths(OPEN, paths, starts=[(1, 0)])
    assert first(wrong_start) == ("wrong_start", 0, [0], [(0, 1), (1, 0)])
    assert "swapping x and y" in wrong_start["first_error"]["message"]
    missed = validate_paths(OPEN, paths, goals=[(0, 1)])
    assert first(missed) == ("missed_goal", 1, [0], [(0, 2), (0, 1)])
    assert missed["success"] is False


def test_a_vanished_agent_is_gone_one_step_after_it_arrives():
    goals = [(0, 1), (0, 0)]
    later = plan([(0, 0), (0, 1), (0, 1), (0, 1)], [(0, 3), (0, 2), (0, 1), (0, 0)])
    assert not validate_paths(OPEN, later, goals=goals)["ok"]
    verdict = validate_paths(OPEN, later, goals=goals, on_goal="vanish")
    assert (verdict["ok"], verdict["sum_of_costs"]) == (True, 4)
    together = plan([(0, 0), (0, 1), (0, 1)], [(0, 2), (0, 1), (0, 0)])
    assert not validate_paths(OPEN, together, goals=goals, on_goal="vanish")["ok"]


def test_strict_diagonals():
    cut = grid_of(".@", ".."), plan([(0, 0), (1, 1)])
    cross = OPEN, plan([(0, 0), (1, 1)], [(0, 1), (1, 0)])
    for (grid, paths), kind in ((cut, "illegal_move"), (cross, "edge_collision")):
        assert first(validate_paths(grid, paths, connectivity="8"))[:2] == (kind, 1)
        assert validate_paths(grid, paths, connectivity="8", strict_diagonals=False)["ok"]


@pytest.mark.parametrize("far", [2**32, -(2**63), 2**63 - 1])
def test_huge_coordinates_do_not_wrap_onto_the_map(far):
    verdict = validate_paths(OPEN, plan([(0, 0), (far, 0)]))
    assert (verdict["num_out_of_bounds"], verdict["num_illegal_moves"]) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"paths": np.zeros((3, 2))}, "shape"),
        ({"paths": np.zeros((0, 1, 2))}, "non-empty"),
        ({"paths": [[(0, 0.5)]]}, "whole numbers"),
        ({"paths": [[(0, np.nan)]]}, "whole numbers"),
        ({"paths": [[(0, 0)], []]}, "differ in length"),
        ({"goals": [(0, 0), (0, 1)]}, "2 goals"),
        ({"connectivity": 6}, "connectivity"),
        ({"on_goal": "vanish"}, "needs the goals"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        validate_paths(**{"grid": OPEN, "paths": [[(0, 0)]], **arguments})


@pytest.fixture
def solutions(official, reference):
    """Plans of lacam3, EECBS and MAPF-LNS2, with the costs that those solvers reported."""
    folder = reference / "mapf" / "solutions"
    rows = list(csv.DictReader((folder / "index.csv").read_text().splitlines()))
    assert rows
    return [
        (
            load_instance(official / "mapf-map" / row["map"], row["scen"], int(row["agents"])),
            load_paths(folder / row["file"]),
            (int(row["sum_of_costs"]), int(row["makespan"])),
        )
        for row in rows
    ]


def test_other_solvers_plans_are_valid_at_their_recorded_cost(solutions):
    for instance, paths, costs in solutions:
        verdict = validate_paths(instance.grid, paths, instance.starts, instance.goals)
        assert verdict["ok"]
        assert (verdict["sum_of_costs"], verdict["makespan"]) == costs


def planted_faults(grid, paths):
    """Plans that differ from a valid one by a single fault at their last step."""
    for t in range(1, len(paths)):
        before, taken = paths[t - 1], set(map(tuple, paths[t - 1].tolist()))
        still = np.concatenate([paths[:t], before[None]])

        def moved(*changes, still=still):
            result = still.copy()
            for agent, cell in changes:
                result[-1, agent] = cell
            return result

        for a, cell in enumerate(before):
            beside = tuple((cell + np.array([0, 1])).tolist())
            beyond = (beside[0], beside[1] + 1)
            if not naive.inside(grid, beside):
                yield "out_of_bounds", t, [a], moved((a, beside))
            elif grid[beside]:
                yield "on_obstacle", t, [a], moved((a, beside))
            elif beside in taken:
                b = before.tolist().index(list(beside))
                yield "vertex_collision", t, sorted([a, b]), moved((a, beside))
                yield "edge_collision", t, sorted([a, b]), moved((a, beside), (b, cell))
            elif naive.free(grid, beyond) and beyond not in taken and t % 10 == 0:
                yield "illegal_move", t, [a], moved((a, beyond))


def test_faults_planted_in_those_plans_are_found(solutions):
    found = Counter()
    for instance, paths, _ in solutions:
        for kind, t, agents, faulty in planted_faults(instance.grid, paths[:21]):
            verdict = validate_paths(instance.grid, faulty)
            assert first(verdict)[:3] == (kind, t, agents)
            assert sum(verdict[key] for key in COUNTS.values()) == verdict[COUNTS[kind]] == 1
            found[kind] += 1
        task = instance.starts, instance.goals
        assert first(validate_paths(instance.grid, paths[1:], *task))[:2] == ("wrong_start", 0)
        assert first(validate_paths(instance.grid, paths[:-1], *task))[0] == "missed_goal"
    assert found.keys() == COUNTS.keys()


def test_every_fault_is_listed_in_order_of_time():
    paths = np.array([[(0, 0), (0, 1), (1, 3)], [(0, 1), (0, 0), (1, 1)], [(0, 1), (0, 1), (0, 1)]])
    task = {"starts": [(0, 0), (0, 1), (0, 3)], "goals": [(0, 1), (0, 2), (0, 1)]}
    verdict = validate_paths([[0] * 4, [0, 1, 0, 0]], paths, **task, all_faults=True)
    assert [(x["time"], x["type"], x["agents"]) for x in verdict["faults"]] == [
        (0, "wrong_start", [2]),
        (1, "on_obstacle", [2]),
        (1, "illegal_move", [2]),
        (1, "edge_collision", [0, 1]),
        (2, "vertex_collision", [0, 1]),
        (2, "vertex_collision", [0, 2]),
        (2, "missed_goal", [1]),
    ]
    assert verdict["first_error"] == verdict["faults"][0]
    stuck = validate_paths([[1]], np.zeros((500, 1, 2), int), all_faults=True)
    assert [fault["time"] for fault in stuck["faults"]] == list(range(500))
