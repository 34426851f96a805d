import dataclasses

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_gridnav import MAPFInstance, validate_paths
from gym_gridnav.envs import MAPFEnv
from tests.helpers import grid_of
from tests.mapf import naive

WAIT, RIGHT, DOWN, UP, LEFT, DOWN_RIGHT, DOWN_LEFT, UP_RIGHT, UP_LEFT = range(9)
TROUBLES = ("vertex_collisions", "edge_collisions", "invalid_moves")


def cells(array):
    return list(map(tuple, array.tolist()))


def started(starts, goals=None, grid=None, **more):
    grid = np.zeros((4, 4)) if grid is None else grid
    goals = [(3, agent) for agent in range(len(starts))] if goals is None else goals
    env = MAPFEnv(MAPFInstance(grid, starts, goals), **more)
    env.reset(seed=0)
    return env


@settings(max_examples=400)
@given(
    task=naive.tasks(),
    motion=st.sampled_from("48"),
    strict=st.booleans(),
    collisions=st.sampled_from(["block", "priority", "allow"]),
    on_goal=st.sampled_from(["stay", "vanish", "respawn"]),
    observation=st.sampled_from(["local", "guided", "global"]),
    radius=st.sampled_from([1, 2, 3]),
    seed=st.integers(0, 999),
)
def test_steps_agree_with_the_naive_rules(
    task, motion, strict, collisions, on_goal, observation, radius, seed
):
    grid, starts, goals = task
    rules = {"strict_diagonals": strict, "collisions": collisions, "on_goal": on_goal}
    env = started(
        starts, goals, grid, motion=motion, observation=observation, obs_radius=radius, **rules
    )
    agents, choices, rng = range(len(starts)), int(motion) + 1, np.random.default_rng(seed)
    pos, goals = cells(starts), cells(env.state.goals)
    paid = {i for i in agents if pos[i] == goals[i]}
    gone = set(paid) if on_goal == "vanish" else set()
    paths, arrivals, ended = [pos], 0, False

    for t in range(1, 9):
        legal = [
            [
                a == WAIT or (i not in gone and bool(naive.destination(grid, pos[i], a, strict)))
                for a in range(choices)
            ]
            for i in agents
        ]
        assert env.action_masks().tolist() == legal
        actions = rng.integers(choices, size=len(starts))
        seen, reward, ended, _, info = env.step(actions)

        present = {i: pos[i] for i in agents if i not in gone}
        moved, *troubles = naive.move(grid, present, actions, collisions, strict)
        pos = [moved.get(i, pos[i]) for i in agents]
        paths.append(pos)
        assert cells(env.state.pos) == pos
        assert [set(np.flatnonzero(info[key])) for key in TROUBLES] == troubles

        home = {i for i in agents if pos[i] == goals[i]}
        hindered = set().union(*troubles)
        rewards = [
            -0.01 * (i not in home) - 0.05 * (i in hindered) + (i in home - paid) for i in agents
        ]
        assert info["rewards"] == pytest.approx(rewards)
        assert reward == pytest.approx(np.mean(rewards))
        arrivals += len(home - paid)
        assert info["throughput"] == pytest.approx(arrivals / t)
        assert ended == (len(home) == len(pos) and on_goal != "respawn")
        paid |= home
        if on_goal == "vanish":
            gone |= home
        if on_goal == "respawn":
            old, goals = goals, cells(env.state.goals)
            renewed = {i for i in agents if goals[i] != old[i]}
            reachable = naive.distances(grid, pos[0], choices, strict)
            assert renewed == (home if len(reachable) > 1 else set())
            assert set(goals) <= reachable.keys()
            paid -= renewed

        if observation == "global":
            assert (cells(seen["pos"]), cells(seen["goals"])) == (pos, goals)
            assert np.array_equal(seen["grid"], grid)
        else:
            others = {pos[i] for i in agents if i not in gone}
            guide = choices if observation == "guided" else 1
            views = [
                naive.view(grid, others, pos[i], goals[i], radius, guide, strict) for i in agents
            ]
            assert np.array_equal(seen, views)
        if ended:
            break

    if on_goal != "respawn":
        verdict = validate_paths(
            grid, paths, starts, goals, motion, strict_diagonals=strict, on_goal=on_goal
        )
        assert (info["sum_of_costs"], info["makespan"]) == (
            verdict["sum_of_costs"],
            verdict["makespan"],
        )
        assert info["share_on_goal"] == len(home) / len(pos)
        assert info["is_success"] == verdict["success"] == ended
        if collisions != "allow":
            assert verdict["ok"] or verdict["first_error"]["type"] == "missed_goal"


