import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav import MAPFInstance
from gym_gridnav.envs import MAPFEnv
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
)
def test_the_expert_never_collides_even_in_a_crowd(task, motion, strict, on_goal):
    rules = {"motion": motion, "strict_diagonals": strict, "on_goal": on_goal}
    follow_expert(MAPFEnv(MAPFInstance(*task), max_steps=25, **rules))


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
