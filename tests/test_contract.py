"""What every registered environment promises."""

import copy
import functools
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from examples import sokoban  # noqa: F401
from gym_gridnav.adapters.features import with_features
from gym_gridnav.core.errors import StateError
from gym_gridnav.envs import MazeEnv
from gym_gridnav.envs.registry import ENVIRONMENTS
from tests.helpers import SAMPLE_IDS, assert_same, documented_policy, run_python, through_json

VARIANTS = [
    ("gridnav/MAPF-v0", {"observation": "global", "on_goal": "vanish", "size": 4, "num_agents": 2}),
    ("gridnav/MAPF-v0", {"observation": "guided", "motion": "8", "map": "maze", "size": (9, 14)}),
    ("gridnav/LifelongMAPF-v0", {"observation": "guided", "map": np.eye(5), "collisions": "allow"}),
    ("gridnav/LifelongMAPF-v0", {"observation": "intent", "map": "corridors", "size": 9}),
    ("gridnav/Maze-v0", {"observation": "channels", "height_range": (2, 3), "shaping": 0.1}),
    ("gridnav/Maze-v0", {"observation": "window", "action_start": -1}),
    ("gridnav/KeyDoor-v0", {"level": "vault", "observation": "tiles", "motion": "8"}),
    ("gridnav/KeyDoorRandom-v0", {"observation": "window", "size": (9, 12), "keys": 3}),
    ("gridnav/MiniGrid-PutNear-6x6-N2-v1", {"observation": "pixels", "agent_view_size": 5}),
    ("gridnav/Beacon-v0", {"observation": "window", "size": (3, 5)}),
    ("gridnav/Freeway-v0", {"observation": "tiles", "episode_end": "collision"}),
    ("gridnav/MazeExplorerEat-v0", {"map": np.eye(6, 9), "respawn": True, "num_poison": 1}),
    ("gridnav/TJunction-v0", {"observation": "state", "robot": "diffdrive", "control_delay": 2}),
    ("gridnav/RandomMini-v0", {"observation": "state", "reward": "pursuit", "state_delay": 3}),
]
IDS = [*SAMPLE_IDS, "Sokoban-v0"]
CASES = [(env_id, {}) for env_id in IDS] + VARIANTS


@pytest.fixture(
    params=CASES, ids=[f"{i}-{env_id.split('/')[-1]}" for i, (env_id, _) in enumerate(CASES)]
)
def case(request):
    return request.param


@pytest.fixture
def make(case):
    return lambda **more: gymnasium.make(case[0], **{**case[1], **more})


def actions_for(env, count, seed=0):
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def is_compiled(env_id):
    return env_id not in ENVIRONMENTS or ENVIRONMENTS[env_id].compiled


def is_continuous(env):
    space = getattr(env, "single_action_space", env.action_space)
    return isinstance(space, gymnasium.spaces.Box)


def play(env, actions):
    """Everything that the environment returns, across episodes."""
    results = []
    for action in actions:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


def mid_episode(make, **settings):
    env = make(max_steps=12, **settings)
    env.reset(seed=1)
    play(env, actions_for(env, 17, seed=5))
    return env


def test_passes_gymnasiums_checker_without_warnings(make):
    check_env(make().unwrapped)


def test_results_have_fixed_types_and_are_never_reused(make):
    env = make(max_steps=9)
    first = env.reset(seed=0)
    kept, copies = [first], [copy.deepcopy(first)]
    for action in actions_for(env, 30):
        kept += play(env, [action])
        copies += copy.deepcopy(kept[len(copies) :])
    assert_same(kept, copies)
    for observation, *outcome, info in kept:
        assert observation in env.observation_space
        assert [type(value) for value in outcome] in ([], [float, bool, bool])
        layouts = [
            {key: (np.shape(value), np.asarray(value).dtype) for key, value in each.items()}
            for each in (info, first[1])
        ]
        assert layouts[0] == layouts[1]


def test_a_seed_decides_this_episode_and_the_following(make):
    def run(seed):
        env = make(max_steps=7)
        return [env.reset(seed=seed), *play(env, actions_for(env, 30))], env.unwrapped.get_state()

    assert_same(run(3)[0], run(3)[0])
    assert run(3)[1] == run(3)[1]
    assert run(3)[1] != run(4)[1]


