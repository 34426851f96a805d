import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from gym_gridnav.adapters.features import with_features
from gym_gridnav.adapters.sb3 import NativeVecEnv, make_vec_env
from gym_gridnav.adapters.sb3_files import parts_of
from gym_gridnav.adapters.sb3_models import SavedModel
from gym_gridnav.envs.registry import ENVIRONMENTS
from tests.helpers import SAMPLE_IDS, assert_same, documented_policy, run_python

MAPF = "gridnav/MAPF-v0"


def plain(result):
    """Without what differs by right: the clock, and the type of dict."""
    observations, rewards, dones, infos = result
    for info in infos:
        info.get("episode", {}).pop("t", None)
    return (
        dict(observations) if isinstance(observations, dict) else observations,
        rewards,
        dones,
        infos,
    )


def in_floats(observation):
    """Of an id's default observation."""
    if isinstance(observation, dict):
        return {key: in_floats(part) for key, part in observation.items()}
    is_image = observation.dtype == np.uint8 and observation.ndim == 3
    return observation if is_image else observation.astype(np.float32)


@pytest.mark.parametrize("env_id", SAMPLE_IDS)
def test_the_vec_env_equals_dummy_vec_env(env_id):
    ours = make_vec_env(env_id, 3, seed=5, max_steps=7)

    def make():
        env = with_features(gymnasium.make(env_id, max_steps=7))
        return Monitor(TransformObservation(env, in_floats, ours.observation_space))

    theirs = DummyVecEnv([make] * 3)
    theirs.seed(5)
    assert isinstance(ours, NativeVecEnv) == ENVIRONMENTS[env_id].compiled
    assert_same(*(plain((envs.reset(), 0, 0, envs.reset_infos)) for envs in (ours, theirs)))
    ours.action_space.seed(0)
    for _ in range(30):
        if not isinstance(ours.action_space, gymnasium.spaces.Box):
            assert_same(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        assert_same(plain(ours.step(actions)), plain(theirs.step(actions)))
        assert_same(ours.reset_infos, theirs.reset_infos)


@pytest.mark.parametrize("on_goal", ["stay", "vanish", "respawn"])
def test_a_shared_policy_gives_each_agent_its_own_row(on_goal):
    settings = {"size": 4, "num_agents": 3, "max_steps": 5, "on_goal": on_goal}
    rows = make_vec_env(MAPF, 2, seed=5, shared_policy=True, **settings)
    singles = [gymnasium.make(MAPF, **settings) for _ in range(2)]
    first = [env.reset(seed=5 + i)[0] for i, env in enumerate(singles)]
    assert_same(rows.reset(), np.concatenate(first, dtype=np.float32))
    returns = np.zeros((2, 3))
    for _ in range(40):
        masks, actions = rows.env_method("action_masks"), np.array(rows.env_method("expert_action"))
        assert_same(np.array(masks), np.concatenate([env.action_masks() for env in singles]))
        observations, rewards, dones, infos = rows.step(actions)
        for index, env in enumerate(singles):
            own = slice(3 * index, 3 * index + 3)
            seen, _, terminated, truncated, info = env.step(actions[own])
            returns[index] += info["rewards"]
            assert rewards[own] == pytest.approx(info["rewards"])
            assert dones[own].tolist() == [terminated or truncated] * 3
            assert [row["is_success"] for row in infos[own]] == info["successes"].tolist()
            assert [row["TimeLimit.truncated"] for row in infos[own]] == [truncated] * 3
            if terminated or truncated:
                assert np.array_equal([row["terminal_observation"] for row in infos[own]], seen)
                assert [row["episode"]["r"] for row in infos[own]] == pytest.approx(returns[index])
                seen, returns[index] = env.reset()[0], 0
            assert np.array_equal(observations[own], seen)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        *((env_id, {}) for env_id in SAMPLE_IDS),
        (MAPF, {"shared_policy": True}),
        (MAPF, {"observation": "global"}),
        ("gridnav/KeyDoor-v0", {"observation": "window"}),
        ("gridnav/Beacon-v0", {"observation": "tiles"}),
    ],
)
@pytest.mark.parametrize("wrap", [VecNormalize, lambda envs: VecFrameStack(envs, 2)])
def test_wrapped_observations_have_the_type_that_training_stores(env_id, settings, wrap):
    envs = wrap(make_vec_env(env_id, 2, seed=0, max_steps=2, **settings))
    envs.reset()
    for _ in range(2):
        seen, _, _, infos = envs.step(np.array([envs.action_space.sample()] * envs.num_envs))
        if "terminal_observation" in infos[0]:
            break
    for key, space in parts_of(envs.observation_space).items():
        for values in (parts_of(seen)[key][0], parts_of(infos[0]["terminal_observation"])[key]):
            assert (values.dtype, values.shape) == (space.dtype, space.shape)


