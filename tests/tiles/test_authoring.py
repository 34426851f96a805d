import copy
import json

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gym_gridnav.envs import (
    BeaconEnv,
    Direction,
    FreewayEnv,
    GameState,
    GridEnv,
    GridObject,
    GridWorld,
    HeroEnv,
    PlatformerEnv,
    create_world_from_string_map,
)
from tests.keyboard import play, tap


class Careless(GridEnv):
    """Changes everything in place, keeps its hero in the world, and reuses its first state."""

    actions = ("grow", "paint")

    def __init__(self, **settings):
        world = GridWorld((3, 200))
        self.first = {"world": world, "hero": world.add(GridObject("worm", (1, 0), (9, 8, 7)))}
        self.first["hero"].eaten = []
        self.first["extras"] = {(0, 1): {Direction.N}, "array": np.zeros((2, 0)), "pair": (1, None)}
        super().__init__(**settings)

    def get_init_state(self):
        return self.first

    def get_next_state(self, state, action):
        hero = state["hero"]
        hero.eaten.append(self.np_random.integers(100))
        if action == 0:
            state["world"].add(GridObject("tail", hero.pos, (1, 1, 1)))
            hero.pos = (1, hero.pos[1] + 1)
        else:
            hero.rgb = (200, 100, 50)
        return state, np.float32(hero.pos[1] == 3), np.bool_(hero.pos[1] == 3), {}

    def get_gridstate(self, state):
        return state["world"].size, state["world"]


def test_three_methods_pass_gymnasiums_checker():
    check_env(Careless(), skip_render_check=True)


def test_a_game_that_changes_its_state_corrupts_no_snapshot():
    env = Careless()
    first, _ = env.reset(seed=0)
    env.step(0)
    state = env.get_state()
    stored = json.dumps(state.serialize(), default=np.ndarray.tolist)
    for restored in (state, state, GameState.deserialize(json.loads(stored))):
        env.set_state(restored)
        assert env.get_state() == state
        env.step(1)
        env.step(0)
        now = env.get_state()
        assert now["world"].at((1, 2)) == (now["hero"],)
        assert now["hero"].eaten == np.random.default_rng(0).integers(100, size=3).tolist()
    assert json.dumps(state.serialize(), default=np.ndarray.tolist) == stored
    assert np.array_equal(env.reset()[0], first)


def test_immutable_states_are_not_copied():
    env = PlatformerEnv()
    env.reset()
    assert env.get_state().game is env.get_state().game


def test_what_cannot_be_serialized_is_named():
    env = Careless()
    env.first["odd"] = object()
    env.reset()
    with pytest.raises(ValueError, match="object in the game's state cannot be serialized"):
        env.get_state().serialize()


