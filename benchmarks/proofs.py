"""What the MAPF planner proves, on the official benchmark and on tiny instances.

``$CBSH2_RTC`` and ``$EECBS`` are the paths of those programs (github.com/Jiaoyang-Li), to run side
by side.
"""

import itertools
import os
import statistics
import subprocess
import time

import gymnasium
import numpy as np

from benchmarks.planner import has_maps, task_files
from benchmarks.rows import Row
from gym_gridnav import MAPFInstance, load_suite, solve
from gym_gridnav.core.errors import InstanceError
from gym_gridnav.io import load_instance, load_scen

SECONDS = 5
# The most agents of random-1, in tens, that CBSH2-RTC proved in one recorded run on an AMD EPYC.
RECORDED = {
    "random-32-32-20": 40,
    "empty-32-32": 110,
    "room-32-32-4": 30,
    "maze-32-32-2": 20,
    "den312d": 50,
    "warehouse-10-20-10-2-1": 110,
    "random-64-64-10": 160,
    "room-64-64-8": 40,
}


def _timed(instance, **aim):
    solve(instance, 0)
    start = time.perf_counter()
    return solve(instance, SECONDS, **aim), time.perf_counter() - start


def _ours(name, scen, agents, factor):
    """The cost and the seconds, if it is proved to be within the factor."""
    found, seconds = _timed(load_instance(name, scen, agents), suboptimality=factor)
    is_proved = found.status == "solved" and found.sum_of_costs <= factor * found.proved_bound
    return (found.sum_of_costs, seconds) if is_proved else None


def _theirs(variable, name, scen, agents, *options):
    """The same, by the program's own clock."""
    map_file, scen_file = task_files(name, scen)
    command = [os.environ[variable], "-m", map_file, "-a", scen_file, "-k", agents, "-t", SECONDS]
    said = subprocess.check_output(list(map(str, [*command, *options])), text=True)
    status, cost, seconds = said.rpartition(": ")[2].split(",")[:3]
    return (int(cost), float(seconds)) if status in ("Optimal", "Succeed") else None


def _climb(name, scen, step, prove, *more):
    """The results for more and more agents, until the first failure."""
    counts = range(step, len(load_scen(task_files(name, scen)[1])[0]) + 1, step)
    return list(itertools.takewhile(bool, (prove(name, scen, k, *more) for k in counts)))


def optimal():
    for scen, name in itertools.product(["random-1", "random-2"], RECORDED) if has_maps() else ():
        ours = _climb(name, scen, 10, _ours, 1)
        peer, most = "CBSH2-RTC, recorded", RECORDED[name] if scen == "random-1" else None
        if "CBSH2_RTC" in os.environ:
            theirs = _climb(name, scen, 10, lambda *task: _theirs("CBSH2_RTC", *task))
            assert all(one[0] == other[0] for one, other in zip(ours, theirs, strict=False))
            peer, most = "CBSH2-RTC", 10 * len(theirs)
        yield Row(f"Proved optimal, {name}, {scen}", 10 * len(ours), "agents", peer, most or None)


def bounded():
    if not (has_maps() and "EECBS" in os.environ):
        return
    pairs = []
    for name in [*RECORDED, "den520d"]:
        step = 20 if "-32-32-" in name else 50
        eecbs = lambda *task: _theirs("EECBS", *task, "--suboptimality", 1.2)  # noqa: E731
        theirs = _climb(name, "random-1", step, eecbs)
        ours = _climb(name, "random-1", step, _ours, 1.2)
        pairs += zip(ours, theirs, strict=False)
        work = f"Proved within 1.2, {name}"
        yield Row(work, step * len(ours), "agents", "EECBS", step * len(theirs), at_least=1)
    ours, theirs = (
        1 / statistics.geometric_mean(x[1] for x in side) for side in zip(*pairs, strict=True)
    )
    yield Row(f"Geometric mean of the {len(pairs)} that both prove", ours, "per s", "EECBS", theirs)


def _tiny_instances(count):
    """Five agents on what is left of 6×6 cells, when three in ten are obstacles."""
    rng = np.random.default_rng(0)
    while count:
        grid = rng.random((6, 6)) < 0.3
        starts, goals = (rng.permutation(np.argwhere(~grid))[:5] for _ in range(2))
        try:
            instance = MAPFInstance(grid, starts, goals)
        except InstanceError:
            continue
        count -= 1
        yield instance


def tiny():
    sets = {"Five agents on 6×6": _tiny_instances(200)}
    if has_maps():
        sets["POGEMA's puzzles, 4 agents"] = (
            x["instance"] for x in load_suite("pogema-puzzles", 4)
        )
    for name, instances in sets.items():
        runs = [run for run in map(_timed, instances) if run[0].status != "unsolvable"]
        seconds = [x if found.sum_of_costs == found.proved_bound else np.inf for found, x in runs]
        quick = 100 * np.mean(np.array(seconds) <= 1)
        yield Row(f"{name}: of {len(runs)} with a plan, proved optimal in 1 s", quick, "%")
        yield Row("The median of those", 1000 * np.median(seconds), "ms")


def makespan():
    if not has_maps():
        return
    for name, agents in [("random-32-32-20", 200), ("room-32-32-4", 100), ("den312d", 500)]:
        found, seconds = _timed(load_instance(name, k=agents), objective="makespan")
        work = f"Makespan, {name}, {agents} agents, after {seconds:.2f} s"
        yield Row(work, found.makespan, "steps", "proved bound", found.proved_bound)
    env = gymnasium.make("gridnav/MAPF-v0", instance=load_instance("maze-32-32-4", k=395))
    env.reset(seed=0)
    while not any((outcome := env.step(env.unwrapped.expert_action()))[2:4]):
        pass
    work = "The expert on maze-32-32-4, 395 agents, at the episode's end"
    yield Row(work, 100 * outcome[4]["share_on_goal"], "% on their goals", at_least=100)


GROUPS = [optimal, bounded, tiny, makespan]