@pytest.mark.parametrize("limit", ["max_steps", "max_episode_steps"])
def test_the_step_limit_truncates(make, limit):
    env = make(**{limit: 2})
    endings = set()
    for seed in range(20):
        env.reset(seed=seed)
        first, second = actions_for(env, 2, seed)
        _, _, terminated, truncated, _ = env.step(first)
        assert not truncated
        if not terminated:
            endings.add(env.step(second)[2:4])
    assert (False, True) in endings
    assert (False, False) not in endings


def test_gymnasiums_limit_sets_ours_unless_max_steps_is_given(case, make):
    env_id, settings = case
    usual, spec = make().unwrapped.max_steps, make(max_episode_steps=123_456).spec
    for env, expected in (
        (make(max_episode_steps=123_456), 123_456),
        (gymnasium.make(spec), 123_456),
        (pickle.loads(pickle.dumps(make(max_episode_steps=3))), 3),
        (make(max_episode_steps=123_456, max_steps=1500), 1500),
        (make(max_episode_steps=-1), usual),
    ):
        assert env.unwrapped.max_steps == expected
    for mode in (None, "sync"):
        envs = gymnasium.make_vec(env_id, 2, mode, max_episode_steps=123_456, **settings)
        inner = envs.envs[0].unwrapped if hasattr(envs, "envs") else envs.simulation
        assert inner.max_steps == 123_456


def test_an_episode_runs_as_long_as_its_spec_says():
    single = gymnasium.make("gridnav/MAPF-v0", max_episode_steps=1000)
    batch = gymnasium.make_vec("gridnav/MAPF-v0", 2, max_episode_steps=1000)
    for env in (single, batch):
        env.reset(seed=0)
        waits = np.zeros(env.action_space.shape, int)
        assert [np.any(env.step(waits)[3]) for _ in range(1000)] == [False] * 999 + [True]


def test_the_limit_of_a_users_own_environment_does_not_reach_ours_inside_it():
    class Skipping(gymnasium.Env):
        def __init__(self):
            self.inner = MazeEnv()

    spec = EnvSpec("Skipping-v0", Skipping, max_episode_steps=9, disable_env_checker=True)
    assert gymnasium.make(spec).unwrapped.inner.max_steps == 400


def test_assigning_np_random_starts_a_new_stream(make):
    def run(seed, first_seed):
        env = make(max_steps=5)
        if first_seed is not None:
            env.reset(seed=first_seed)
        env.np_random = np.random.default_rng(seed)
        return env.reset(), play(env, actions_for(env, 12)), env.unwrapped.get_state()

    assert_same(run(7, 0)[:2], run(7, None)[:2])
    assert run(7, 0)[2] == run(7, 1)[2] != run(8, 1)[2]


def test_the_vector_envs_np_random_follows_its_seed_and_can_be_assigned():
    def run(seed, generator_seed):
        envs = gymnasium.make_vec("gridnav/Maze-v0", 3)
        if seed is not None:
            envs.reset(seed=seed)
            assert envs.np_random_seed == seed
            assert envs.np_random.random() == np.random.default_rng(seed).random()
        envs.np_random = np.random.default_rng(generator_seed)
        return envs.reset()[0]["maze"].tobytes()

    assert run(1, 7) == run(2, 7) == run(None, 7) != run(1, 8)


class Intruding:
    """An action that lets another thread make some calls while it is being read."""

    def __init__(self, action, calls):
        self.action, self.calls = action, calls

    def __array__(self, *_, **__):
        with ThreadPoolExecutor(1) as pool:
            while self.calls:
                with pytest.raises(RuntimeError, match="another thread"):
                    pool.submit(self.calls.pop()).result()
        return np.asarray(self.action)


def test_a_second_thread_gets_an_error(case, make):
    env = make(render_mode="rgb_array").unwrapped
    for face in [env, *[gymnasium.make_vec(case[0], 2, **case[1])] * is_compiled(case[0])]:
        face.reset(seed=0)
        action = face.action_space.sample()
        calls = [face.reset, face.expert_action, face.action_masks, face.render]
        calls.append(functools.partial(face.step, action))
        if face is env:
            calls += [env.observe, env.get_state, functools.partial(env.set_state, env.state)]
        face.step(Intruding(action, calls))
        assert not calls
        with ThreadPoolExecutor(1) as pool:
            pool.submit(face.reset).result()


