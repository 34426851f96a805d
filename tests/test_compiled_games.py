"""Games that users write as compiled functions. ``test_contract.py`` covers Sokoban too."""

import dataclasses
import json
import textwrap
from collections import deque

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiBinary
from hypothesis import given, settings
from hypothesis import strategies as st

import gym_gridnav
from examples import sokoban
from gym_gridnav import envs
from gym_gridnav.core.errors import RulesError, StateError
from gym_gridnav.envs import CompiledEnv
from tests.helpers import ROOT, assert_same, run_python
from tests.keyboard import play, tap

COUNTER = """
import numpy as np
from gym_gridnav.envs import *

def reset(game):
    pass

def step(game, action):
    game.count += action
    return 0, False

def observe(game, out):
    out[0] = game.count
"""


def game_of(source, tmp_path, **declared):
    """A game from ``COUNTER``, with some functions written again in a file of their own."""
    names = {}
    exec(COUNTER, names)
    (file := tmp_path / "mine.py").write_text(textwrap.dedent(source).strip())
    exec(compile(file.read_text(), str(file), "exec"), names)
    usual = {
        "state": {"count": 0, "grid": np.zeros((3, 3), np.uint8)},
        "actions": 3,
        "observation_space": Box(0, 999, (1,), np.int64),
        "mask": names.get("mask"),
    }
    return CompiledEnv(names["reset"], names["step"], names["observe"], **usual | declared)


def test_rules_may_have_annotations_that_do_not_resolve(tmp_path):
    source = "def step(game: OnlyForTypeCheckers, action: int):\n    return action, False"
    (env := game_of(source, tmp_path)).reset(seed=0)
    assert env.step(2)[1] == 2


STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def naive_push(walls, hero, crates, way):
    def beyond(cell):
        return cell[0] + STEPS[way][0], cell[1] + STEPS[way][1]

    target = beyond(hero)
    if target in walls or (target in crates and beyond(target) in walls | crates):
        return hero, crates
    return target, frozenset(beyond(crate) if crate == target else crate for crate in crates)


def cells(plane):
    return frozenset(map(tuple, np.argwhere(plane).tolist()))


@settings(max_examples=40)
@given(seed=st.integers(0, 9999))
def test_sokoban_follows_naive_rules_and_its_expert_wins_as_soon_as_possible(seed):
    env = gymnasium.make("Sokoban-v0", crates=2)
    walls, crates, (hero,), marks = map(cells, env.reset(seed=seed)[0])
    depth, frontier = {(hero, crates): 0}, deque([(hero, crates)])
    while (state := frontier.popleft())[1] != marks:
        for following in (naive_push(walls, *state, way) for way in range(4)):
            if following not in depth:
                depth[following] = depth[state] + 1
                frontier.append(following)
    start = env.get_state()
    results = [env.step(env.expert_action()) for _ in range(depth[state])]
    assert [result[4]["is_success"] for result in results] == [False] * (depth[state] - 1) + [True]

    env.set_state(start)
    for way in np.random.default_rng(seed).integers(4, size=40):
        placed, (hero, crates) = len(crates & marks), naive_push(walls, hero, crates, way)
        seen, reward, won, _, info = env.step(way)
        assert list(map(cells, seen)) == [walls, crates, {hero}, marks]
        assert reward == pytest.approx(len(crates & marks) - placed + 10 * won - 0.1)
        assert (won, info["crates_off"]) == (crates == marks, len(crates - marks))
        if won:
            break


def test_sokoban_is_short_and_can_be_played_and_read():
    assert len((ROOT / "examples/sokoban.py").read_text().splitlines()) <= 100
    assert play(sokoban.SokobanEnv(), tap(ord("d"), ord("w"))) == [1, 0]
    env = sokoban.SokobanEnv(render_mode="ansi")
    env.reset(seed=0)
    assert [env.render().count(letter) for letter in "#o\n"] == [28 + 5, 3, 8]


