import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav import MAPFInstance
from gym_gridnav.envs import MAPFEnv, MazeEnv
from tests.helpers import grid_of
from tests.mapf import naive


def follow_expert(env, seed=0):
    """The last info of an episode in which no agent may ever be stopped."""
    env.reset(seed=seed)
    ended = False
    while not ended:
        _, _, terminated, truncated, info = env.step(env.expert_action())
        assert not (
            info["vertex_collisions"] | info["edge_collisions"] | info["invalid_moves"]
        ).any()
        ended = terminated or truncated
    return info


@given(
    task=naive.tasks(largest=6, most_agents=20),
    motion=st.sampled_from("48"),
    strict=st.booleans(),
    on_goal=st.sampled_from(["stay", "vanish", "respawn"]),
    expert=st.sampled_from(["best", "pibt"]),
)
def test_the_expert_never_collides_even_in_a_crowd(task, motion, strict, on_goal, expert):
    rules = {"motion": motion, "strict_diagonals": strict, "on_goal": on_goal}
    follow_expert(MAPFEnv(MAPFInstance(*task), max_steps=25, expert=expert, **rules))


@given(task=naive.tasks(largest=9, most_agents=1), motion=st.sampled_from("48"))
def test_a_lone_agent_takes_a_shortest_path(task, motion):
    grid, (start,), (goal,) = task
    shortest = naive.distances(grid, tuple(goal), int(motion) + 1)[tuple(start)]
    assert follow_expert(MAPFEnv(MAPFInstance(*task), motion=motion))["sum_of_costs"] == shortest


@pytest.mark.parametrize("on_goal", ["stay", "vanish"])
def test_agents_swap_places_in_a_dead_end(on_goal):
    grid = grid_of(".......", "@.@@@@@")
    instance = MAPFInstance(grid, [(0, 4), (0, 5)], [(0, 6), (0, 3)])
    assert follow_expert(MAPFEnv(instance, on_goal=on_goal))["is_success"]


@pytest.mark.parametrize("name", ["empty", "random", "rooms", "maze", "warehouse"])
def test_the_expert_finishes_within_the_default_limit(name):
    env = MAPFEnv(map=name, num_agents=40)
    assert all(follow_expert(env, seed)["is_success"] for seed in range(5))


def test_the_expert_keeps_goals_coming_in_lifelong_mode():
    # On an empty 16×16 map a goal is 10.7 steps away on average.
    env = MAPFEnv(map="empty", size=16, num_agents=20, on_goal="respawn", max_steps=300)
    assert follow_expert(env)["throughput"] > 0.85 * 20 / 10.7


def is_solvable_by_vanishing(grid, starts, goals):
    """Exhaustive search. None stands for an agent that has gone."""
    free = {tuple(cell) for cell in np.argwhere(np.array(grid) == 0).tolist()}
    goals = list(map(tuple, goals))

    def settled(cells):
        return tuple(
            None if cell == goal else cell for cell, goal in zip(cells, goals, strict=True)
        )

    def options(cell):
        steps = (0, 0), (0, 1), (1, 0), (-1, 0), (0, -1)
        return free & {(cell[0] + x, cell[1] + y) for x, y in steps} if cell else [None]

    queue = [settled(map(tuple, starts))]
    seen = set(queue)
    for now in queue:
        for then in itertools.product(*map(options, now)):
            moves = {(a, b) for a, b in zip(now, then, strict=True) if a}
            is_legal = len({b for _, b in moves}) == len(moves)
            if is_legal and not any(a != b and (b, a) in moves for a, b in moves):
                queue += {settled(then)} - seen
                seen.add(settled(then))
    return (None,) * len(goals) in seen


TIGHT = [
    ("......", "@@.@@@"),
    (".....", ".@.@.", "@@.@@"),
    ("....", ".@@.", "..@."),
    ("...", ".@.", "..."),
]


@pytest.mark.parametrize("rows", TIGHT)
def test_every_solvable_task_of_vanishing_agents_is_finished(rows):
    grid, rng, outcomes = grid_of(*rows), np.random.default_rng(0), set()
    for count in (2, 3, 3, 4, 4, 4) * 3:
        starts, goals = (rng.permutation(np.argwhere(grid == 0))[:count].tolist() for _ in "sg")
        env = MAPFEnv(MAPFInstance(grid, starts, goals), on_goal="vanish")
        outcomes.add(finished := follow_expert(env)["is_success"])
        assert finished == is_solvable_by_vanishing(grid, starts, goals), (starts, goals)
    assert True in outcomes


