import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_gridnav import MAPFInstance, paths_to_actions, solve, validate_paths
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.envs import MAPFEnv
from gym_gridnav.io import load_instance, load_paths, load_scen, save_map, save_scen
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.incumbent import Aim, Incumbent, costs_of
from gym_gridnav.planners.mapf.restarts import Spreading
from tests.helpers import grid_of, read_gif, run_python
from tests.mapf import naive

DEADLOCK = MAPFInstance(grid_of("...."), [(0, 0), (0, 3)], [(0, 3), (0, 0)])


def checked(instance, solution, motion="4", strict=True):
    task = instance.starts, instance.goals
    verdict = validate_paths(instance.grid, solution.paths, *task, motion, strict_diagonals=strict)
    assert (solution.status, verdict["first_error"]) == ("solved", None)
    assert (solution.sum_of_costs, solution.makespan) == (
        verdict["sum_of_costs"],
        verdict["makespan"],
    )
    assert solution.lower_bound <= solution.sum_of_costs
    return solution


@settings(max_examples=250)
@given(
    task=naive.tasks(largest=3, most_agents=4), motion=st.sampled_from("448"), strict=st.booleans()
)
def test_solvability_agrees_with_brute_force(task, motion, strict):
    if motion == "8":
        task = task[0], task[1][:3], task[2][:3]
    instance = MAPFInstance(*task)
    solution = solve(instance, None, motion=motion, strict_diagonals=strict, refine=False)
    if naive.least_makespan(*task, int(motion) + 1, strict) is not None:
        checked(instance, solution, motion, strict)
    else:
        assert (solution.status, solution.paths, solution.sum_of_costs) == (
            "unsolvable",
            None,
            None,
        )


@settings(max_examples=200)
@given(
    task=naive.tasks(largest=12, most_agents=40), motion=st.sampled_from("48"), strict=st.booleans()
)
def test_refined_plans_are_valid_cheaper_and_replay_in_the_environment(task, motion, strict):
    instance, rules = MAPFInstance(*task), {"motion": motion, "strict_diagonals": strict}
    first = solve(instance, None, refine=False, max_iterations=100, **rules)
    if first.status != "solved":
        return
    costs = []
    best = solve(
        instance, None, max_iterations=200, progress=lambda cost, _: costs.append(cost), **rules
    )
    checked(instance, best, motion, strict)
    assert costs == sorted(costs, reverse=True)
    assert (costs[0], costs[-1]) == (first.sum_of_costs, best.sum_of_costs)
    grid, starts, goals = task
    assert best.lower_bound == sum(
        naive.distances(grid, tuple(goal), int(motion) + 1, strict)[tuple(start)]
        for start, goal in zip(starts, goals, strict=True)
    )

    env = MAPFEnv(instance, max_steps=10**6, **rules)
    _, info = env.reset()
    for actions, cells in zip(paths_to_actions(best.paths), best.paths[1:], strict=True):
        info = env.step(actions)[4]
        assert np.array_equal(env.state.pos, cells)
    assert (info["is_success"], info["sum_of_costs"]) == (True, best.sum_of_costs)


def test_giving_up_is_not_a_proof():
    assert solve(DEADLOCK).status == "unsolvable"
    for limit in ({"time_limit": 0}, {"max_iterations": 0}, {"should_stop": lambda: True}):
        assert solve(DEADLOCK, **limit).status == "timeout"


def test_a_goal_that_needs_a_cut_corner():
    instance = MAPFInstance(grid_of(".@", "@."), [(0, 0)], [(1, 1)], strict_diagonals=False)
    assert solve(instance, motion="8").status == "unsolvable"
    assert solve(instance, motion="8", strict_diagonals=False).sum_of_costs == 1


def test_refinement_stops_at_the_lower_bound(workdir):
    solution = solve(load_instance("sample-open", k=8), time_limit=None)
    assert solution.sum_of_costs == solution.lower_bound


def test_distances_beyond_65535():
    snake = np.zeros((401, 401))
    snake[1::4, :-1] = snake[3::4, 1:] = 1
    instance = MAPFInstance(snake, [(0, 1), (0, 0)], [(400, 400), (400, 399)])
    solution = checked(instance, solve(instance, None))
    assert solution.sum_of_costs == solution.lower_bound == 2 * (201 * 401 + 200 - 2)


@pytest.mark.slow
def test_a_seed_and_a_budget_give_the_same_plan_in_any_process(workdir):
    code = """
from gym_gridnav import solve
from gym_gridnav.io import load_instance
print(solve(load_instance("sample-maze"), None, seed=3, max_iterations=300).paths.tolist())
"""
    plans = [
        solve(load_instance("sample-maze"), None, seed=s, max_iterations=300).paths for s in (3, 4)
    ]
    assert {run_python("-c", code, PYTHONHASHSEED=x) for x in (1, 2)} == {f"{plans[0].tolist()}\n"}
    assert plans[0].tolist() != plans[1].tolist()


