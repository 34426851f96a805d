"""Everything that an environment does, at a usual size and at ten times the cells and agents."""

import copy
import itertools
import time

import gymnasium

from benchmarks.harness import apart, draw_actions, peer
from benchmarks.rows import Row, Timings
from benchmarks.timing import rate, step_rate

# The id, the usual settings and the tenfold ones.
FAMILIES = [
    ("MAPF", {"size": 64, "num_agents": 100}, {"size": 202, "num_agents": 1000}),
    ("LifelongMAPF", {"size": 64, "num_agents": 100}, {"size": 202, "num_agents": 1000}),
    ("Maze", {"height_range": 10, "width_range": 10}, {"height_range": 32, "width_range": 32}),
    ("KeyDoorRandom", {"size": 8, "rooms": 2}, {"size": 25, "rooms": 20}),
    ("MiniGrid-DoorKey-8x8", {"size": 8}, {"size": 25}),
    ("Beacon", {"size": 10}, {"size": 32}),
    ("Freeway", {"size": 10}, {"size": 32}),
    ("MazeExplorerEat", {"size": 21}, {"size": 66, "num_apples": 200, "num_poison": 200}),
    ("MazeExplorerExplore", {"size": 21}, {"size": 66}),
    ("RandomMini", {"resolution": 0.03}, {"resolution": 0.0095}),
    ("AisleTurn", {"resolution": 0.03}, {"resolution": 0.0095}),
]
EXPERT_EPISODES, EXPERT_STEPS = 4, 500  # at most


def _seconds(name, settings):
    env = gymnasium.make(f"gridnav/{name}-v0", render_mode="rgb_array", **settings)
    actions = draw_actions(env.action_space, 256)
    stepping = step_rate(env, actions)
    states = itertools.cycle(list(_expert_states(env, 1, 16)))
    return {
        "Step": 1 / stepping,
        "Reset": 1 / rate(env.reset),
        "get_state": 1 / rate(env.get_state),
        "set_state": 1 / rate(lambda: env.set_state(next(states))),
        "Render": _seconds_along_episodes(env, env.render),
        "Expert": _seconds_along_episodes(env, env.expert_action),
    }


def _expert_states(env, episodes, steps):
    for seed in range(episodes):
        env.reset(seed=seed)
        for _ in range(steps):
            yield env.get_state()
            if any(env.step(env.expert_action())[2:4]):
                break


def _seconds_along_episodes(env, operation):
    """The mean over the expert's episodes, so that each new map and plan is paid for."""
    env.reset(seed=EXPERT_EPISODES)
    operation()
    seconds = []
    for _ in _expert_states(env, EXPERT_EPISODES, EXPERT_STEPS):
        start = time.perf_counter()
        operation()
        seconds.append(time.perf_counter() - start)
    return sum(seconds) / len(seconds)


def sizes():
    for name, *both in FAMILIES:
        row = None
        for settings in both:
            spelled = ", ".join(f"{key} {value}" for key, value in settings.items())
            row = Timings(f"{name}, {spelled}", *apart(_seconds, name, settings), smaller=row)
            yield row


def beside_peers():
    theirs = peer("minigrid")
    env = gymnasium.make("gridnav/KeyDoorRandom-v0", observation="window", render_mode="rgb_array")
    env.reset(seed=0)

    def restore_and_step():
        state = env.get_state()
        env.step(0)
        env.set_state(state)

    for work, operation, unit, key in (
        ("reset", env.reset, "resets/s", "resets"),
        ("get_state, a step and set_state", restore_and_step, "per s", "copies"),
        ("deepcopy and a step", lambda: copy.deepcopy(env).step(0), "per s", "copies"),
        ("render", env.render, "frames/s", "frames"),
    ):
        yield Row(f"KeyDoorRandom {work}", rate(operation), unit, "minigrid", theirs[key], 2)
    env = gymnasium.make("gridnav/MAPF-v0", size=64, num_agents=256)
    ours = 256 / _seconds_along_episodes(env, env.expert_action)
    theirs = peer("pogema")["decisions"]
    yield Row("MAPF expert, 64×64, 256 agents", ours, "decisions/s", "pogema's A*", theirs, 2)


GROUPS = [sizes, beside_peers]