def test_get_attr_gives_each_row_its_own_environments_value():
    rows = make_vec_env(MAPF, 2, seed=3, shared_policy=True, num_agents=2)
    rows.reset()
    singles = [gymnasium.make(MAPF, num_agents=2).unwrapped for _ in range(2)]
    for seed, env in enumerate(singles, 3):
        env.reset(seed=seed)
    assert rows.get_attr("state") == [env.state for env in singles for _ in range(2)]
    assert rows.get_attr("state", 2) == [singles[1].state]
    assert rows.get_attr("num_agents") == [2] * 4
    masks = [method() for method in rows.get_attr("action_masks")]
    assert np.array_equal(masks, np.concatenate([env.action_masks() for env in singles]))
    assert np.array_equal(rows.get_attr("observe")[3](), singles[1].observe())
    for name in ("engine", "unwrapped", "np_random", "np_random_seed"):
        with pytest.raises(AttributeError, match="no separate environments"):
            rows.get_attr(name)


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="shared_policy"):
        make_vec_env("gridnav/Maze-v0", shared_policy=True)
    with pytest.raises(ValueError, match="'local', 'guided' or 'intent'"):
        make_vec_env(MAPF, shared_policy=True, observation="global")
    with pytest.raises(ValueError, match="cannot be changed"):
        make_vec_env(MAPF).set_attr("max_steps", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "env_id", "shared"),
    [
        (PPO, MAPF, True),
        (MaskablePPO, MAPF, True),
        (MaskablePPO, MAPF, False),
        (DQN, MAPF, True),
        (MaskablePPO, "gridnav/Maze-v0", False),
        (DQN, "gridnav/KeyDoor-v0", False),
        (MaskablePPO, "gridnav/Beacon-v0", False),
        (DQN, "gridnav/MazeExplorerEat-v0", False),
        (PPO, "gridnav/RandomMini-v0", False),
    ],
)
def test_training_and_loading_without_unpickling(algorithm, env_id, shared, tmp_path, monkeypatch):
    envs = make_vec_env(env_id, 2, shared_policy=shared, max_steps=10)
    policy = documented_policy(envs.observation_space)
    sizes = (
        {"buffer_size": 200, "learning_starts": 8}
        if algorithm is DQN
        else {"n_steps": 16, "batch_size": 32, "n_epochs": 1}
    )
    model = algorithm(policy, envs, seed=0, **sizes).learn(16 * envs.num_envs)
    assert model.ep_info_buffer
    assert len(evaluate_policy(model, model.get_env(), 2, return_episode_rewards=True)[0]) == 2
    model.save(tmp_path / "model.zip")

    monkeypatch.setattr("cloudpickle.loads", None)
    env = gymnasium.make(env_id, **({"num_agents": 3, "map": "rooms"} if shared else {}))
    seen, _ = env.reset(seed=0)
    act = SavedModel((tmp_path / "model.zip").read_bytes(), env).policy(seed=1)
    actions = [act(seen) for _ in range(20)]
    model.set_random_seed(1)
    masks = {"action_masks": env.unwrapped.action_masks()} if algorithm is MaskablePPO else {}
    assert np.array_equal(actions, [model.policy.predict(seen, **masks)[0] for _ in range(20)])
    env.step(actions[0])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_worker_processes_with_a_cold_cache(method, tmp_path):
    (tmp_path / "main.py").write_text(f"""
import gymnasium, numpy as np

def make():
    return gymnasium.make("gym_gridnav:gridnav/Maze-v0", observation="window")

if __name__ == "__main__":
    from stable_baselines3.common.vec_env import SubprocVecEnv
    theirs = SubprocVecEnv([make] * 2, start_method={method!r})
    theirs.seed(0)
    theirs.reset()
    others = gymnasium.vector.AsyncVectorEnv([make] * 2, context={method!r})
    native = gymnasium.make_vec("gridnav/Maze-v0", 2, observation="window", num_threads=2)
    others.reset(seed=0), native.reset(seed=0)
    seen = [envs.step(np.array([4, 4]))[0] for envs in (theirs, others, native)]
    print(len({{each.tobytes() for each in seen}}))
    theirs.close(), others.close()
""")
    assert run_python(tmp_path / "main.py", NUMBA_CACHE_DIR=tmp_path / "cache") == "1\n"
