import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav.core.scene import FLOOR, WALL
from gym_gridnav.envs import MazeEnv

STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]
sides = st.integers(2, 9)
seeds = st.integers(0, 2**32)


def neighbour(cell, action):
    return cell[0] + STEPS[action][0], cell[1] + STEPS[action][1]


def distances(maze, source):
    found, frontier = {source: 0}, [source]
    for cell in frontier:
        for action in np.flatnonzero(maze[cell]):
            if neighbour(cell, action) not in found:
                found[neighbour(cell, action)] = found[cell] + 1
                frontier.append(neighbour(cell, action))
    return found


def is_wall(maze, row, col):
    """For a block of the picture in which cell (r, c) is block (2r + 1, 2c + 1)."""
    if not (0 < row < 2 * maze.shape[0] and 0 < col < 2 * maze.shape[1]):
        return True
    if row % 2 and col % 2:
        return False
    return row % 2 == col % 2 or not maze[row // 2, col // 2, 2 if row % 2 else 0]


def started(seed=0, **settings):
    env = MazeEnv(**settings)
    env.reset(seed=seed)
    return env


@given(rows=sides, cols=sides, ratio=st.sampled_from([0, 0.3, 0.75, 1]), seed=seeds)
def test_every_maze_is_perfect(rows, cols, ratio, seed):
    observation, _ = MazeEnv((2, rows), (2, cols), ratio).reset(seed=seed)
    maze = observation["maze"]
    assert maze.shape == (rows, cols, 4)
    cells = distances(maze, (0, 0))
    height, width = np.max(list(cells), axis=0) + 1
    assert set(cells) == set(np.ndindex(height, width))
    assert maze.sum() == 2 * (len(cells) - 1)  # A connected graph with so few edges is a tree.
    for row, col, action in np.argwhere(maze):
        assert maze[*neighbour((row, col), action), action ^ 1]
    agent, target = tuple(observation["agent"]), tuple(observation["target"])
    assert agent != target
    assert {agent, target} <= cells.keys()


def test_all_sizes_and_all_placements_occur():
    env, shapes, placements = started(height_range=[2, 4], width_range=[2, 3]), set(), set()
    for _ in range(1000):
        env.reset()
        state = env.state
        shapes.add(state.maze.shape[:2])
        if state.maze.shape[:2] == (2, 2):
            placements.add((*state.agent, *state.target))
    assert shapes == {(rows, cols) for rows in (2, 3, 4) for cols in (2, 3)}
    assert len(placements) == 4 * 3


def dead_end_share(observation):
    return (observation["maze"].sum(axis=-1) == 1).mean()


def test_nr_ratio_changes_the_texture():
    mazes = [MazeEnv(60, 60, ratio).reset(seed=0)[0] for ratio in (0, 0.5, 0.75, 1)]
    shares = list(map(dead_end_share, mazes))
    assert shares == sorted(shares, reverse=True)
    # Always taking the newest cell is the recursive backtracker, known for about 10% dead ends.
    assert 0.08 < shares[-1] < 0.12
    assert shares[0] > 0.25
    depths = [max(distances(maze["maze"], (0, 0)).values()) for maze in mazes]
    assert depths[-1] > 4 * depths[0]


def test_nr_ratio_as_a_reset_option_holds_for_one_episode():
    env = MazeEnv(40, 40, nr_ratio=0)
    chosen, _ = env.reset(seed=0, options={"nr_ratio": 1})
    assert np.array_equal(chosen["maze"], MazeEnv(40, 40, 1).reset(seed=0)[0]["maze"])
    assert dead_end_share(env.reset()[0]) > 0.25
    envs = gymnasium.make_vec("gridnav/Maze-v0", 2, height_range=40, width_range=40, nr_ratio=0)
    assert np.array_equal(envs.reset(seed=0, options={"nr_ratio": 1})[0]["maze"][0], chosen["maze"])
    with pytest.raises(ValueError, match="nr_ratio"):
        env.reset(options={"nr_ratio": 2})


@given(
    seed=seeds,
    observation=st.sampled_from(["dict", "channels", "window"]),
    radius=st.integers(1, 5),
    shaping=st.sampled_from([0, 0.5]),
    actions=st.lists(st.integers(-1, 4), min_size=1, max_size=30),
)
def test_steps_agree_with_the_naive_rules(seed, observation, radius, shaping, actions):
    rewards = {"goal_reward": 7, "step_reward": -1, "bump_reward": -2, "noop_reward": -3}
    shapes = {"height_range": (2, 4), "width_range": (2, 6), "obs_radius": radius}
    env = started(
        seed, observation=observation, shaping=shaping, shaping_gamma=0.9, **rewards, **shapes
    )
    env.reset()  # Nothing of the first maze may show in the second.
    maze, agent, target = env.state.maze, tuple(env.state.agent), tuple(env.state.target)
    to_target = distances(maze, target)
    for action in actions:
        assert env.action_masks().tolist() == [*maze[agent], True]
        seen, reward, terminated, _, info = env.step(action)
        before = agent
        if action in (-1, 4):
            expected = -3
        elif maze[*agent, action]:
            agent = neighbour(agent, action)
            expected = 7 if agent == target else -1
        else:
            expected = -2
        expected += shaping * (to_target[before] - 0.9 * to_target[agent])
        assert reward == pytest.approx(expected)
        assert terminated == info["is_success"] == (agent == target)

        if observation == "dict":
            assert (tuple(seen["agent"]), tuple(seen["target"])) == (agent, target)
            assert np.array_equal(np.argwhere(seen["maze"]), np.argwhere(maze))
        else:
            marked = np.array([agent, target]) * 2 + 1
            corner = np.zeros(2, int)
            if observation == "window":
                corner = marked[0] - 2 * radius - 1
                marked = [np.clip(marked[1] - corner, 1, 4 * radius + 1)]
            walls = [is_wall(maze, *corner + block) for block in np.ndindex(seen.shape[1:])]
            assert seen[0].ravel().tolist() == walls
            assert np.array_equal(np.argwhere(seen[1:])[:, 1:], marked)
        if terminated:
            break


@given(rows=sides, cols=sides, seed=seeds)
def test_the_expert_takes_a_shortest_path_for_the_default_rewards(rows, cols, seed):
    env = started(seed, height_range=rows, width_range=cols)
    length = distances(env.state.maze, tuple(env.state.target))[tuple(env.state.agent)]
    assert env.step(-1)[1] == -0.01
    results = [env.step(env.expert_action())[1:4] for _ in range(length)]
    assert results == [(-0.01, False, False)] * (length - 1) + [(1.0, True, False)]


def test_declared_spaces():
    env = MazeEnv((3, 4), (5, 6))
    assert env.action_space == spaces.Discrete(5)
    assert env.observation_space["maze"] == spaces.MultiBinary([4, 6, 4])
    assert env.observation_space["agent"].high.tolist() == [3, 5]


def test_a_space_that_starts_at_minus_one_rejects_four_and_names_the_trap():
    env = started(action_start=-1)
    assert env.action_space == spaces.Discrete(5, start=-1)
    assert env.action_masks().tolist() == [True, *env.state.maze[*env.state.agent]]
    env.step(-1)
    with pytest.raises(ValueError, match=r"Stable-Baselines3 ignores Discrete\.start"):
        env.step(4)


@pytest.mark.parametrize(
    "settings",
    [
        {"height_range": (1, 5)},
        {"height_range": (6, 5)},
        {"width_range": (2, 3, 4)},
        {"width_range": (2.5, 4)},
        {"nr_ratio": -0.1},
        {"action_start": 1},
        {"observation": "pixels"},
        {"shaping": -1},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        MazeEnv(**settings)


def test_impossible_states_are_refused():
    env = started(height_range=4, width_range=4)
    state = env.state
    one_sided = state.maze.copy()
    one_sided[1, 1, 0] ^= True
    for change, cause in (
        ({"maze": np.ones_like(state.maze)}, "open at its edge"),
        ({"maze": one_sided}, "one-sided"),
        ({"maze": np.zeros_like(state.maze)}, "no way"),
        ({"maze": np.zeros((5, 4, 4))}, "does not fit"),
        ({"agent": [0, 4]}, "outside"),
        ({"target": [-1, 0]}, "outside"),
    ):
        with pytest.raises(ValueError, match=cause):
            env.set_state(dataclasses.replace(state, **change))
        assert env.state == state


@pytest.mark.parametrize("side", [2, 500])
def test_every_wall_is_drawn_where_it_is(side):
    env = started(height_range=side, width_range=side)
    frame = env.frame()
    walls = (frame == WALL).all(axis=2)
    (top, left), (bottom, _) = np.argwhere(walls[40:])[[0, -1]] + (40, 0)
    top = np.argmax(walls[:, left])
    pitch = (bottom - top) // side if side > 2 else 64
    assert pitch >= 3
    # Look at the middle of each cell's left side, away from the agent and the target.
    middles = frame[top + pitch // 2 + 1 :: pitch, left::pitch][:side, :side]
    plain = (middles == WALL).all(axis=2) | (middles == FLOOR).all(axis=2)
    assert plain.mean() > 0.99
    assert np.array_equal((middles == FLOOR).all(axis=2)[plain], env.state.maze[..., 2][plain])


def test_text_rendering():
    env = started(height_range=2, width_range=2, render_mode="ansi")
    maze = [[[0, 1, 0, 1], [0, 0, 1, 0]], [[1, 0, 0, 1], [0, 0, 1, 0]]]
    env.set_state(dataclasses.replace(env.state, maze=maze, agent=[0, 1], target=[1, 1]))
    assert env.render() == "#####\n#  A#\n# ###\n#  T#\n#####\n"
