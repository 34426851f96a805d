"""Levels, and the moves of obstacles, are as likely as in the real package."""

import os
from collections import Counter, defaultdict

import numpy as np
import pytest

from gym_gridnav.adapters.minigrid import state_of
from tests.minigrid_tasks.pairs import REAL_IDS, pair

SAMPLES = int(os.environ.get("GRIDNAV_LEVEL_SAMPLES", "300"))
MOST_SIGMAS = 5.5


def traits(state):
    """Many things about a level, each with few enough values to be counted."""
    grid, (x, y) = state.grid, state.agent_pos.tolist()
    ahead = np.roll([1, 0, -1, 0], state.agent_dir)[:2] + state.agent_pos
    yield from {"x": x, "y": y, "direction": state.agent_dir, "mission": state.mission}.items()
    yield "ahead", grid[*ahead, 0]
    yield "spots", state.spots.tobytes()[:16]
    for kind in np.unique(grid[..., 0]).tolist():
        places = np.argwhere(grid[..., 0] == kind)
        yield f"count {kind}", len(places)
        yield f"distance {kind}", np.abs(places - (x, y)).sum(axis=1).min()
        for end, place in (("first", places[0]), ("last", places[-1])):
            yield from ((f"{end} {kind} on axis {axis}", place[axis]) for axis in (0, 1))
            yield f"{end} {kind}", grid[*place].tobytes()
        yield f"colours {kind}", len(set(grid[*places.T, 1].tolist()))


def sigmas(one, other):
    """Pearson's test on two equal samples, as a normal deviate (Wilson and Hilferty, 1931)."""
    counts = np.array([(one[value], other[value]) for value in one | other], float)
    is_rare = counts.sum(axis=1) < 10
    counts = np.vstack([counts[~is_rare], counts[is_rare].sum(axis=0)])
    counts = counts[counts.any(axis=1)]
    freedom = max(1, len(counts) - 1)
    statistic = (np.diff(counts)[:, 0] ** 2 / counts.sum(axis=1)).sum() / freedom
    return (statistic ** (1 / 3) - 1 + 2 / (9 * freedom)) / (2 / (9 * freedom)) ** 0.5


def differences(ours, theirs):
    """The traits, and the cells, in which two lists of states differ beyond chance."""
    tallies = defaultdict(lambda: (Counter(), Counter()))
    for side, states in enumerate((ours, theirs)):
        for state in states:
            for name, value in traits(state):
                tallies[name][side][value] += 1
        kinds = np.array([state.grid[..., 0] for state in states])
        for place in np.ndindex(kinds.shape[1:]):
            tallies[place][side].update(kinds[:, *place].tolist())
    found = {name: round(sigmas(*sides), 1) for name, sides in tallies.items()}
    return {name: value for name, value in found.items() if value > MOST_SIGMAS}


def levels(env, snapshot):
    return [env.reset(seed=seed) and snapshot(env) for seed in range(SAMPLES)]


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        *((env_id, {}) for env_id in REAL_IDS),
        ("MiniGrid-FourRooms-v0", {"agent_pos": (9, 3)}),
        ("MiniGrid-FourRooms-v0", {"goal_pos": (2, 15)}),
        ("MiniGrid-MultiRoom-N6-v0", {"minNumRooms": 2, "width": 20, "height": 30}),
        ("MiniGrid-LockedRoom-v0", {"size": 25}),
        ("MiniGrid-MazeS9-v0", {"size": 5}),
        ("MiniGrid-KeyCorridorS4R3-v0", {"num_rows": 4, "obj_type": "box"}),
    ],
)
def test_levels_follow_the_same_distribution(env_id, settings):
    env, real = pair(env_id, **settings)
    assert differences(levels(env, lambda _: env.state), levels(real, state_of)) == {}


def test_the_comparison_notices_a_small_difference():
    env, _ = pair("MiniGrid-MultiRoom-N4-S5-v1", maxRoomSize=6)
    _, real = pair("MiniGrid-MultiRoom-N4-S5-v1")
    assert differences(levels(env, lambda _: env.state), levels(real, state_of))


@pytest.mark.parametrize("size", ["5x5", "8x8"])
def test_obstacles_move_by_the_same_chances(size):
    env, real = pair(f"MiniGrid-Dynamic-Obstacles-{size}-v0")
    ours, theirs = [], []
    for seed in range(4 * SAMPLES):
        real.reset(seed=1)
        real.np_random = np.random.default_rng(seed)
        env.set_state(state_of(real, seed=seed))
        for action in (2, 0)[: 1 + seed % 2]:
            ended = env.step(action)[2]
            assert real.step(action)[2] == ended
            if ended:
                break
        ours.append(env.state)
        theirs.append(state_of(real))
    assert differences(ours, theirs) == {}
