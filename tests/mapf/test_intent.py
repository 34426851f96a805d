"""The intent observation against the manual's words, and the policies that read it."""

import json
import re
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gym_gridnav
from gym_gridnav import IntentViews, LearnedPolicy, MAPFInstance, draw_levels, evaluate, record
from gym_gridnav.envs import MAPFEnv
from tests.helpers import ROOT, through_json
from tests.mapf import naive

CLOCKWISE = [3, 1, 2, 4]  # the actions up, right, down and left
BLANK = [(np.zeros((5, 586)), np.zeros(5))]


def dead_ends(grid):
    left = {tuple(cell) for cell in np.argwhere(grid == 0).tolist()}

    def ways(cell):
        return sum(naive.destination(grid, cell, a) in left for a in CLOCKWISE)

    connected = {cell for cell in left if ways(cell)}
    while ends := {cell for cell in left if ways(cell) <= 1}:
        left -= ends
    return connected - left


def step_prices(grid, toll):
    """For each free cell, the price of a step to each of its neighbours."""
    cells = map(tuple, np.argwhere(grid == 0).tolist())
    beside = {x: {naive.destination(grid, x, a) for a in CLOCKWISE} - {None} for x in cells}
    prices = {cell: dict.fromkeys(others, 1) for cell, others in beside.items()}
    for cell, others in beside.items():
        narrow = [x for x in others if len(beside[x]) == 2]
        if len(others) == 4 and len(narrow) == 1:
            prices[cell][narrow[0]] = prices[narrow[0]][cell] = 1 + toll
    return prices


def distances_to(goal, prices):
    found, frontier = {goal: 0}, [goal]
    for cell in frontier:
        for other, price in prices[cell].items():
            if found[cell] + price < found.get(other, np.inf):
                found[other] = found[cell] + price
                frontier.append(other)
    return found


def naive_view(state, me, history, toll):
    grid, pos, goals = state.grid, *([*map(tuple, x.tolist())] for x in (state.pos, state.goals))
    prices = step_prices(grid, toll)
    to_goal = [distances_to(goal, prices) for goal in goals]
    way = [table[cell] for table, cell in zip(to_goal, pos, strict=True)]

    def prefers(agent, action):
        cell = naive.destination(grid, pos[agent], action)
        return bool(cell) and to_goal[agent][cell] == way[agent] - prices[pos[agent]][cell]

    def rise(agent, cell):
        return np.clip(to_goal[agent].get(cell, np.inf) - way[agent], -8, 8)

    def lies_on_way(agent, owner):
        return to_goal[owner][pos[agent]] + to_goal[agent][goals[owner]] == way[agent]

    turns = (x for x in range(4) if prefers(me, CLOCKWISE[x]) > prefers(me, CLOCKWISE[x - 1]))
    turn = next(turns, 0)
    moves = CLOCKWISE[turn:] + CLOCKWISE[:turn]
    cells = [*map(tuple, pos[me] + IntentViews.CELLS @ [naive.STEPS[x] for x in moves[:2]])]
    on = {pos[agent]: agent for agent in np.flatnonzero(state.active)} | {pos[me]: me}
    seen = [on.get(cell) for cell in cells]
    others = [None if x == me else x for x in seen]
    reachable = [x if x is not None and pos[me] in to_goal[x] else None for x in others]
    stopped = state.vertex_collision | state.edge_collision | state.invalid_move

    def each(agents, value, size=1):
        return np.concatenate([[0] * size if x is None else np.ravel(value(x)) for x in agents])

    def wants(agent, cell):
        steps = np.abs(np.subtract(cell, pos[agent])).sum()
        return steps > 0 and way[agent] - to_goal[agent].get(cell, np.inf) - steps in (
            0,
            toll,
            2 * toll,
        )

    ends = dead_ends(grid)
    return {
        "actions": [0, *moves],
        "blocked": [not naive.free(grid, x) for x in cells],
        "rise": [rise(me, x) * naive.free(grid, x) for x in cells],
        "dead_end": [x in ends for x in cells[:13]],
        "wanted": [
            min(4, sum(wants(a, x) for a in reachable if a is not None)) for x in cells[:13]
        ],
        "travelling": each(seen, lambda x: way[x] > 0),
        "on_goal": each(seen, lambda x: way[x] == 0),
        "prefers": each(seen, lambda x: [prefers(x, move) for move in moves], 4),
        "its_rise_here": each(others, lambda x: rise(x, pos[me])),
        "my_goal_in_its_way": each(reachable, lambda x: lies_on_way(x, me)),
        "its_goal_in_my_way": each(reachable, lambda x: lies_on_way(me, x)),
        "last_move": each(seen[:13], lambda x: np.equal(moves, history["action"][x]), 4),
        "stopped": each(seen[:13], lambda x: stopped[x]),
        "distance": each(seen[:13], lambda x: min(6, way[x].bit_length())),
        "stalled": each(seen[:13], lambda x: min(7, int(history["stalled"][x]).bit_length())),
        "has_priority": each(others[:13], lambda x: x < me),
    }


