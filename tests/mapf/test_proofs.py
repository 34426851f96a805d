"""A wrong proof is the planner's worst fault, so each prover is checked alone as well."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gym_gridnav import MAPFInstance, solve, validate_paths
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.envs import MAPFEnv
from gym_gridnav.io import load_instance, load_paths, save_map, save_paths, save_scen
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.incumbent import Aim
from gym_gridnav.planners.mapf.proofs import joint_search
from gym_gridnav.planners.mapf.proofs.cores import search_cores
from tests.helpers import grid_of
from tests.mapf import naive
from tests.mapf.test_planner import checked

TINY = MAPFInstance(
    grid_of("......", "@.@@@@", "@.@@@@"), [(0, 0), (0, 3), (1, 1)], [(0, 1), (0, 0), (0, 4)]
)


@st.composite
def crowded(draw):
    """A task that has a plan, with its motion and its least makespan."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    directions, strict = draw(st.sampled_from([(4, True), (4, True), (8, True), (8, False)]))
    grid = rng.random(draw(st.sampled_from([(2, 3), (2, 5), (3, 3), (3, 4)]))) < 0.25
    free, count = np.argwhere(~grid), draw(st.integers(2, 3))
    assume(len(free) > count)
    task = grid.astype(np.uint8), rng.permutation(free)[:count], rng.permutation(free)[:count]
    makespan = naive.least_makespan(*task, directions + 1, strict)
    assume(makespan)
    return task, directions, strict, makespan


def run_alone(prover, task, directions, strict, aim):
    """Its highest bound, and the verdict on its plan."""
    grid, starts, goals = task
    terrain = Terrain.of(grid, directions, not strict)
    board, cells = Board.of(terrain, len(starts)), terrain.cells_at(starts)
    board.aim(terrain.cells_at(goals), Budget())
    findings = list(prover(board, cells, board.distances(cells), aim))
    bound, plan = max(x.bound for x in findings), findings[-1].plan
    if plan is None:
        return bound, None
    paths = terrain.positions_of(plan)
    verdict = validate_paths(grid, paths, starts, goals, directions, strict_diagonals=strict)
    assert verdict["first_error"] is None
    return bound, verdict


@settings(max_examples=120)
@given(case=crowded())
def test_each_prover_reaches_the_optimum_of_brute_force(case):
    task, directions, strict, makespan = case
    cost = naive.least_cost(*task, directions + 1, strict)
    for prover in (search_cores, joint_search.search_jointly):
        bound, verdict = run_alone(prover, task, directions, strict, Aim())
        assert bound == verdict["sum_of_costs"] == cost
        bound, verdict = run_alone(prover, task, directions, strict, Aim(is_makespan=True))
        assert bound == verdict["makespan"] == makespan


@settings(max_examples=60)
@given(case=crowded())
def test_solve_proves_each_objective_and_keeps_a_deadline(case):
    task, directions, strict, makespan = case
    instance = MAPFInstance(*task, strict_diagonals=strict)

    def solved(**aim):
        solution = solve(instance, None, motion=directions, strict_diagonals=strict, **aim)
        return checked(instance, solution, directions, strict)

    cost = naive.least_cost(*task, directions + 1, strict)
    best, rough = solved(), solved(suboptimality=1.5)
    assert best.sum_of_costs == best.proved_bound == cost
    assert rough.proved_bound <= cost <= rough.sum_of_costs <= 1.5 * rough.proved_bound
    quickest = solved(objective="makespan")
    assert quickest.makespan == quickest.proved_bound == makespan
    hurried = solved(max_makespan=makespan)
    assert hurried.makespan == makespan
    least = naive.least_cost(*task, directions + 1, strict, makespan)
    assert hurried.sum_of_costs == hurried.proved_bound == least
    for objective in ("sum_of_costs", "makespan"):
        rules = {"motion": directions, "strict_diagonals": strict, "objective": objective}
        failed = solve(instance, None, max_makespan=makespan - 1, **rules)
        assert (failed.status, failed.paths, failed.proved_bound) == ("unsolvable", None, None)


def test_a_deadline_can_cost_more_than_the_optimum():
    # Two agents cross the long way of a third. Either it waits once, or each of them does.
    grid = grid_of("@@@@.@@", "@@@@.@@", "@@.@.@@", "@@.@.@@", ".......", "@@.@.@@")
    instance = MAPFInstance(grid, [(4, 0), (2, 2), (0, 4)], [(4, 6), (5, 2), (5, 4)])
    free, hurried = solve(instance, None), solve(instance, None, max_makespan=6)
    assert (free.proved_bound, free.sum_of_costs, free.makespan) == (15, 15, 7)
    assert (hurried.proved_bound, hurried.sum_of_costs, hurried.makespan) == (16, 16, 6)