@pytest.mark.parametrize("pixel_size", [None, (3, 200), (50, 777)])
def test_pixels_keep_exact_colours_at_any_size(pixel_size):
    env = Careless(pixel_size=pixel_size)
    env.reset()
    pixels = env.step(0)[0]
    assert pixels.shape == env.observation_space.shape == (*(pixel_size or (84, 200)), 3)
    cells = np.zeros((3, 200, 3))
    cells[1, :2] = (1, 1, 1), (9, 8, 7)
    rows, cols = np.indices(pixels.shape[:2])
    assert np.array_equal(pixels, cells[rows * 3 // len(pixels), cols * 200 // pixels.shape[1]])


def test_tile_observations_ask_for_names_that_appear_later():
    env = Careless(observation="tiles")
    assert env.tile_names[env.reset()[0][1, 0]] == "worm"
    with pytest.raises(ValueError, match=r"'tail' .* tile_names"):
        env.step(0)


def test_other_actions_are_played_with_digits_and_found_by_the_expert():
    assert play(Careless(), tap(ord("2"), ord("1"), ord("x"), ord("x"))) == [1, 0, 0, 0]


def test_the_world_always_knows_where_things_are():
    world = GridWorld(3)
    a, b = world.add(GridObject("a", (0, 0))), world.add(GridObject("b", np.array([2, 1])))
    a.pos = (2, 1)
    assert (world.at((0, 0)), world.at((2, 1)), world.collisions(a)) == ((), (a, b), [b])
    twin_b, twin = copy.deepcopy((b, world))
    twin_b.pos = (1, 1)
    assert (twin.at((1, 1)), world.at((1, 1))) == ((twin_b,), ())
    world.remove(a)
    assert (world.named("a"), world.collisions(b)) == ([], [])
    with pytest.raises(ValueError, match="outside"):
        b.pos = (-1, 0)
    assert world.at((2, 1)) == (b,)


def test_moving_with_blocking():
    class Yard(HeroEnv):
        blocking = ("rock",)

        def get_init_state(self):
            legend = {"#": ("rock", (9, 9, 9)), "*": ("weed", (0, 9, 0), "star")}
            world, hero = create_world_from_string_map([".#.", "*H.", "..."], legend)
            return {"world": world, "hero": hero}

        def get_next_state(self, state, action):
            return state, self.move(state["world"], state["hero"], action), False, {}

    env = Yard(render_mode="ansi")
    world = env.get_init_state()["world"]
    stuck = {way.name for way in Direction if env.destination(world, (1, 1), way) == (1, 1)}
    assert stuck == {"WAIT", "N", "NE", "NW"}
    env.reset()
    assert [env.step(action)[1] for action in (1, 4, 4)] == [0, 1, 0]
    assert env.render() == ".R.\nH..\n...\n"


def test_beacon():
    env = BeaconEnv()
    for seed in range(20):
        env.reset(seed=seed)
        state = env.get_state()
        distance = np.abs(
            np.subtract(state["hero"].pos, state["world"].named("beacon")[0].pos)
        ).sum()
        results = [env.step(env.expert_action())[1:3] for _ in range(distance)]
        assert results == [(0, False)] * (distance - 1) + [(1, True)]


def test_the_platformers_level_takes_ropes_and_jumps():
    env, taken = PlatformerEnv(), []
    env.reset()
    while not env.state.terminated:
        taken.append(env.actions[env.expert_action()].name)
        info = env.step(env.expert_action())[4]
    assert info["is_success"]
    assert {"N", "S", "NW"} <= set(taken)


def cars(env):
    return {car.pos for car in env.state["world"].named("car")}


def test_freeway_traffic():
    env, arrivals = FreewayEnv(avg_cars=0.25, max_steps=3000), []
    env.reset(seed=0)
    for step in range(3000):
        before = cars(env)
        env.step(0)
        now = cars(env)
        assert {cell for cell in now if cell[1]} == {(r, c + 1) for r, c in before if c < 9}
        arrivals += [(row, step) for row, col in now if col == 0]
    assert {row for row, _ in arrivals} == set(range(1, 9))
    gaps = np.diff([step for _, step in sorted(arrivals)])
    assert gaps[gaps > 0].mean() == pytest.approx(1 + 4, abs=0.2)
    assert min(step for _, step in arrivals) >= 1


def test_freeway_pays_and_sends_the_hero_home():
    env, rewards = gymnasium.make("gridnav/Freeway-v0", avg_cars=0.5).unwrapped, []
    for seed in range(5):
        env.reset(seed=seed)
        for step in range(100):
            row = env.state["hero"].pos[0] - 1
            expected = 1 if row == 0 else -((row, 4) in cars(env))
            _, reward, terminated, truncated, info = env.step(1)
            assert (reward, terminated, truncated) == (expected, False, step == 99)
            assert info["position"].tolist() == [9 if reward else row, 5]
            rewards.append(reward)
    assert set(rewards) == {-1, 0, 1}


def test_freeway_ticks_while_idle():
    assert play(gymnasium.make("gridnav/Freeway-v0"), 0.9) == [0] * 5
