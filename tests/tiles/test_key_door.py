import dataclasses

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_gridnav.envs import GridObject, KeyDoorEnv, PythonKeyDoorEnv, Tile
from gym_gridnav.envs.vector import make_vector_env
from gym_gridnav.io import load_level
from gym_gridnav.io.levels import bundled_levels
from tests.helpers import assert_same

WAIT, NORTH, EAST, SOUTH, WEST = range(5)
ODD_TILES = {
    "#": Tile("rock", (1, 2, 3), blocks=True),
    "~": Tile("mud", (4, 5, 6), reward=-0.5),
    "!": Tile("trap", (7, 8, 9), needs="yellow", ends=True),
    "?": Tile("chest", (10, 11, 12), blocks=True, needs="yellow", gives="key", reward=3),
    "%": Tile("vault", (13, 14, 15), blocks=True, needs="never"),
}


def naive_step(legend, board, hero, keys, way):
    """The documented rules, on a dict of letters: (board, hero, keys, reward, ended, won)."""

    def blocks(cell):
        tile = legend.get(board.get(cell))
        return cell not in board or bool(tile and tile.blocks and tile.needs not in keys)

    target = way.from_cell(hero)
    flanks = [(hero[0], target[1]), (target[0], hero[1])] if way.down and way.across else []
    if target == hero or any(map(blocks, [target, *flanks])):
        return board, hero, keys, 0, False, False
    tile = legend.get(board[target])
    if tile is None or tile.needs not in {None, *keys}:
        return board, target, keys, 0, False, False
    board = {
        cell: "."
        if (cell == target and tile.vanishes)
        or (tile.gives and letter != "." and legend[letter].gives == tile.gives)
        else letter
        for cell, letter in board.items()
    }
    return (
        board,
        target,
        (keys | {tile.gives}) - {None},
        tile.reward,
        tile.ends or tile.wins,
        tile.wins,
    )


def board_of(text):
    board = {(r, c): x for r, row in enumerate(text.split()) for c, x in enumerate(row)}
    hero = next(cell for cell in board if board[cell] == "H")
    return {**board, hero: "."}, hero


def naive_shortest_win(env, board, hero, keys=frozenset()):
    frontier, seen = [(board, hero, keys, 0)], set()
    for board, hero, keys, depth in frontier:
        for way in env.actions:
            *state, _, ended, won = naive_step(env.config.legend, board, hero, keys, way)
            if won:
                return depth + 1
            if not ended and (key := ("".join(state[0].values()), *state[1:])) not in seen:
                seen.add(key)
                frontier.append((*state, depth + 1))
    return None


def steps_to_win(env):
    for count in range(1, 2000):
        _, _, terminated, _, info = env.step(env.expert_action())
        if terminated:
            assert info["is_success"]
            return count
    raise AssertionError("the expert does not win")


