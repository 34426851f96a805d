"""The MAPF planner on the official benchmark, which ``gridnav fetch`` downloads.

``$LACAM3`` (github.com/Kei18/lacam3) and ``$LG_LACAM`` (github.com/allegorywrite/lllg at 391778f)
are the paths of programs to run side by side.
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
# On random-1, with the lowest cost of lacam3, LG-LaCAM with LNS and ADDRESS after 5 CPU seconds,
# each at its best setting, recorded in the same way.
HARD_CASES = [
    ("empty-32-32", 500, "LG-LaCAM", 16477),
    ("maze-32-32-2", 300, "LG-LaCAM", 63358),
    ("room-32-32-4", 341, "LG-LaCAM", 35224),
    ("warehouse-10-20-10-2-1", 1000, "LG-LaCAM", 126066),
    ("random-64-64-20", 1000, "LG-LaCAM", 72811),
    ("ost003d", 1000, "LG-LaCAM", 176610),
    ("ht_chantry", 1000, "LG-LaCAM", 133113),
    ("warehouse-10-20-10-2-2", 1000, "lacam3", 95513),
    ("maze-128-128-10", 1000, "LG-LaCAM", 256198),
    ("ost003d", 600, "LG-LaCAM", 96447),
    ("lak303d", 1000, "LG-LaCAM", 246531),
]
UNSEEN_CASES = [  # No setting of ours was chosen on these maps.
    ("den312d", "even-1", 270),
    ("den312d", "random-2", 800),
    ("maze-32-32-4", "random-2", 200),
    ("empty-48-48", "random-2", 1000),
    ("lt_gallowstemplar_n", "random-2", 1000),
    ("Berlin_1_256", "random-2", 1000),
    ("Boston_0_256", "random-2", 1000),
    ("brc202d", "random-2", 600),
    ("room-64-64-16", "random-2", 500),
]
SPARSE_CASES = [("warehouse-20-40-10-2-1", "random-1", 1000), ("w_woundedcoast", "random-1", 600)]
PEERS = [
    ("lacam3", "LACAM3", ""),
    ("LG-LaCAM", "LG_LACAM", "--lg --lg_window 10 --lns --plns_num_refiners 1"),
    ("LG-LaCAM", "LG_LACAM", "--lg --lg_window 20 --lns --plns_num_refiners 1"),
]
FIRST_ONLY = "--no-star --no-scatter --no-refiner --pibt-num 1 --no-multi-thread"
SEEDS = range(3)


def has_maps():
    try:
        return find_map(CASES[0][0])
    except FileNotFoundError as error:
        print(f"Skipping the planner: {error}", file=sys.stderr)
        return None


def task_files(name, scen):
    return find_map(name), find_scen(scen, find_map(name))


def _report_of(variable, name, scen, agents, options):
    """What lacam3, or a program made from it, says of its run."""
    map_file, scen_file = task_files(name, scen)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.txt")
        command = [os.environ[variable], "-m", map_file, "-i", scen_file, "-N", agents, "-o", out]
        command += ["-l", *options.split()]
        if subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL).returncode:
            return {"solved": "0"}
        return dict(line.split("=", 1) for line in out.read_text().splitlines())


def _lacam3_seconds(name, scen, agents, seed):
    """By its own clock, which leaves out starting and reading files, and counts whole ms."""
    report = _report_of("LACAM3", name, scen, agents, f"-s {seed} -t 60 {FIRST_ONLY}")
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
    if not has_maps():
        return
    for scen, cases, target in (("random-1", CASES, 3.5), ("random-2", OTHER_CASES, None)):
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


def _cost_and_bound(name, scen, agents):
    instance = load_instance(name, scen, agents)
    found = solve(instance, 5)
    verdict = validate_paths(instance.grid, found.paths, instance.starts, instance.goals)
    assert verdict["ok"]
    return verdict["sum_of_costs"], found.lower_bound


def _excess_rows(cases, mean_target):
    """Each case is a map, a scenario, the agents, a peer and its cost."""
    pairs = []
    for name, scen, agents, peer, theirs in cases:
        ours, bound = _cost_and_bound(name, scen, agents)
        pairs.append((100 * (ours / bound - 1), 100 * (theirs / bound - 1)))
        work = f"{name}, {scen}, {agents:,} agents"
        yield Row(work, pairs[-1][0], "% over the bound", peer, pairs[-1][1], at_most=1)
    ours, theirs = map(statistics.geometric_mean, zip(*pairs, strict=True))
    yield Row("Geometric mean", ours, "% over the bound", "best peer", theirs, at_most=mean_target)


def excess():
    if has_maps():
        yield from _excess_rows([(name, "random-1", *rest) for name, *rest in HARD_CASES], 0.5)


def _beside_running_peers(cases):
    def with_best_peer(case):
        runs = [(x, _report_of(variable, *case, f"-t 5 {more}")) for x, variable, more in PEERS]
        costs = [(x, int(report["soc"])) for x, report in runs if report["solved"] == "1"]
        return *case, *min(costs, key=lambda run: run[1])

    if has_maps() and all(variable in os.environ for _, variable, _ in PEERS):
        yield from _excess_rows(map(with_best_peer, cases), None)


def excess_on_sparse_maps():
    yield from _beside_running_peers(SPARSE_CASES)


def excess_on_unseen_maps():
    yield from _beside_running_peers(UNSEEN_CASES)


def cost():
    if not has_maps():
        return
    wins = 0
    for name, agents, recorded in CASES:
        cost, _ = _cost_and_bound(name, "random-1", agents)
        wins += recorded is None or cost <= recorded
        work = f"Cost after 5 s, {name}, {agents:,} agents"
        yield Row(work, cost, "steps", "recorded best after 10 s", recorded)
    yield Row("Cases of these 12 in which ours is no worse", wins, "cases", at_least=9)


def all_maps():
    if not has_maps():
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


GROUPS = [first_solution, all_maps, cost, excess, excess_on_sparse_maps, excess_on_unseen_maps]
