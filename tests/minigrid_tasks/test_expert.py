"""The expert, against an exhaustive search and on every id."""

import dataclasses

import numpy as np
import pytest

from gym_gridnav.sim.minigrid import cells
from tests.minigrid_tasks.pairs import REAL_IDS, ours


def wins(env):
    while not any((step := env.step(env.expert_action()))[2:4]):
        pass
    return step[4]["is_success"]


def meddle(env, seed, steps):
    """Start an episode, and act at random without ending it."""
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        state = env.state
        if env.step(int(rng.choice(np.flatnonzero(env.action_masks()))))[2]:
            env.set_state(state)
    env.set_state(dataclasses.replace(env.state, t=0))


def fewest_steps(env):
    """Breadth first over single actions; None if there is no win."""
    frontier, known = [env.state], set()
    for state in frontier:
        for action in range(7):
            env.set_state(state)
            _, reward, terminated, _, _ = env.step(action)
            if reward > 0:
                return state.t + 1
            new = env.state
            key = new.grid.tobytes(), new.carrying.tobytes(), *new.agent_pos.tolist(), new.agent_dir
            if not terminated and key not in known:
                known.add(key)
                frontier.append(new)
    return None


def has_lost_a_key(state):
    kinds, colours, states, hidden = state.grid.T
    keys = {*colours[kinds == cells.KEY], *hidden[kinds == cells.BOX] & 7}
    return bool(set(colours[states == 2]) - keys)


@pytest.mark.parametrize("env_id", [each for each in REAL_IDS if "Playground" not in each])
def test_it_wins_from_the_start_and_after_meddling(env_id):
    env = ours(env_id.removeprefix("MiniGrid-"))
    for seed in range(6):
        # In PutNear, meddling soon opens a box that the mission needs.
        meddle(env, seed, 0 if "PutNear" in env_id else seed % 2 * env.max_steps // 4)
        may_be_hopeless = "ObstructedMaze" in env_id and has_lost_a_key(env.state)
        assert wins(env) or may_be_hopeless


@pytest.mark.parametrize(
    "name", ["PutNear-6x6-N2-v1", "KeyCorridorS3R1-v0", "DoorKey-5x5-v0", "GoToObject-6x6-N2-v1"]
)
def test_it_wins_whenever_a_win_exists_with_no_step_to_spare(name):
    env = ours(name, max_steps=500)
    for seed in range(10):
        meddle(env, seed, 3 * seed)
        state = env.state
        needed = fewest_steps(env)
        env.set_state(dataclasses.replace(state, t=500 - (needed or 20)))
        assert wins(env) == (needed is not None)


def test_it_opens_one_lock_to_fetch_the_key_of_another():
    env = ours("DoorKey-8x8-v0")
    env.reset(seed=0)
    grid = env.state.grid.copy()
    grid[1:-1, 1:-1] = cells.WALL_KIND, cells.GREY, 0, 0
    grid[1:7, 1] = grid[3, 2] = cells.EMPTY, 0, 0, 0
    grid[1, 1], grid[2, 1] = (cells.KEY, cells.BLUE, 0, 0), (cells.DOOR, cells.RED, 2, 0)
    grid[6, 1], grid[5, 1] = (cells.GOAL_KIND, cells.GREEN, 0, 0), (cells.DOOR, cells.BLUE, 2, 0)
    grid[3, 2] = cells.BOX, cells.GREY, 0, 8 * cells.KEY + cells.RED
    env.set_state(dataclasses.replace(env.state, grid=grid, agent_pos=np.array([3, 1])))
    assert wins(env)