def test_rules_may_use_numpy_and_any_kind_of_field(tmp_path):
    source = """
        def reset(game):
            game.seen = game.grid > 0

        def step(game, action):
            game.place += np.array([1, action])
            game.seen[:] = ~game.seen
            game.heat = game.heat / 2 + len([x for x in np.argwhere(game.seen)])
            game.is_success = game.t == 1
            return np.float32(game.heat), game.t == 2

        def observe(game, seen, place):
            seen[:] = game.seen
            place[:1] = game.place[1:]

        def mask(game, allowed):
            game.heat = 99
            allowed[game.t] = False
    """
    state = {"grid": np.eye(2), "seen": np.zeros((2, 2), bool), "place": [5, 5], "heat": 1.0}
    env = game_of(
        source,
        tmp_path,
        state=state | {"is_success": False},
        observation_space={"seen": MultiBinary((2, 2)), "place": Box(0, 9, (2,))},
        info=["place", "heat"],
    )
    for _ in range(2):  # Each reset starts from the declared values.
        env.reset()
        assert env.action_masks().tolist() == [False, True, True]
        seen, reward, terminated, _, info = env.step(2)
        assert_same(seen, {"seen": np.int8([[0, 1], [1, 0]]), "place": np.float32([7, 0])})
        assert_same(info, {"is_success": True, "heat": 2.5, "place": np.array([6, 7])})
        assert (reward, terminated) == (2.5, False)
        assert_same(env.step(0)[1:3], (3.25, True))
        assert not env.state.is_success


def test_the_grid_helpers(tmp_path):
    source = """
        def reset(game):
            draw_maze(game.rng, game.grid)
            game.row, game.col = draw_cell(game.rng, game.grid, 0)
            game.far[:] = distances(game.grid, game.row, game.col)

        def step(game, action):
            return inside(game.grid, *ahead(0, 0, action)), False

        def observe(game, out):
            copy_view(out, game.grid, game.row, game.col, 7)
    """
    state = {"grid": np.zeros((7, 9), np.uint8), "far": np.zeros((7, 9), int), "row": 0, "col": 0}
    env = game_of(
        source, tmp_path, state=state, observation_space=Box(0, 7, (5, 5), int), actions=4
    )
    starts = set()
    for seed in range(200):
        seen, _ = env.reset(seed=seed)
        grid, far, row, col = (env.state.game[name] for name in state)
        starts.add((row, col))
        assert (grid == 0).sum() == 2 * 3 * 4 - 1  # a tree
        assert np.array_equal(far >= 0, grid == 0)
        around = np.pad(np.where(far < 0, 99, far), 1, constant_values=99)
        nearest = np.min([np.roll(around, step, (0, 1))[1:-1, 1:-1] for step in STEPS], axis=0)
        assert (far[row, col], ((far == nearest + 1) == (far > 0)).all()) == (0, True)
        assert np.array_equal(seen, np.pad(grid, 2, constant_values=7)[row:, col:][:5, :5])
    assert len(starts) > 25
    assert [env.step(way)[1] for way in range(4)] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("game.grid[action, 3] = 1", IndexError),
        ("game.count = game.grid.ravel()[10**12]", IndexError),
        ("game.count = poke(game.grid, -4)", IndexError),
        ("game.count = ahead(0, 0, 4)[0]", IndexError),
        ("game.count = draw_cell(game.rng, game.grid, 5)[0]", ValueError),
        ("game.count = 1 // game.count", ZeroDivisionError),
        ("game.grid = np.ones((9, 9), np.uint8)", ValueError),
        ("assert action > 5, f'action {action}'", AssertionError),
    ],
)
def test_a_mistake_in_the_rules_is_an_exception(tmp_path, line, error):
    source = f"""
        import numba

        @numba.njit(boundscheck=False)
        def poke(grid, row):
            return grid[row, 0]

        def step(game, action):
            {line}
            return 0, False
    """
    env = game_of(source, tmp_path)
    env.reset()
    with pytest.raises(error, match="NUMBA_DISABLE_JIT=1"):
        env.step(1)
    assert env.reset()[0] == 0


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("def step(game, action):\n x = 1\n return game.cont, False", 3, "attribute 'cont'"),
        ("def reset(game):\n game.fresh = 1", 2, "fresh"),
        ("def reset(game):\n game.count = missing", 2, "'missing' is not defined"),
        ("def deep():\n return np.pad(1, 1)\ndef reset(game):\n deep()", 2, "pad"),
        ("def reset(game):\n game.count = 1\n game.count = game.grid[0.5, 0]", 3, "getitem"),
        ("def reset(game):\n game.count = 'many'", 2, "Cannot cast"),
        ("TABLE = {1: 2}\ndef reset(game):\n game.count = TABLE[1]", 3, "TABLE"),
        ("def reset(game):\n import os", 2, "import"),
        ("def step(game, action):\n return 1.0", 1, r"return \(reward, terminated\)"),
        ("def step(game):\n return 1.0, True", 1, r"step\(game, action\)"),
        ("def mask(game, allowed):\n allowed.foo()", 2, "foo"),
        ("def reset(game):\n pass\n game.grid.flat[99] = 1", 3, "ravel"),
        ("def reset(game):\n game.count = np.random.randint(5)", 2, "game.rng"),
        ("from random import random\ndef reset(game):\n random()", 3, "game.rng"),
        ("def reset(game):\n draw_below(3)", 2, "missing a required argument"),
        ("def reset(game):\n reset(game)", 1, "recursive"),
    ],
)
def test_what_cannot_be_compiled_gets_a_short_message_with_its_line(tmp_path, source, line, cause):
    with pytest.raises(RulesError, match=f"mine.py, line {line}, in .*(?i:{cause})") as caught:
        game_of(source, tmp_path)
    message, shown = str(caught.value).splitlines()
    assert (len(message) < 400, shown.strip()) == (True, source.splitlines()[line - 1].strip())


