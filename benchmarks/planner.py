"""The MAPF planner on the official benchmark, which ``gridnav fetch`` downloads.

``$LACAM3`` is the path of a lacam3 binary (github.com/Kei18/lacam3) to run side by side.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import run_python
from benchmarks.rows import Row
from gym_gridnav import solve, validate_paths
from gym_gridnav.io import load_instance
from gym_gridnav.io.lookup import find_map, find_scen

# On random-1, with the lower cost that lacam3 or MAPF-LNS2 reached in 10 CPU seconds on an AMD
# EPYC core, in one recorded run each. Neither solved the case that has none.
CASES = [
    ("random-32-32-20", 100, 2419),
    ("random-32-32-20", 400, 21536),
    ("random-64-64-10", 500, 21243),
    ("random-64-64-10", 1000, 61773),
    ("room-64-64-8", 300, 26538),
    ("room-64-64-8", 1000, 335576),
    ("maze-128-128-2", 200, 136250),
    ("maze-128-128-2", 1000, None),
    ("warehouse-20-40-10-2-2", 1000, 178230),
    ("ht_mansion_n", 500, 56050),
    ("den520d", 1000, 174657),
    ("Paris_1_256", 1000, 192439),
]
OTHER_CASES = [  # on random-2
    ("empty-48-48", 800),
    ("maze-32-32-4", 200),
    ("den312d", 500),
    ("lak303d", 600),
    ("brc202d", 500),
    ("Boston_0_256", 800),
]
FIRST_ONLY = "--no-star --no-scatter --no-refiner --pibt-num 1 --no-multi-thread"
SEEDS = range(3)


def _available():
    try:
        return find_map(CASES[0][0])
    except FileNotFoundError as error:
        print(f"Skipping the planner: {error}", file=sys.stderr)
        return None


def _lacam3_seconds(name, scen, agents, seed):
    """By its own clock, which leaves out starting and reading files, and counts whole ms."""
    map_file = find_map(name)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.txt")
        task = ["-m", map_file, "-i", find_scen(scen, map_file), "-N", agents, "-s", seed]
        command = [os.environ["LACAM3"], *task, "-t", 60, "-l", "-o", out, *FIRST_ONLY.split()]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        report = dict(line.split("=", 1) for line in out.read_text().splitlines())
    assert report["solved"] == "1"
    return max(1, int(report["comp_time_initial_solution"])) / 1000


def _first_solution_rate(name, scen, agents):
    instance, ours, theirs = load_instance(name, scen, agents), [], []
    solve(instance, refine=False)
    for seed in SEEDS:
        start = time.perf_counter()
        assert solve(instance, 60, refine=False, seed=seed).status == "solved"
        ours.append(time.perf_counter() - start)
        if "LACAM3" in os.environ:
            theirs.append(_lacam3_seconds(name, scen, agents, seed))
    return 1 / statistics.median(ours), 1 / statistics.median(theirs) if theirs else None


def first_solution():
    if not _available():
        return
    for scen, cases, target in (("random-1", CASES, 2), ("random-2", OTHER_CASES, None)):
        rates = []
        for name, agents, *_ in cases:
            rates.append(_first_solution_rate(name, scen, agents))
            yield Row(
                f"First solution, {name}, {agents:,} agents",
                rates[-1][0],
                "per s",
                "lacam3",
                rates[-1][1],
            )
        if "LACAM3" in os.environ:
            ours, theirs = map(statistics.geometric_mean, zip(*rates, strict=True))
            yield Row(
                f"First solution, geometric mean of these {len(cases)}",
                ours,
                "per s",
                "lacam3",
                theirs,
                target,
            )
    _, peak = run_python(
        "import gymnasium, gym_gridnav\n"
        "env = gymnasium.make('gridnav/MAPF-v0', map='warehouse-20-40-10-2-2', num_agents=10000)\n"
        "env.reset(seed=0)\n"
        "task = gym_gridnav.MAPFInstance(env.state.grid, env.state.pos, env.state.goals)\n"
        "assert gym_gridnav.solve(task, 60, refine=False).status == 'solved'"
    )
    yield Row(
        "Peak memory, first solution, warehouse-20-40-10-2-2, 10,000 agents",
        peak,
        "MB",
        at_most=1200,
    )


def cost():
    if not _available():
        return
    wins = 0
    for name, agents, recorded in CASES:
        instance = load_instance(name, k=agents)
        verdict = validate_paths(
            instance.grid, solve(instance, 5).paths, instance.starts, instance.goals
        )
        assert verdict["ok"]
        wins += recorded is None or verdict["sum_of_costs"] <= recorded
        work = f"Cost after 5 s, {name}, {agents:,} agents"
        yield Row(work, verdict["sum_of_costs"], "steps", "recorded best after 10 s", recorded)
    yield Row("Cases of these 12 in which ours is no worse", wins, "cases", at_least=9)


def all_maps():
    if not _available():
        return
    seconds = []
    for file in sorted(find_map(CASES[0][0]).parent.glob("*.map")):
        agents = min(400, load_instance(file).num_agents // 2)
        instance = load_instance(file, k=agents)
        solve(instance, 0, refine=False)
        start = time.perf_counter()
        solved = solve(instance, 10, refine=False).status == "solved"
        seconds.append(time.perf_counter() - start if solved else math.inf)
    work = f"Slowest first solution of {len(seconds)} official maps, min(400, half the rows) agents"
    yield Row(work, max(seconds), "s", at_most=10)


GROUPS = [first_solution, all_maps, cost]