@pytest.mark.parametrize(
    ("settings", "longest_wait"),
    [
        ({"map": [".....", "##.##"], "num_agents": 2}, 50),
        ({"map": [".......", "#.#.#.#", "#.#.#.#"], "num_agents": 4}, 200),
        ({"map": "random", "size": 16, "density": 0.3, "num_agents": 40}, 300),
        ({"map": "maze", "size": 17, "num_agents": 50}, 400),
        ({"map": "rooms", "size": 15, "num_agents": 50, "motion": 8}, 300),
        ({"map": "warehouse", "size": 15, "num_agents": 50}, 200),
    ],
)
def test_nobody_starves(settings, longest_wait):
    env = MAPFEnv(on_goal="respawn", max_steps=1200, **settings)
    for seed in range(2):
        env.reset(seed=seed)
        for t in range(1200):
            env.step(env.expert_action())
            assert t % 10 or t - env.state.last_on_goal.min() < longest_wait


@pytest.mark.parametrize("on_goal", ["vanish", "respawn"])
def test_agents_pass_each_other_in_a_maze_without_any_loop(on_goal):
    maze = MazeEnv(12, 12, 0.9, observation="channels").reset(seed=0)[0][0]
    env = MAPFEnv(map=maze, num_agents=20, on_goal=on_goal, max_steps=2000)
    assert follow_expert(env)["is_success"]
    assert env.state.t - env.state.last_on_goal.min() < 500


@pytest.mark.slow
def test_the_planner_is_far_ahead_of_plain_pibt_which_is_as_others_measured_it(official):
    settings = {"map": "random-32-32-20", "num_agents": 400, "on_goal": "respawn", "max_steps": 500}
    assert follow_expert(MAPFEnv(**settings))["throughput"] > 10.5
    # Another program's bare PIBT reached 19.1 on this map, which has no dead end to stop in.
    plain = MAPFEnv(expert="pibt", **settings | {"map": "empty-48-48", "num_agents": 1000})
    assert follow_expert(plain)["throughput"] == pytest.approx(19.1, rel=0.05)


def test_it_recovers_from_a_learners_actions_and_ignores_the_observation():
    def run(noise, **settings):
        env = MAPFEnv(size=12, num_agents=25, on_goal="respawn", max_steps=999, **settings)
        env.reset(seed=0)
        env.action_space.seed(0)
        for t in range(100):
            advice = env.expert_action() if t % 7 else None
            env.step(env.action_space.sample() if noise or advice is None else advice)
        before = env.state.goals_reached.sum()
        for _ in range(300):
            env.step(env.expert_action())
        return env.state.goals_reached.sum() - before

    assert run(True) > 0.85 * run(False) == 0.85 * run(False, observation="global") > 100


@pytest.mark.parametrize("expert", ["best", "pibt"])
@pytest.mark.parametrize("on_goal", ["stay", "vanish", "respawn"])
def test_the_others_make_way_for_a_given_move(on_goal, expert):
    env = MAPFEnv(map="empty", size=6, num_agents=20, on_goal=on_goal, expert=expert, max_steps=99)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(5, size=60).tolist():
        usual, actions = env.expert_action(), env.expert_action({3: action})
        assert actions[3] == action
        assert (env.expert_action() == usual).all()
        _, _, ended, _, info = env.step(actions)
        assert not (info["vertex_collisions"] | info["edge_collisions"]).any()
        if ended:
            env.reset()


def test_only_the_given_agent_is_stopped_where_nobody_can_make_way():
    env = MAPFEnv(MAPFInstance([[0, 0, 0]], [(0, 1), (0, 2)], [(0, 0), (0, 1)]), on_goal="vanish")
    env.reset()
    info = env.step(env.expert_action({0: 1}))[4]
    assert (info["vertex_collisions"].tolist(), info["edge_collisions"].any()) == (
        [True, False],
        False,
    )