def test_an_observation_that_is_returned_is_not_silently_lost(tmp_path):
    with pytest.raises(RulesError, match="observe must write into its arrays"):
        game_of("def observe(game, out):\n return game.grid", tmp_path).reset()


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"state": [1]}, "state must be a dict"),
        ({"state": {"t": 0}}, "has a 't' already"),
        ({"state": {"my count": 0}}, "must be a name"),
        ({"state": {"count": "x"}}, "array of numbers"),
        ({"state": {"count": []}}, "empty"),
        ({"actions": 0}, "number of actions"),
        ({"observation_space": gymnasium.spaces.Discrete(3)}, "must be a Box"),
        ({"info": ["score"]}, "info must list"),
        ({"looks": {1: "red"}}, "looks must map"),
        ({"mask": print}, "plain function"),
    ],
)
def test_a_bad_declaration_is_named(tmp_path, declared, cause):
    with pytest.raises(ValueError, match=cause):
        game_of("", tmp_path, **declared)


def test_states_that_do_not_fit_are_refused():
    env = sokoban.SokobanEnv()
    env.reset(seed=0)
    state = env.state
    changes = {"row": 0.5}, {"tiles": state.tiles[1:]}, {"tiles": state.tiles + 256.0}, {"more": 1}
    others = [dataclasses.replace(state, game=state.game | change) for change in changes]
    for other in (*others, dataclasses.replace(state, game_name="Other")):
        with pytest.raises(StateError):
            env.set_state(other)
        assert env.state == state


def test_in_one_process_each_new_environment_has_the_newest_code_and_constants():
    """As in a notebook, where cells are run again."""
    cell = {}
    exec(COUNTER + "GAINS = np.array([0, 1])\ndef gain(x): return GAINS[x]", cell)
    exec("def step(game, action): return gain(action), False", cell)

    def make():
        rules = cell["reset"], cell["step"], cell["observe"]
        env = CompiledEnv(*rules, state={"count": 0}, actions=2, observation_space=Box(0, 9, (1,)))
        env.reset()
        return env

    made = [make()]
    for edit in ("GAINS[1] = 2", "def gain(x): return 10 * GAINS[x]", "GAINS = (0, 3)"):
        exec(edit, cell)
        made.append(make())
    assert [env.step(1)[1] for env in made] == [1, 2, 20, 30]