def distances_left(state, goals, toll):
    pairs, prices = (
        zip(state.pos.tolist(), goals.tolist(), strict=True),
        step_prices(state.grid, toll),
    )
    return np.array([distances_to(tuple(goal), prices)[tuple(x)] for x, goal in pairs])


@settings(max_examples=60)
@given(
    task=naive.tasks(largest=9, most_agents=9),
    collisions=st.sampled_from(["block", "priority", "allow"]),
    on_goal=st.sampled_from(["stay", "vanish", "respawn"]),
    seed=st.integers(0, 99),
)
def test_views_agree_with_the_manual_also_after_a_snapshot(task, collisions, on_goal, seed):
    check_views(seed, instance=MAPFInstance(*task), collisions=collisions, on_goal=on_goal)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("map", ["rooms", "random"])
def test_a_lifelong_crowd_pays_tolls_as_the_manual_says(map, seed):
    check_views(seed, map=map, size=12, num_agents=20, on_goal="respawn")


def test_only_a_lifelong_crowd_goes_round_a_gap():
    grid = np.zeros((5, 7), np.uint8)
    grid[2, [2, 3, 5, 6]] = 1
    others = [(row, col) for row in (0, 4) for col in range(7)]
    for agents, on_goal, distance in ((15, "stay", 2), (1, "respawn", 2), (15, "respawn", 8)):
        task = MAPFInstance(grid, [(1, 4), *others][:agents], [(3, 4), *others[::-1]][:agents])
        _, info = MAPFEnv(task, observation="intent", on_goal=on_goal).reset(seed=0)
        assert info["distances"][0] == distance


def check_views(seed, **task):
    env, twin = (MAPFEnv(observation="intent", **task) for _ in range(2))
    views, info = env.reset(seed=seed)
    toll = (task["on_goal"] == "respawn") * 25 * env.num_agents // int((env.state.grid == 0).sum())
    env.action_space.seed(seed)
    history = {"action": np.zeros(env.num_agents), "stalled": np.zeros(env.num_agents, int)}
    nearest = distances_left(env.state, env.state.goals, toll)
    for _ in range(9):
        before, actions = env.state, env.action_space.sample()
        if before.terminated:
            break
        views, *_, info = env.step(actions)
        left, anew = (distances_left(env.state, x.goals, toll) for x in (before, env.state))
        history["action"] = actions * before.active
        history["stalled"] = (history["stalled"] + 1) * ((left >= nearest) & (left > 0))
        nearest = np.where(left == anew, np.minimum(nearest, left), anew)
    assert env.observation_space.contains(views)
    for agent in range(env.num_agents):
        expected = naive_view(env.state, agent, history, toll)
        assert list(expected) == list(IntentViews.LAYOUT)
        for name, values in expected.items():
            np.testing.assert_array_equal(IntentViews(views)[name][agent], values, name)
    assert np.array_equal(np.transpose([info["rows"], info["cols"]]), env.state.pos)
    assert np.array_equal(info["distances"], distances_left(env.state, env.state.goals, toll))
    assert np.array_equal(info["stalled"], history["stalled"])
    twin.set_state(type(env.state).deserialize(through_json(env.state.serialize())))
    assert np.array_equal(twin.observe(), views)


def test_the_manual_has_each_block_with_its_size():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs/learned.md").read_text(), re.M)
    assert rows == [(name, str(x.stop - x.start)) for name, x in IntentViews.LAYOUT.items()]


def test_levels_on_several_maps_show_what_their_snapshots_do():
    drawn = {"map": "corridors", "num_agents": 6}
    levels = [x for size in (7, 11) for x in draw_levels("gridnav/MAPF-v0", 2, size=size, **drawn)]
    env = MAPFEnv(levels=levels, level_order="cycle", observation="intent")
    for level in levels * 2:
        alone = MAPFEnv(MAPFInstance(level.grid, level.pos, level.goals), observation="intent")
        assert np.array_equal(env.reset()[0], alone.reset()[0])