@st.composite
def levels(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    letters = rng.choice(list("........WKKDDGL$yyYcC#~!?%"), rng.integers(1, 6, 2))
    letters.flat[rng.integers(letters.size)] = "H"
    return "\n".join(map("".join, letters)) + "\n"


@settings(max_examples=300)
@given(
    level=levels(),
    rules=st.tuples(st.booleans(), st.booleans(), st.sampled_from("48")),
    observation=st.sampled_from(["pixels", "tiles", "window"]),
    seed=st.integers(0, 999),
)
def test_any_level_and_legend_agree_with_the_naive_rules(level, rules, observation, seed):
    options = {"legend": ODD_TILES, "obs_radius": 2, "pixel_size": (11, 17), "max_steps": 999}
    env = KeyDoorEnv(level, *rules, observation, allow_unwinnable=True, **options)
    twin = PythonKeyDoorEnv(level, *rules, observation, allow_unwinnable=True, **options)
    legend, (board, hero), keys = env.config.legend, board_of(level), frozenset()
    if naive_shortest_win(env, board, hero) is None:
        with pytest.raises(ValueError, match="cannot be won"):
            KeyDoorEnv(level, *rules, **options)
    else:
        KeyDoorEnv(level, *rules, **options)

    assert_same(env.reset(seed=0), twin.reset(seed=0))
    for action in np.random.default_rng(seed).integers(len(env.actions), size=seed % 12):
        outcomes = [naive_step(legend, board, hero, keys, way) for way in env.actions]
        useful = [(o[1] != hero and (o[5] or not o[4])) for o in outcomes]
        assert env.action_masks().tolist() == [True, *useful[1:]]
        board, hero, keys, reward, ended, won = outcomes[action]
        seen, *outcome, info = transition = env.step(action)
        assert_same(transition, twin.step(action))
        assert (outcome, info["is_success"], tuple(info["position"])) == (
            [reward, ended, False],
            won,
            hero,
        )

        names = {cell: "floor" if x == "." else legend[x].name for cell, x in board.items()}
        names[hero] = "hero with key" if keys else "hero"
        rows, cols = env.config.shape
        for y, x in np.ndindex(seen.shape[:2]):
            if observation == "pixels":
                cell = y * rows // 11, x * cols // 17
                colour = legend[board[cell]].rgb if board[cell] != "." else (0, 0, 0)
                assert tuple(seen[y, x]) == ((0, 0, 255) if cell == hero else colour)
            else:
                cell = (y, x) if observation == "tiles" else (hero[0] + y - 2, hero[1] + x - 2)
                assert env.tile_names[seen[y, x]] == names.get(cell, "outside")
        if ended:
            break
    else:
        if (shortest := naive_shortest_win(env, board, hero, keys)) is not None:
            assert steps_to_win(env) == shortest
    assert_same(env.reset(), twin.reset())


def test_the_standard_tiles():
    env = KeyDoorEnv(["HD$yYK", "LLLLLG"])
    env.reset()
    actions = [EAST, EAST, WEST, EAST, EAST, EAST, EAST, SOUTH]
    assert [env.step(action)[1:3] for action in actions[:-1]] == [
        (x, False) for x in (0, 0.1, 0, 0, 0, 0, 0)
    ]
    assert str(env.state) == ".D...H\nLLLLLG"
    assert env.step(SOUTH)[1:3] == (1, True)
    env.reset()
    assert env.step(SOUTH)[1:3] == (-1, True)


@pytest.mark.parametrize(
    ("name", "shortest"),
    [
        ("classic", 27),
        ("corridor", 13),
        ("open", 21),
        ("bar", 21),
        ("ledge", 21),
        ("pocket-left", 15),
    ],
)
def test_shortest_wins_of_the_classic_levels(name, shortest):
    env = KeyDoorEnv(name)
    env.reset()
    assert steps_to_win(env) == shortest


@pytest.mark.parametrize("name", bundled_levels())
def test_bundled_levels_round_trip(name):
    level = load_level(name)
    assert load_level(str(level)) == load_level(level.rows) == level
    env = KeyDoorEnv(level, render_mode="ansi")
    env.reset()
    assert env.render() == f"{level}\n"


@given(
    rows=st.integers(4, 14),
    cols=st.integers(4, 14),
    share=st.floats(0, 1),
    keys=st.integers(1, 6),
    seed=st.integers(0, 999),
)
def test_random_levels_are_winnable_and_need_every_key(rows, cols, share, keys, seed):
    rooms = max(1, round(share * (((rows - 1) // 2) * ((cols - 1) // 2) // 2)))
    keys = min(keys, rooms)
    env = KeyDoorEnv("random", size=(rows, cols), rooms=rooms, keys=keys)
    env.reset(seed=seed)
    env.reset()
    text = str(env.state)
    locks = "ycmop"[: keys - 1]
    assert sorted(x for x in text if x not in "W.\n") == sorted(f"HKD{locks}{locks.upper()}")
    assert steps_to_win(env) == naive_shortest_win(env, *board_of(text)) <= env.max_steps
    assert env.state.keys == 2**keys - 1


@pytest.mark.parametrize("kind", [KeyDoorEnv, PythonKeyDoorEnv])
def test_random_levels_take_actions_a_legend_and_a_step_reward(kind):
    legend = {"K": Tile("ruby", (9, 0, 0), gives="key", reward=5), "W": ODD_TILES["#"]}
    env = kind("random", actions=list("WESN"), legend=legend, step_reward=-0.25)
    assert env.action_space.n == 4
    for seed in range(5):
        env.reset(seed=seed)
        rewards = []
        while not env.state.terminated:
            rewards.append(env.step(env.expert_action())[1])
        assert sorted(rewards) == [-0.25] * (len(rewards) - 2) + [0.75, 4.75]


@pytest.mark.filterwarnings("ignore:.*after the episode ended")
@pytest.mark.parametrize("kind", [KeyDoorEnv, PythonKeyDoorEnv])
def test_the_dead_cannot_walk_on_and_win(kind):
    env = kind("HLG", allow_unwinnable=True)
    env.reset()
    results = [env.step(EAST) for _ in range(3)]
    assert [(x[1], x[2], x[4]["is_success"]) for x in results] == [
        (reward, True, False) for reward in (-1, 0, 0)
    ]


def test_random_levels_vary():
    env, texts = gymnasium.make("gridnav/KeyDoorRandom-v0").unwrapped, set()
    env.reset(seed=0)
    for _ in range(1000):
        env.reset()
        texts.add(str(env.state))
    assert len(texts) > 990
    # The wall runs one of two ways, at one of four places, with its doorway at one of six.
    assert len({text.translate(str.maketrans("HKD", "...")) for text in texts}) == 2 * 4 * 6


@pytest.mark.parametrize(
    "retype", [str, str.lower, lambda x: "\ufeff\n  " + x.replace("\n", " \r\n\r\n\t")]
)
def test_levels_as_people_type_them(tmp_path, retype):
    text = "WH.K\n.WD$"
    file = tmp_path / "é.txt"
    file.write_bytes(retype(text).encode())
    assert [str(load_level(source)) for source in (retype(text), file, str(file))] == [text] * 3


@pytest.mark.parametrize(
    ("level", "cause"),
    [
        (["HKD", "..", "..."], "row 1, column 2 .*ragged"),
        (["HKD", "..X"], "row 1, column 2 .*unknown character 'X'"),
        (["H K D"], "row 0, column 1 .*unknown character ' '"),
        (["hkdy"], "row 0, column 0 .*unknown character 'h'"),
        (["HKD", ".H."], "row 1, column 1 .*second hero; the first is at row 0, column 0"),
        (["KD"], "no hero"),
        ([], "empty"),
        (7, "must be rows"),
        ("HWKD", "cannot be won"),
        ("HYyG", "cannot be won"),
    ],
)
def test_bad_levels_are_explained(level, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make("gridnav/KeyDoor-v0", level=level)


def test_errors_in_files_name_the_file_and_line(tmp_path):
    (tmp_path / "a.txt").write_text("\nHKD\n\n.x.\n")
    with pytest.raises(ValueError, match=r"a\.txt, line 4: row 1, column 1"):
        load_level(tmp_path / "a.txt")
    for missing in ("clasic", "Hall.txt"):
        with pytest.raises(FileNotFoundError, match=r"classic|halls"):
            load_level(missing)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 9}, "size cannot be used"),
        ({"level": "random", "rooms": 5}, "at most 4 rooms"),
        ({"level": "random", "rooms": 2, "keys": 3}, "rooms must be at least 3"),
        ({"legend": {"##": ODD_TILES["#"]}}, "one visible"),
        ({"legend": {"H": ODD_TILES["#"]}}, "redefine"),
        ({"legend": {"#": "rock"}}, "must be a Tile"),
        ({"legend": {"#": Tile("wall", (0, 0, 0))}}, "taken"),
        ({"pixel_size": 9}, "cannot show"),
        ({"actions": ["W", "up"]}, "'up' in actions"),
        ({"actions": ["W", "E"]}, "cannot be won"),
        ({"level": "random", "actions": ["N", "E", "W"]}, "cannot be won without the action S"),
        ({"level": "random", "legend": {"K": ODD_TILES["~"]}}, "cannot be won when 'K'"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        KeyDoorEnv(**options)


def test_a_level_larger_than_84_cells_loses_none_of_them():
    observation, _ = KeyDoorEnv(["." * 97 + "HKD"]).reset()
    assert observation.shape == (84, 100, 3)
    assert observation[0, 97:].tolist() == [[0, 0, 255], [255, 0, 0], [0, 255, 0]]


def test_impossible_states_are_refused():
    env = KeyDoorEnv()
    env.reset()
    state = env.state
    for change in (
        {"hero": [10, 0]},
        {"keys": 2},
        {"tiles": state.tiles + 1},
        {"tiles": state.tiles[1:]},
    ):
        with pytest.raises(ValueError, match="state"):
            env.set_state(dataclasses.replace(state, **change))
        assert env.state == state


class Bridged(PythonKeyDoorEnv):
    """A coin appears at the start, and waiting carries the hero over the lava."""

    def get_init_state(self):
        state = super().get_init_state()
        state["world"].add(GridObject("coin", (0, 3)))
        return state

    def get_next_state(self, state, action):
        if action == WAIT:
            return {**state, "hero": state["hero"].moved_to((0, 2))}, -2, False, {}
        return super().get_next_state(state, action)


def test_overrides_are_honoured_by_steps_the_expert_and_vector_envs():
    settings = {"level": "HL..KD", "allow_unwinnable": True}
    env = Bridged(**settings)
    env.reset()
    assert [env.step(env.expert_action())[1] for _ in range(4)] == [-2, 0.1, 0, 1]
    spec = gymnasium.envs.registration.EnvSpec("Bridged-v0", Bridged, kwargs=settings)
    for envs in (gymnasium.make_vec(spec, 2), make_vector_env(Bridged, 2, **settings)):
        envs.reset(seed=0)
        assert envs.step([WAIT, EAST])[1].tolist() == [-2, -1]


def test_an_override_that_compiled_rules_would_ignore_is_refused():
    with pytest.raises(TypeError, match=r"Mine\.get_info: extend PythonKeyDoorEnv"):

        class Mine(KeyDoorEnv):
            def get_info(self, state):
                return {}


@pytest.mark.parametrize("kind", [KeyDoorEnv, PythonKeyDoorEnv])
def test_other_letters_change_neither_the_engine_nor_the_check_for_a_win(kind):
    class Lettered(kind):
        def letter_of(self, thing):
            return "#" if thing.name == "wall" else super().letter_of(thing)

    env = Lettered("WH.KD", render_mode="ansi")
    env.reset()
    assert (env.render(), type(env.engine)) == ("#H.KD\n", type(kind().engine))
    with pytest.raises(ValueError, match="cannot be won"):
        Lettered("HWKD")