@pytest.mark.parametrize("radius", [5, 8, 20])
@pytest.mark.parametrize("observation", ["local", "guided"])
def test_wide_views(radius, observation):
    env = MAPFEnv(size=(9, 23), num_agents=30, obs_radius=radius, observation=observation)
    seen, _ = env.reset(seed=0)
    state, guide = env.state, 5 if observation == "guided" else 1
    for view, cell, goal in zip(seen, cells(state.pos), cells(state.goals), strict=True):
        assert np.array_equal(
            view, naive.view(state.grid, cells(state.pos), cell, goal, radius, guide)
        )


SQUARE = [(0, 0), (0, 1), (1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("collisions", "starts", "actions", "ends", "vertex", "edge"),
    [
        ("block", [(0, 0), (0, 1)], [RIGHT, RIGHT], [(0, 1), (0, 2)], [], []),
        ("block", SQUARE, [RIGHT, DOWN, LEFT, UP], SQUARE[1:] + SQUARE[:1], [], []),
        ("block", [(0, 0), (0, 1)], [RIGHT, LEFT], None, [], [0, 1]),
        ("block", [(0, 0), (0, 1)], [RIGHT, WAIT], None, [0], []),
        ("block", [(0, 0), (0, 1), (0, 3)], [RIGHT, RIGHT, LEFT], None, [0, 1, 2], []),
        ("block", [(0, 0), (0, 1)], [DOWN_RIGHT, DOWN_LEFT], None, [], [0, 1]),
        ("priority", [(0, 2), (0, 0)], [LEFT, RIGHT], [(0, 1), (0, 0)], [1], []),
        ("priority", [(0, 0), (0, 1)], [RIGHT, WAIT], None, [0], []),
        ("allow", [(0, 0), (0, 1)], [RIGHT, WAIT], [(0, 1), (0, 1)], [0, 1], []),
        ("allow", [(0, 0), (0, 1)], [RIGHT, LEFT], [(0, 1), (0, 0)], [], [0, 1]),
    ],
    ids=[
        "follow", "rotate", "swap", "bump", "queue", "cross",
        "lowest-wins", "no-eviction", "share", "pass-through",
    ],
)  # fmt: skip
def test_the_documented_encounters(collisions, starts, actions, ends, vertex, edge):
    env = started(starts, collisions=collisions, motion="8")
    info = env.step(actions)[4]
    assert cells(env.state.pos) == (ends or starts)
    assert np.flatnonzero(info["vertex_collisions"]).tolist() == vertex
    assert np.flatnonzero(info["edge_collisions"]).tolist() == edge


@given(task=naive.tasks(), seed=st.integers(0, 999))
def test_relabelling_agents_only_relabels_results(task, seed):
    grid, starts, goals = task
    rng = np.random.default_rng(seed)
    order, actions = rng.permutation(len(starts)), rng.integers(9, size=len(starts))
    plain = started(starts, goals, grid, motion="8").step(actions)
    shuffled = started(starts[order], goals[order], grid, motion="8").step(actions[order])
    assert np.array_equal(plain[0][order], shuffled[0])
    for key in (*TROUBLES, "rewards"):
        assert np.array_equal(plain[4][key][order], shuffled[4][key])


def test_stepping_off_and_on_earns_nothing():
    env = started(
        [(0, 0), (2, 2)], [(0, 1), (3, 3)], step_reward=-1, goal_reward=10, collision_reward=-3
    )
    earned = [
        env.step([action, WAIT])[4]["rewards"][0] for action in (RIGHT, LEFT, RIGHT, UP, WAIT)
    ]
    assert earned == [10, -1, 0, -3, 0]


@pytest.mark.parametrize("name", ["empty", "random", "rooms", "maze", "warehouse", "corridors"])
@pytest.mark.parametrize("size", [(1, 9), (2, 2), (5, 7), (16, 16), (33, 50)])
def test_generated_tasks_are_well_formed(name, size):
    env = MAPFEnv(map=name, size=size, num_agents=max(1, size[0] * size[1] // 5))
    grids = set()
    for seed in range(8):
        env.reset(seed=seed)
        state = env.state
        MAPFInstance(state.grid, state.pos, state.goals)
        assert state.grid.shape == size
        grids.add(state.grid.tobytes())
        if name == "random":
            assert state.grid.sum() == round(0.2 * state.grid.size)
        else:
            assert len(naive.distances(state.grid, cells(state.pos)[0])) == (state.grid == 0).sum()
    if min(size) >= 16:
        assert (len(grids) > 1) == (name != "empty")


def test_drawn_starts_and_goals_cover_the_largest_region_evenly():
    env = MAPFEnv(map=grid_of("...@.", "...@."), num_agents=2)
    env.reset(seed=0)
    counts = np.zeros((2, 2, 5))
    for _ in range(1500):
        env.reset()
        assert (env.state.pos != env.state.goals).any(axis=1).all()
        counts[0, *env.state.pos.T] += 1
        counts[1, *env.state.goals.T] += 1
    assert counts[..., 3:].sum() == 0
    assert np.abs(counts[..., :3] - 500).max() < 80


def test_a_map_can_be_filled_completely():
    env = MAPFEnv(map=grid_of("...@.@..", "...@@@.."), num_agents=11, on_goal="respawn")
    env.reset(seed=0)
    MAPFInstance(env.state.grid, env.state.pos, env.state.goals)


def test_the_default_limit_grows_with_the_map():
    snake = np.zeros((41, 41))
    snake[1::4, :-1] = snake[3::4, 1:] = 1
    env = started([(0, 0)], [(40, 40)], snake)
    length = naive.distances(snake, (40, 40))[0, 0]
    assert env.max_steps >= 2 * length > 1600


def test_corner_cutting_goals_need_that_motion():
    task = grid_of(".@", "@."), [(0, 0)], [(1, 1)]
    with pytest.raises(ValueError, match="unreachable"):
        MAPFInstance(*task)
    instance = MAPFInstance(*task, strict_diagonals=False)
    with pytest.raises(ValueError, match="unreachable"):
        MAPFEnv(instance, motion="8")
    env = MAPFEnv(instance, motion="8", strict_diagonals=False)
    env.reset()
    assert env.step([DOWN_RIGHT])[2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"num_agents": 0}, "num_agents"),
        ({"num_agents": 17, "size": 4}, "13 free cells"),
        ({"density": 1.5}, "density"),
        ({"density": 0.1, "map": "rooms"}, "density"),
        ({"size": 100_000}, "limit"),
        ({"size": 4000, "num_agents": 5000, "observation": "guided"}, "limit"),
        ({"size": 8, "map": np.zeros((4, 4))}, "size"),
        ({"map": [[0, 2]]}, "0 .free. and 1"),
        ({"map": [[0, 0], [0]]}, "differ in length"),
        ({"scen": "random-1"}, "generated"),
        ({"offset": 3}, "offset"),
        ({"instance": "room"}, "MAPFInstance"),
        ({"motion": 6}, "motion"),
        ({"collisions": "soft"}, "collisions"),
        ({"on_goal": None}, "on_goal"),
        ({"obs_radius": 0}, "obs_radius"),
        ({"goal_reward": float("nan")}, "goal_reward"),
        ({"strict_diagonals": "no"}, "strict_diagonals"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make("gridnav/MAPF-v0", **settings)


@pytest.mark.parametrize("fixed", [False, True])
def test_impossible_states_are_refused(fixed):
    env = MAPFEnv(map=np.eye(6)) if fixed else MAPFEnv(size=6)
    env.reset(seed=0)
    state = env.state
    wall = np.argwhere(state.grid)[:1]
    for change in (
        {"pos": state.pos + 6},
        {"goals": -1 - state.goals},
        {"pos": state.pos[:3]},
        {"pos": state.pos + 0.5},
        {"pos": state.pos[[0] * 8]},
        {"goals": np.concatenate([wall, state.goals[1:]])},
        {"grid": state.grid * 2},
        {"grid": 1 - state.grid},
        {"grid": np.zeros((7, 6))},
        {"active": ~state.active},
    ):
        with pytest.raises(ValueError, match=r"state|vanish"):
            env.set_state(dataclasses.replace(state, **change))
        assert env.state == state


def test_an_instance_keeps_its_own_copies():
    grid, starts = np.zeros((3, 3), np.uint8), np.array([[0, 0]])
    instance = MAPFInstance(grid, starts, [(2, 2)], num_agents=1)
    grid[:], starts[:] = 1, 9
    assert instance == MAPFInstance(np.zeros((3, 3)), [(0, 0)], [(2, 2)])
    with pytest.raises(ValueError, match="read-only"):
        instance.starts[0] = 5
    with pytest.raises(ValueError, match="num_agents is 2"):
        MAPFInstance(instance.grid, [(0, 0)], [(2, 2)], num_agents=2)


def test_text_rendering():
    env = started([(0, 0), (1, 2)], [(0, 2), (1, 2)], grid_of("...", ".@."), render_mode="ansi")
    assert env.render() == " 0  . g0\n .  @ *1\n"
