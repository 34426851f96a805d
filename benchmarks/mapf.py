"""The MAPF environments, the validator and the animations."""

import functools
import tempfile
from pathlib import Path
from unittest import mock

import gymnasium
import imageio.v3 as imageio
import numpy as np

from benchmarks.harness import (
    peer,
    reset_rate,
    run_python,
    single_rate,
    threads_rows,
    vector_rate,
)
from benchmarks.rows import Row
from benchmarks.timing import rate
from gym_gridnav import LearnedPolicy, animate_paths, validate_paths
from gym_gridnav.io.video import VideoWriter

MAPF = "gridnav/MAPF-v0"
UNIT = "agent-steps/s"


def steps():
    theirs = peer("pogema")["agent-steps"]
    same = {"size": 64, "num_agents": 256, "collisions": "priority", "max_steps": 1024}
    yield Row(
        "MAPF step, 64×64, 256 agents", single_rate(MAPF, 256, **same), UNIT, "pogema", theirs, 85
    )
    resets = peer("pogema")["resets"]
    yield Row("MAPF reset, the same", reset_rate(MAPF, **same), "resets/s", "pogema", resets, 50)
    batch = vector_rate(MAPF, 64, 64, num_agents=64)
    yield Row("MAPF step, 32×32, 64 agents, 64 envs", batch, UNIT, "pogema", theirs, 100)
    guided = single_rate(MAPF, 256, **same, observation="guided")
    yield Row("MAPF step, guided, 256 agents", guided, UNIT, "pogema", theirs, 60)
    yield from threads_rows("MAPF step, 64 agents", MAPF, 1024, UNIT, units=64, num_agents=64)
    crowd = {"map": "warehouse", "size": (164, 340), "num_agents": 10_000}
    for work, env_id, settings in (
        ("the defaults: 32×32, 8 agents", MAPF, {"num_agents": 8}),
        ("1024×1024, 256 agents", MAPF, {"size": 1024, "num_agents": 256}),
        ("warehouse, 10,000 agents", MAPF, crowd),
        ("8 directions, 256 agents", MAPF, {**same, "motion": "8"}),
        ("intent, 256 agents", MAPF, {**same, "observation": "intent"}),
        (
            "intent, warehouse, 2,000 agents",
            MAPF,
            {**crowd, "num_agents": 2000, "observation": "intent"},
        ),
        ("lifelong, 256 agents", "gridnav/LifelongMAPF-v0", same),
    ):
        ours = single_rate(env_id, settings["num_agents"], **settings)
        yield Row(f"MAPF step, {work}", ours, UNIT, "pogema", theirs)
    _, peak = run_python(
        "import gymnasium\n"
        f"env = gymnasium.make('gym_gridnav:{MAPF}', **{crowd})\n"
        "env.reset(seed=0)\n"
        "for _ in range(200): env.step(env.action_space.sample())"
    )
    yield Row("Peak memory, warehouse, 10,000 agents", peak, "MB", at_most=500)


def learned():
    for envs, size, agents in ((1, 32, 8), (1, 64, 256), (64, 21, 64)):
        batch = gymnasium.make_vec(MAPF, envs, size=size, num_agents=agents, observation="intent")
        policy, views = LearnedPolicy(seed=0), batch.reset(seed=0)[0]
        ours = rate(functools.partial(policy, views), envs * agents)
        yield Row(f"The learned policy, {envs * agents:,} agents at once", ours, "decisions/s")


def _rollout(steps, **settings):
    env = gymnasium.make(MAPF, max_steps=steps, **settings)
    env.reset(seed=0)
    env.action_space.seed(0)
    yield env
    for _ in range(steps):
        env.step(env.action_space.sample())
        yield env


def validator():
    theirs = peer("pogema")["agent-steps"]
    for agents, length, target in ((1000, 1000, 100), (100, 100, None), (10_000, 1000, None)):
        states = [
            env.state for env in _rollout(length - 1, map="random", size=256, num_agents=agents)
        ]
        grid, paths = states[0].grid, np.stack([state.pos for state in states])
        ours = rate(lambda: validate_paths(grid, paths, paths[0], paths[-1]), agents * length)  # noqa: B023
        work = f"validate_paths, {agents:,} agents × {length:,} steps"
        yield Row(work, ours, UNIT, "pogema's step", theirs, target)


def gif():
    states = [env.state for env in _rollout(100, num_agents=50)]
    grid, goals = states[0].grid, states[0].goals
    paths = np.stack([state.pos for state in states])
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.gif"), Path(folder, "theirs.gif")
        frames = []  # The peer is given exactly the frames that animate_paths draws.
        with mock.patch.object(VideoWriter, "add", frames.append):
            animate_paths(grid, paths, ours, goals)
        our_rate = rate(lambda: animate_paths(grid, paths, ours, goals), len(paths))
        their_rate = rate(lambda: imageio.imwrite(theirs, frames, duration=200, loop=0), len(paths))
        yield Row("GIF, 50 agents, 100 steps", our_rate, "frames/s", "imageio", their_rate, 5)
        sizes = [file.stat().st_size / 1000 for file in (ours, theirs)]
        yield Row("GIF size, the same", sizes[0], "kB", "imageio", sizes[1], at_most=1)
        (_, short), (_, long) = (
            run_python(
                "import gymnasium, gym_gridnav\n"
                f"env = gymnasium.make('{MAPF}', num_agents=50, max_steps=5000)\n"
                f"gym_gridnav.record(env, {str(ours)!r}, steps={count}, seed=0)"
            )
            for count in (100, 5000)
        )
        yield Row("Peak memory, recording 5,000 frames", long, "MB", "100 frames", short)


GROUPS = [steps, learned, validator, gif]