def test_a_joint_search_that_runs_out_of_room_claims_no_more_than_it_saw(monkeypatch):
    for room in (4, 16, 64):
        monkeypatch.setattr(joint_search, "_MOST_STATES", room)
        task = TINY.grid, TINY.starts, TINY.goals
        bound, verdict = run_alone(joint_search.search_jointly, task, 4, True, Aim())
        assert verdict is None and bound <= 19


@pytest.mark.slow
def test_the_optima_of_other_solvers_are_proved(official, reference):
    known = {}
    for file, column in (("proofs.csv", "cost"), ("optimal.csv", "optimal_soc")):
        for row in csv.DictReader((reference / "mapf" / file).read_text().splitlines()):
            if int(row["agents"]) <= 80:
                known[row["map"], int(row["agents"])] = int(row[column])
    assert len(known) > 50
    for (name, agents), optimum in known.items():
        instance = load_instance(official / "mapf-map" / f"{name}.map", "random-1", agents)
        solution = checked(instance, solve(instance, None, suboptimality=1))
        assert solution.sum_of_costs == solution.proved_bound == optimum


def test_a_limit_gives_the_best_plan_and_bound_so_far(workdir):
    instance = load_instance("sample-maze", k=40)
    found = checked(instance, solve(instance, None, max_iterations=3000, suboptimality=1))
    assert found.lower_bound < found.proved_bound < found.sum_of_costs
    seconds, costs = zip(*found.history, strict=True)
    assert list(seconds) == sorted(seconds) and (np.diff(costs) < 0).all()
    assert (costs[0], costs[-1]) == (solve(instance, refine=False).sum_of_costs, found.sum_of_costs)
    slow = np.concatenate([found.paths[:1], found.paths])
    late = solve(instance, 0, initial=slow, max_makespan=found.makespan)
    assert (late.status, late.paths, late.history) == ("timeout", None, ())


def test_a_given_plan_is_improved_and_never_lost():
    best = solve(TINY).paths
    slow = np.concatenate([best[:1]] * 5 + [best] + [best[-1:]] * 3)
    for limit in ({"time_limit": 0}, {"refine": False}):
        assert np.array_equal(solve(TINY, initial=slow, **limit).paths, slow[:-3])
    better = checked(TINY, solve(TINY, initial=slow))
    assert (better.history[0][1], better.sum_of_costs) == (19 + 3 * 5, 19)
    with pytest.raises(ValueError, match="initial plan is not valid: at time 0, agent"):
        solve(TINY, initial=best[::-1])


def test_bad_aims_are_named():
    for name, value in (("objective", "time"), ("suboptimality", 0.9), ("max_makespan", -1)):
        with pytest.raises(ValueError, match=name):
            solve(TINY, **{name: value})
    with pytest.raises(ValueError, match="suboptimality"):
        solve(TINY, refine=False, suboptimality=1)
    assert solve(TINY, suboptimality=math.inf).status == "solved"


def test_the_command_proves_improves_and_writes_its_history(gridnav, workdir):
    save_map("tiny.map", TINY.grid)
    save_scen("tiny-random-1.scen", TINY.starts, TINY.goals)
    first = solve(TINY, refine=False)
    save_paths("first.txt", first.paths)
    said = gridnav("solve --map tiny.map --initial first.txt --out best.npy --history h.csv")[1]
    assert "sum of costs 19" in said and "proved optimal" in said
    rows = list(csv.DictReader(Path("h.csv").read_text().splitlines()))
    assert [int(rows[x]["sum_of_costs"]) for x in (0, -1)] == [first.sum_of_costs, 19]
    assert validate_paths(TINY.grid, load_paths("best.npy"))["sum_of_costs"] == 19
    result = json.loads(gridnav("solve --map tiny.map --objective makespan --json")[1])
    least = naive.least_makespan(TINY.grid, TINY.starts, TINY.goals, 5, True)
    assert result["makespan"] == result["proved_bound"] == least
    assert gridnav(f"solve --map tiny.map --max_makespan {least - 1}")[:2] == (
        1,
        f"Unsolvable: no plan of at most {least - 1} steps exists.\n",
    )


def test_the_expert_fits_its_plan_into_the_episode():
    least = naive.least_makespan(TINY.grid, TINY.starts, TINY.goals, 5, True)
    env = MAPFEnv(TINY, max_steps=least)
    for seed in range(5):
        env.reset(seed=seed)
        assert [env.step(env.expert_action())[2] for _ in range(least)][-1]