SCRIPT = """
import pickle, gymnasium, gym_gridnav, parts
from gym_gridnav.envs import CompiledEnv
from gym_gridnav.core.batch.loop import batch_kernel

def reset(game): pass
def step(game, action): return parts.gain() + 0, True
def observe(game, out): pass

class Mine(CompiledEnv):
    def __init__(self):
        space = gymnasium.spaces.Box(0, 1, (2, 2), int)
        super().__init__(reset, step, observe, state={}, actions=1, observation_space=space)

gym_gridnav.register("Mine-v0", Mine)
env = gymnasium.make("Mine-v0")
env.reset()
hits = len(batch_kernel(env.config.rules.batch).stats.cache_hits)
print(pickle.loads(pickle.dumps(env)).step(0)[1], hits)
"""


@pytest.mark.slow
def test_a_script_is_cached_until_it_or_its_modules_are_edited(tmp_path):
    files = {"main.py": SCRIPT, "parts.py": "SIZE = 1\ndef gain(): return SIZE"}
    for old, new, printed in (
        ("", "", "1.0 0"),
        ("def reset", "# A comment\ndef reset", "1.0 1"),
        ("SIZE = 1", "SIZE = 2", "2.0 0"),
        ("+ 0", "+ 5", "7.0 0"),
    ):
        for name, text in files.items():
            files[name] = text.replace(old, new)
            (tmp_path / name).write_text(files[name])
        assert run_python(tmp_path / "main.py", PYTHONDONTWRITEBYTECODE=1) == f"{printed}\n"


def test_without_a_win_in_sight_the_expert_heads_for_the_highest_return(tmp_path):
    source = """
        def step(game, action):
            game.count = min(3, max(0, game.count + action - 1))
            return (game.count == 3) - 0.1, game.count == 0
    """
    env = game_of(source, tmp_path, state={"count": 1})
    env.reset()
    assert [env.step(env.expert_action())[1] for _ in range(3)] == [-0.1, 0.9, 0.9]


def test_a_game_is_drawn_from_its_observation_or_says_what_it_needs(tmp_path):
    source = "def observe(game, out):\n out[1, 2] = 5"
    env = game_of(source, tmp_path, observation_space=Box(0, 9, (2, 3), int), render_mode="ansi")
    env.reset()
    assert (env.render(), env.frame().ndim) == ("...\n..5\n", 3)
    env = game_of("", tmp_path)
    env.reset()
    with pytest.raises(ValueError, match="needs picture="):
        env.frame()


def test_registering_gives_any_game_the_same_vector_env_and_adapter():
    from gym_gridnav.adapters.sb3 import NativeVecEnv, make_vec_env

    for size in (9, 4):  # Again, as in a notebook, and with no warning.
        gym_gridnav.register("SmallBeacon-v0", envs.BeaconEnv, size=size)
    batch = gymnasium.make_vec("SmallBeacon-v0", 3, autoreset_mode="SameStep", observation="tiles")
    assert batch.reset(seed=0)[0].shape == (3, 4, 4)
    assert batch.action_masks()[range(3), batch.expert_action()].all()
    assert isinstance(make_vec_env("examples.sokoban:Sokoban-v0", 2), NativeVecEnv)


@pytest.mark.slow
def test_commands_take_a_users_game(gridnav, workdir, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    game = "--env examples.sokoban:Sokoban-v0 --policy expert --crates 2 --json"
    assert json.loads(gridnav(f"rollout {game}")[1])["is_success"]
    assert (
        json.loads(gridnav(f"evaluate {game} --seeds 3 --workers 1")[1])[0]["success"]["mean"] == 1
    )