def test_choices_and_actions_undo_each_other():
    env = MAPFEnv(observation="intent", num_agents=40, size=9)
    views = IntentViews(env.reset(seed=0)[0])
    for choice in range(5):
        actions = views.actions(np.full(40, choice))
        assert (views.choices(actions) == choice).all()
        assert np.array_equal(views.allowed[:, choice], env.action_masks()[range(40), actions])


@pytest.mark.parametrize("collisions", ["priority", "block"])
def test_the_packaged_policy_is_small_and_solves_crowded_corridors(collisions):
    assert (Path(gym_gridnav.__file__).parent / "planners/mapf/learned.npz").stat().st_size < 10**6
    rules = {"observation": "intent", "collisions": collisions, "max_steps": 128}
    envs = gymnasium.make_vec(
        "gridnav/MAPF-v0", 20, map="corridors", size=21, num_agents=32, **rules
    )
    policy, views, won = LearnedPolicy(seed=0), envs.reset(seed=10**6)[0], np.zeros(20, bool)
    for _ in range(128):
        views, _, terminated, *_ = envs.step(policy(views))
        won |= terminated
    assert won.sum() >= 16


@pytest.mark.parametrize("on_goal", ["stay", "respawn"])
def test_the_policy_plays_alike_whatever_the_environment_observes(workdir, on_goal):
    ends = []
    for seen in ({"observation": "intent"}, {"observation": "intent", "flatten": True}, {}):
        env = MAPFEnv(map="corridors", size=9, num_agents=12, on_goal=on_goal, **seen)
        record(env, "a.gif", "learned", steps=15, seed=1)
        ends.append(env.state.pos.tolist())
    assert ends[0] == ends[1] == ends[2]
    assert env.state.goals_reached.sum() > 6


def test_a_recording_takes_a_policy_file(workdir):
    LearnedPolicy(BLANK).save("blank.npz")
    ends = []
    for policy in ("blank.npz", LearnedPolicy(BLANK, seed=1)):
        record(env := MAPFEnv(size=9), "a.gif", policy, steps=5, seed=1)
        ends.append(env.state.pos.tolist())
    assert ends[0] == ends[1]


def test_sweeps_and_rollouts_take_the_packaged_policy_or_a_file(gridnav, in_process):
    LearnedPolicy(BLANK).save("blank.npz")
    sweep = {"seeds": 3, "settings": {"size": 9}, "out": "a.csv"}
    report = evaluate(["learned", "blank.npz"], **sweep)
    assert [row["success"]["mean"] for row in report.summary] == [1, 0]
    assert (
        evaluate(["learned", "blank.npz"], **sweep).summary[0]["steps"]
        == report.summary[0]["steps"]
    )
    LearnedPolicy().save("blank.npz")
    with pytest.raises(ValueError, match="another policy"):
        evaluate("blank.npz", **sweep)
    for policy in ("learned", "blank.npz"):
        assert json.loads(gridnav(f"rollout --policy {policy} --size 9 --json")[1])["is_success"]
    for line in ("rollout --env Maze", "rollout --motion 8", "evaluate --env Maze"):
        status, _, errors = gridnav(f"{line} --policy learned")
        assert (status, "is for MAPF with motion='4'" in errors) == (2, True)


def test_saving_loses_nothing_and_bad_files_are_named(workdir):
    exact = [(np.full((5, 586), 1e-9, np.float32), np.full(5, 1e6, np.float32))]
    LearnedPolicy(exact).save("a.npz")
    assert all(map(np.array_equal, LearnedPolicy("a.npz").layers[0], exact[0], strict=True))
    Path("cut.npz").write_bytes(Path("a.npz").read_bytes()[:100])
    np.savez("later.npz", version=2)
    np.savez("pickled.npz", version=1, weight0=np.array([print]), bias0=0)
    zipfile.ZipFile("empty.npz", "w").close()
    for name in ("cut", "later", "pickled", "empty"):
        with pytest.raises(ValueError, match=f"{name}.npz is not a saved policy"):
            LearnedPolicy(f"{name}.npz")
    with pytest.raises(ValueError, match="layer 1 of the policy gets 5 inputs"):
        LearnedPolicy(BLANK * 2)
    with pytest.raises(ValueError, match="expected views of observation='intent'"):
        LearnedPolicy(BLANK)(MAPFEnv().reset()[0])
    with pytest.raises(ValueError, match="needs motion='4'"):
        MAPFEnv(observation="intent", motion=8)