def test_bad_arguments_are_named():
    for name, value in (("time_limit", -1), ("motion", 5), ("max_iterations", 0.5), ("seed", -1)):
        with pytest.raises(ValueError, match=name):
            solve(DEADLOCK, **{name: value})
    with pytest.raises(ValueError, match="agent 0 jumps between times 0 and 1"):
        paths_to_actions([[(0, 0)], [(0, 2)]])


@pytest.mark.slow
def test_every_official_map_is_solved(official):
    files = sorted((official / "mapf-map").glob("*.map"))
    assert len(files) == 33
    for file in files:
        rows = len(load_scen(official / "scens" / f"{file.stem}-random-1.scen")[0])
        instance = load_instance(file, k=min(400, rows // 2))
        checked(instance, solve(instance, None, refine=False, max_iterations=4000))


@pytest.mark.parametrize(("start", "costs"), [((1, 10), [44, 1]), ((0, 60), [40, 52])])
def test_spreading_goes_round_a_goal_only_if_its_agent_is_there_first(start, costs):
    grid = np.ones((5, 61), np.uint8)
    grid[0] = grid[1, 10] = grid[[2, 4], :41] = grid[3, [0, 40]] = 0
    terrain = Terrain.of(grid, 4, False)
    starts, goals = terrain.cells_at(np.array([[(2, 0), start], [(2, 40), (2, 10)]]))
    (board := Board.of(terrain, 2)).aim(goals, Budget())
    distances = board.distances(starts)
    (best := Incumbent(Aim(), distances)).note(2 * distances)
    plan = Spreading(board, starts, distances, new_rng(0)).attempt(best, Budget())
    assert costs_of(plan).tolist() == costs


def test_narrow_aisles_cost_less_than_with_lacam3(official):
    instance = load_instance("warehouse-20-40-10-2-1", "random-2", 1000)
    solution = checked(instance, solve(instance, None, max_iterations=15_000))
    assert solution.sum_of_costs < 1.104 * solution.lower_bound  # lacam3's, after five seconds


def test_the_command(gridnav):
    line = "solve --map sample-rooms --k 30 --max_iterations 50 --out a/paths.npy --gif demo.gif"
    result = json.loads(gridnav(f"{line} --json")[1])
    verdict = json.loads(gridnav("validate a/paths.npy --map sample-rooms --check_goals --json")[1])
    assert (verdict["ok"], verdict["sum_of_costs"]) == (True, result["sum_of_costs"])
    assert len(read_gif("demo.gif")[0]) == result["makespan"] + 1
    assert gridnav("solve --map sample-rooms --time_limit 9999 --gif a.avi")[0] == 2


def test_the_command_writes_nothing_for_an_unsolved_task(gridnav, workdir):
    save_map("line.map", DEADLOCK.grid)
    save_scen("line-random-1.scen", DEADLOCK.starts, DEADLOCK.goals)
    assert gridnav("solve --map line.map --k 2 --out a.npy")[:2] == (
        1,
        "Unsolvable: no plan exists.\n",
    )
    assert not (workdir / "a.npy").exists()


@pytest.mark.slow
def test_ctrl_c_writes_the_best_plan_so_far(workdir):
    code = """
import sys
from gym_gridnav.cli import main
from gym_gridnav.planners.mapf import lns
improve = lns._improve
def announce(*arguments):
    if len(arguments[3].distances) > 2:
        print("refining", flush=True)
    return improve(*arguments)
lns._improve = announce
main("solve --map sample-maze --k 60 --time_limit 9999 --out a.npy".split())
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "refining\n"
        process.send_signal(signal.SIGINT)
        assert "Solved" in process.stdout.read()
    instance = load_instance("sample-maze")
    assert process.returncode == 0
    assert validate_paths(instance.grid, load_paths("a.npy"), instance.starts, instance.goals)["ok"]


def test_the_expert_finishes_where_pibt_alone_loops_and_recovers_from_deviations():
    # Four agents must reverse their order in a tunnel with one side branch.
    tunnel = grid_of(".@@@", "....", ".@@@", ".@@@", ".@@@", ".@@@")
    starts = [(row, 0) for row in range(2, 6)]
    instance = MAPFInstance(tunnel, starts, starts[::-1])
    env = MAPFEnv(instance, max_steps=500)
    for seed in range(5):
        env.reset(seed=seed)
        env.action_space.seed(seed)
        while not env.state.terminated:
            env.step(env.action_space.sample() if env.state.t in (3, 4, 9) else env.expert_action())
