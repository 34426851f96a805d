"""The lifelong planner on the official maps, which ``gridnav fetch`` downloads."""

import sys
import time
from typing import NamedTuple

import gymnasium
import numpy as np

from benchmarks.harness import apart
from benchmarks.rows import Line, Row
from gym_gridnav.io.lookup import find_map

# The planner was tuned on these maps, with other seeds. Each has the best goals per step of
# Guided-PIBT, EPIBT with LNS and LLLG, recorded once on an AMD EPYC core; and our target.
CASES = [
    ("random-32-32-20", 400, "EPIBT", 8.62, 10.5),
    ("empty-48-48", 1000, "LLLG", 27.34, 27.4),
    ("room-64-64-8", 1000, "EPIBT", 3.95, 4.1),
    ("warehouse-10-20-10-2-1", 2000, "EPIBT", 8.93, 16),
    ("ht_mansion_n", 1000, "Guided-PIBT", 5.39, 6.4),
    ("den520d", 2000, "Guided-PIBT", 8.62, 9.7),
]
HELD_OUT = [
    ("random-64-64-20", 1000),
    ("room-32-32-4", 200),
    ("maze-32-32-4", 200),
    ("den312d", 800),
    ("warehouse-10-20-10-2-2", 2000),
    ("lak303d", 1500),
]
LONG_RUNS = [
    ("maze-32-32-2", 200),
    ("maze-128-128-1", 100),
    ("room-64-64-8", 1000),
    ("warehouse-10-20-10-2-1", 2000),
    ("random-32-32-20", 400),
    ("maze-32-32-4", 200),
    ("room-32-32-4", 200),
]
SEEDS, STEPS, LONG_STEPS, MOST_MS = range(5), 500, 5000, 20


class Run(NamedTuple):
    goals: np.ndarray  # so far, at each time
    milliseconds: float  # of the expert's CPU time for a step
    first_seconds: float
    longest_wait: int


def run(name, agents, steps, seed=0, expert="best"):
    settings = {"map": name, "num_agents": agents, "max_steps": steps, "expert": expert}
    env = gymnasium.make("gridnav/LifelongMAPF-v0", observation="global", **settings)
    env.reset(seed=seed)
    goals, seconds, longest = [0], [], 0
    for t in range(1, steps + 1):
        start = time.process_time()
        actions = env.expert_action()
        seconds.append(time.process_time() - start)
        info = env.step(actions)[4]
        if (info["vertex_collisions"] | info["edge_collisions"] | info["invalid_moves"]).any():
            raise AssertionError(f"a collision on {name}")
        goals.append(round(info["throughput"] * t))
        longest = max(longest, t - env.state.last_on_goal.min())
    return Run(np.array(goals), 1000 * np.mean(seconds), seconds[0], longest)


def _is_ready():
    try:
        find_map(CASES[0][0])
    except FileNotFoundError as error:
        print(f"Skipping the lifelong planner: {error}", file=sys.stderr)
        return False
    return all(run("empty", 8, 9, expert=each) for each in ("best", "pibt"))  # compiles


def _means(name, agents, seeds, expert="best"):
    runs = [run(name, agents, STEPS, seed, expert) for seed in seeds]
    return np.mean([x.goals[-1] / STEPS for x in runs]), np.mean([x.milliseconds for x in runs])


def _line(name, agents, seeds):
    ours, plain = _means(name, agents, seeds), _means(name, agents, seeds, "pibt")
    figures = {"Ours": "{:.2f} ({:.1f})".format(*ours), "PIBT": "{:.2f} ({:.1f})".format(*plain)}
    return ours, Line({"Map, agents": f"{name}, {agents:,}", **figures})


def throughput():
    for name, agents, peer, theirs, target in CASES * _is_ready():
        (ours, milliseconds), line = _line(name, agents, SEEDS)
        verdict = "met" if ours >= target and milliseconds <= MOST_MS else "MISSED"
        line |= {"Best peer": f"{peer}: {theirs}", "Target": f"≥ {target:g}, {verdict}"}
        yield line


def held_out():
    for name, agents in HELD_OUT * _is_ready():
        yield _line(name, agents, SEEDS[:2])[1]


def long_runs():
    for name, agents in LONG_RUNS * _is_ready():
        result = run(name, agents, LONG_STEPS)
        _, second, _, last = np.diff(result.goals[:: LONG_STEPS // 4]) / (LONG_STEPS // 4)
        verdict = "met" if last >= 0.9 * second else "MISSED"
        yield Line(
            {
                "Map, agents": f"{name}, {agents:,}",
                "Second quarter": f"{second:.2f}",
                "Last quarter": f"{last:.2f}",
                "Ratio ≥ 0.9": f"{last / second:.2f}, {verdict}",
                "Longest wait": f"{result.longest_wait:,} steps",
            }
        )


def ten_thousand():
    if _is_ready():
        result, megabytes = apart(run, "warehouse-20-40-10-2-2", 10_000, STEPS)
        work = "warehouse-20-40-10-2-2, 10,000 agents"
        yield Row(work, result.goals[-1] / STEPS, "goals per step")
        yield Row("Its mean step, the first included", result.milliseconds, "ms", at_most=150)
        yield Row("Its first step, which routes everybody", result.first_seconds, "s")
        yield Row("Its peak memory", megabytes, "MB", at_most=2000)


GROUPS = [throughput, held_out, long_runs, ten_thousand]