@pytest.mark.slow
def test_two_threads_that_race_on_one_environment_do_not_crash_it():
    code = """
import threading, gymnasium, gym_gridnav
env, refused = gymnasium.make("gridnav/Maze-v0", height_range=(2, 99), width_range=(2, 99)), []
env.reset()

def work():
    for _ in range(3000):
        try:
            env.reset()
        except RuntimeError:
            refused.append(1)

threads = [threading.Thread(target=work) for _ in range(2)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(len(refused) > 0)
"""
    assert run_python("-c", code) == "True\n"


def test_nothing_works_before_reset(make):
    env = make(render_mode="rgb_array").unwrapped
    for call in (lambda: env.step(env.action_space.sample()), env.render, env.get_state):
        with pytest.raises(ResetNeeded):
            call()


def test_stepping_on_after_the_end_warns(make):
    env = make(max_steps=1)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    with pytest.warns(UserWarning, match="after the episode ended"):
        env.step(env.action_space.sample())


def episode(env, seed, policy):
    """The return, and the last transition. The policy is told the number of the step."""
    env.reset(seed=seed)
    total, t = 0, 0
    while not any((transition := env.step(policy(t)))[2:4]):
        total, t = total + transition[1], t + 1
    return total + transition[1], transition


def rivals(env, expert_actions):
    """Each key held down, from the start and from late on the expert's way; and chance."""
    length = len(expert_actions)
    for control, lead in itertools.product(env.controls(), (0, length * 3 // 4, length - 1)):
        yield lambda t, key=control.action, lead=lead: expert_actions[t] if t < lead else key
    env.action_space.seed(0)
    yield lambda _: env.action_space.sample()


def endings(env, seed):
    """The expert's episode, and then those of its rivals in the same world."""
    taken = []
    yield episode(env, seed, lambda _: taken.append(env.expert_action()) or taken[-1])
    for policy in rivals(env, taken):
        yield episode(env, seed, policy)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", IDS)
def test_any_success_earns_more_than_dying_crashing_or_standing_still(env_id):
    env = gymnasium.make(env_id).unwrapped
    for seed in range(2):
        (best, expert), *others = endings(env, seed)
        assert expert[4]["is_success"]
        wins = [total for total, last in others if last[2] and last[4]["is_success"]]
        losses = [total for total, last in others if not last[4]["is_success"]]
        assert min([best, *wins]) > max(losses)


@pytest.mark.filterwarnings("ignore:.*after the episode ended")
def test_an_episode_that_has_terminated_stays_as_it_ended(make):
    env, twin = make(max_steps=600).unwrapped, make(max_steps=600).unwrapped
    for _, (observation, _, terminated, _, info) in itertools.islice(endings(env, 0), 6):
        if not terminated:
            continue
        state = env.get_state()
        twin.set_state(type(state).deserialize(through_json(state.serialize())))
        for action in actions_for(env, 5):
            assert_same(env.step(action), (observation, 0.0, True, False, info))
            *outcome, restored_info = twin.step(action)
            assert_same(outcome, [observation, 0.0, True, False])
            assert restored_info["is_success"] == info["is_success"]
        assert env.get_state() == twin.get_state() == state


def test_no_game_takes_the_state_of_another():
    names = ["MAPF", "Maze", "KeyDoor", "Beacon", "Freeway", "Platformer", "RandomMini"]
    names += ["MazeExplorerEat", "MazeExplorerExplore"]
    envs = [gymnasium.make(f"gridnav/{name}-v0").unwrapped for name in names]
    for env in envs:
        env.reset(seed=0)
    for env, other in itertools.permutations(envs, 2):
        state = env.state
        with pytest.raises(StateError):
            env.set_state(other.state)
        assert env.state == state


@pytest.mark.parametrize(
    "transport",
    [
        lambda state: state,
        lambda state: pickle.loads(pickle.dumps(state)),
        lambda state: type(state).deserialize(state.serialize()),
        lambda state: type(state).deserialize(through_json(state.serialize())),
    ],
    ids=["itself", "pickle", "serialize", "json"],
)
def test_snapshots_restore_everything(make, transport):
    env = mid_episode(make, render_mode="rgb_array")
    state, frame, observation = env.unwrapped.get_state(), env.render(), env.unwrapped.observe()
    actions = actions_for(env, 40)
    future = play(env, actions)
    for other in (env, make(max_steps=12, render_mode="rgb_array")):
        other.unwrapped.set_state(transport(state))
        assert other.unwrapped.get_state() == state
        assert_same(other.render(), frame)
        assert_same(other.unwrapped.observe(), observation)
        assert_same(play(other, actions), future)


def test_bad_snapshots_are_refused(make):
    env = mid_episode(make).unwrapped
    state = env.get_state()
    data = state.serialize()
    damaged = [None, {}, {**data, "version": 99}, {**data, "t": -1}, {**data, "extra": 1}]
    damaged += [{key: value for key, value in data.items() if key != lost} for lost in data]
    for bad in damaged:
        with pytest.raises(ValueError, match="state"):
            type(state).deserialize(bad)
    with pytest.raises(ValueError, match="expected a"):
        env.set_state(data)
    assert env.get_state() == state


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("render_mode", ["rgb_array", "human"])
def test_copies_go_on_alike_and_apart(make, clone, render_mode):
    env = make(max_steps=12, render_mode=render_mode)
    env.metadata["render_fps"] = 10_000
    env.reset(seed=1)
    play(env, actions_for(env, 3))
    env.render()
    env.unwrapped.expert_action()
    twin, actions = clone(env), actions_for(env, 20)
    assert_same(play(twin, actions), play(env, actions))
    env.close()
    twin.close()


def test_a_rejected_action_changes_nothing(make):
    env = mid_episode(make)
    state, good = env.unwrapped.get_state(), np.asarray(env.action_space.sample())
    out_of_range = [] if is_continuous(env) else [good + 100, good - 100, good + 0.5]
    for bad in (*out_of_range, good * np.nan, [good] * 2, None, "up", 2**70):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    assert env.unwrapped.get_state() == state


def test_bad_settings_and_options_are_named(make):
    for name, value in (("max_steps", 0), ("max_steps", 2.5), ("max_steps", "9")):
        with pytest.raises(ValueError, match=name):
            make(**{name: value})
    with pytest.raises(ValueError, match="colour"):
        make().reset(options={"colour": "red"})


def test_the_expert_is_reproducible_and_changes_nothing(make):
    env, twin = mid_episode(make).unwrapped, make(max_steps=12).unwrapped
    for step in range(15):
        state = env.get_state()
        action = env.expert_action()
        assert action in env.action_space
        assert env.get_state() == state
        assert_same(env.expert_action(), action)
        if step % 4 == 2:
            twin = pickle.loads(pickle.dumps(twin))
        twin.set_state(state)
        assert_same(twin.expert_action(), action)
        play(env, [action])


def test_the_expert_beats_chance(make):
    def total(policy):
        env, result = make(), 0.0
        env.action_space.seed(0)
        for seed in range(3):
            env.reset(seed=seed)
            for t in itertools.count():
                _, reward, terminated, truncated, _ = env.step(policy(env))
                result += reward * 0.999**t
                if terminated or truncated:
                    break
        return result

    assert total(lambda env: env.unwrapped.expert_action()) > total(
        lambda e: e.action_space.sample()
    )


def test_masks_and_keys_fit_the_action_space(make):
    env = mid_episode(make).unwrapped
    space = env.action_space
    assert len(env.get_keys_to_action()) >= 2
    assert all(action in space for action in env.get_keys_to_action().values())
    if is_continuous(env):
        return
    masks = env.action_masks()
    assert masks.dtype == np.bool_
    assert masks.shape == (*space.shape, getattr(space, "n", None) or space.nvec[0])
    assert masks.any(axis=-1).all()


def test_frames_keep_their_size_and_show_change(make):
    env = make(render_mode="rgb_array")
    text_env = make(render_mode="ansi") if "ansi" in env.metadata["render_modes"] else None
    frames, texts = [], set()
    for seed in range(4):
        for each in filter(None, (env, text_env)):
            each.reset(seed=seed)
            play(each, [each.unwrapped.expert_action()] * seed)
        frames.append(env.render())
        texts.add(text_env and text_env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {(frames[0].shape, "uint8")}
    assert len({frame.tobytes() for frame in frames}) > 1
    assert len(texts) > 1 or "ansi" not in env.metadata["render_modes"]


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("threads", "limits"),
    [(1, {"max_steps": 9}), (3, {"max_steps": 30, "max_episode_steps": 11})],
)
def test_the_native_vector_env_equals_the_stock_one(case, mode, threads, limits):
    env_id, settings = case[0], {**case[1], **limits}
    native = gymnasium.make_vec(env_id, 5, autoreset_mode=mode, num_threads=threads, **settings)
    stock = gymnasium.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **settings)
    assert (type(native).__name__ == "NativeVectorEnv") == is_compiled(env_id)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == stock.observation_space
    assert native.action_space == stock.action_space

    def both(method, *arguments, **keywords):
        results = [
            getattr(each, method)(*arguments, **copy.deepcopy(keywords)) for each in (native, stock)
        ]
        assert_same(*results)
        return results[0]

    both("reset", seed=7)
    for step, actions in enumerate(actions_for(native, 60)):
        if not is_continuous(native):
            assert_same(native.action_masks(), np.stack(stock.call("action_masks")))
        # The experts that search in Python are slow, and a batch only asks them in turn.
        if step % 3 and (step in (1, 2, 41) or (is_compiled(env_id) and not is_continuous(native))):
            actions = native.expert_action()
            assert_same(actions, np.array(stock.call("expert_action")))
        _, _, terminated, truncated, _ = both("step", actions)
        if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            with pytest.raises(ResetNeeded):
                native.step(actions)
            both("reset", options={"reset_mask": terminated | truncated})
        if step == 20:
            both("reset", seed=[1, None, 3, None, 5], options={"reset_mask": np.arange(5) < 3})
        if step == 40:
            both("reset")
            native = pickle.loads(pickle.dumps(native))
    native.close()


def test_the_vector_env_renders_and_refuses_bad_input(case):
    env_id, settings = case[0], {**case[1], "render_mode": "rgb_array"}
    native = gymnasium.make_vec(env_id, 2, **settings)
    stock = gymnasium.make_vec(env_id, 2, "sync", **settings)
    with pytest.raises(ResetNeeded):
        native.step(native.action_space.sample())
    for envs in (native, stock):
        envs.reset(seed=0)
    good = native.action_space.sample()
    for bad in (good * np.nan if is_continuous(native) else good + 100, good[:1], good[0]):
        with pytest.raises(ValueError, match="action"):
            native.step(bad)
    with pytest.raises(ValueError, match="seeds"):
        native.reset(seed=[1, 2, 3])
    with pytest.raises(ValueError, match="reset_mask"):
        native.reset(options={"reset_mask": np.zeros(2, bool)})
    assert_same(native.render(), stock.render())


@pytest.mark.slow
@pytest.mark.parametrize("env_id", IDS)
def test_trains_under_stable_baselines3(env_id):
    from stable_baselines3 import PPO

    env = with_features(gymnasium.make(env_id, max_steps=20))
    policy = documented_policy(env.observation_space)
    model = PPO(policy, env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(64)
    assert len(model.ep_info_buffer) >= 3
    env.step(model.predict(env.reset(seed=0)[0])[0])


@pytest.mark.slow
def test_importing_loads_no_compiler_and_only_drawing_loads_pygame():
    code = """
import sys, gymnasium, gym_gridnav
print(sorted({"numba", "pygame"} & set(sys.modules)))
ids = [env_id for env_id in gymnasium.registry if "gridnav/" in env_id]
envs = [gymnasium.make(env_id, render_mode="rgb_array") for env_id in ids]
for env in envs:
    env.reset()
    env.step(env.unwrapped.expert_action())
print("pygame" in sys.modules, {env.render().ndim for env in envs})
"""
    assert run_python("-c", code, SDL_VIDEODRIVER=None, DISPLAY=None) == "[]\nFalse {3}\n"
