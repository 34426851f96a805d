"""A saved model acts as it did in training, or is refused with the reason."""

import json
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize, VecTransposeImage

from gym_gridnav.adapters import inert
from gym_gridnav.adapters.sb3 import make_vec_env
from gym_gridnav.adapters.sb3_models import SavedModel
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

MAZE, EAT = ("gridnav/Maze-v0", {}), ("gridnav/MazeExplorerEat-v0", {})
ROBOT = "gridnav/RandomMini-v0", {"observation": "state"}
PIXELS = "gridnav/KeyDoor-v0", {"pixel_size": 40}


class Own(torch.nn.ReLU):
    pass


def rewards_only(envs):
    return VecNormalize(envs, norm_obs=False)


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains briefly. Returns the model, its file's bytes, its normaliser's and an environment."""

    def run(algorithm, task, wrap=lambda envs: envs, policy="MlpPolicy", options=(), **arguments):
        envs = wrap(make_vec_env(task[0], 2, **task[1]))
        if isinstance(envs.observation_space, gymnasium.spaces.Dict):
            policy = "MultiInputPolicy"
        arguments |= {
            PPO: {"n_steps": 16, "batch_size": 32, "n_epochs": 1},
            A2C: {},
        }.get(algorithm, {"buffer_size": 64})
        model = algorithm(policy, envs, seed=0, policy_kwargs=dict(options), **arguments).learn(32)
        if algorithm is not SAC and algorithm is not DQN:  # so that actions depend on what it sees
            model.policy.action_net.weight.data *= 100
        model.save(tmp_path / "model.zip")
        normalizer = None
        if isinstance(envs, VecNormalize):
            envs.save(tmp_path / "normalizer.pkl")
            normalizer = (tmp_path / "normalizer.pkl").read_bytes()
        env = gymnasium.make(task[0], **task[1])
        return model, (tmp_path / "model.zip").read_bytes(), normalizer, env

    return run


def assert_acts_alike(saved, model, env, prepare=lambda seen: seen):
    views = [env.reset(seed=seed)[0] for seed in range(12)]
    ours = list(map(saved.policy(seed=1), views))
    torch.manual_seed(1)
    if model.use_sde:
        model.policy.reset_noise()
    assert np.array_equal(ours, [model.policy.predict(prepare(seen))[0] for seen in views])


@pytest.mark.parametrize(
    ("algorithm", "task", "arguments"),
    [
        (A2C, MAZE, {}),
        (
            PPO,
            EAT,
            {"options": {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [8], "vf": []}}},
        ),
        (PPO, EAT, {"options": {"activation_fn": torch.nn.PReLU, "net_arch": [np.int64(8)]}}),
        (DQN, EAT, {"options": {"optimizer_class": torch.optim.AdamW}}),
        (PPO, ROBOT, {"use_sde": True}),
        (PPO, EAT, {"wrap": rewards_only}),
        (DQN, MAZE, {"wrap": rewards_only}),
    ],
)
def test_usual_options_need_nothing_more(train, algorithm, task, arguments):
    model, contents, _, env = train(algorithm, task, **arguments)
    assert_acts_alike(SavedModel(contents, env), model, env)


@pytest.mark.parametrize(
    ("algorithm", "task", "wrap"),
    [
        (PPO, MAZE, VecNormalize),
        (DQN, EAT, VecNormalize),
        (A2C, ROBOT, VecNormalize),
        (PPO, PIXELS, VecNormalize),
        (
            PPO,
            ("gridnav/RandomMini-v0", {}),
            lambda envs: VecNormalize(envs, norm_obs_keys=["path"]),
        ),
    ],
)
def test_normalised_observations_need_the_normaliser(train, algorithm, task, wrap):
    model, contents, normalizer, env = train(algorithm, task, wrap)
    with pytest.raises(ValueError, match=r"normalised observations.*--vec_normalize"):
        SavedModel(contents, env)
    prepare = model.get_vec_normalize_env().normalize_obs
    assert_acts_alike(SavedModel(contents, env, normalizer), model, env, prepare)


def test_a_cnn_on_normalised_pixels(train):
    model, contents, normalizer, env = train(
        PPO,
        PIXELS,
        lambda envs: VecNormalize(VecTransposeImage(envs)),
        "CnnPolicy",
        {"normalize_images": False},
    )
    saved, normalize = SavedModel(contents, env, normalizer), model.env.normalize_obs
    assert_acts_alike(saved, model, env, lambda seen: normalize(seen.transpose(2, 0, 1)))


def test_where_normalising_would_not_show_the_user_must_say(train):
    model, contents, normalizer, env = train(PPO, ROBOT, rewards_only)
    with pytest.raises(ValueError, match="may have been"):
        SavedModel(contents, env)
    for answer in (False, normalizer):
        assert_acts_alike(SavedModel(contents, env, answer), model, env)


def test_a_wrong_normaliser_is_refused(train):
    _, plain, _, env = train(PPO, EAT)
    _, normalised, own, _ = train(PPO, EAT, VecNormalize)
    others = [train(PPO, MAZE, VecNormalize)[2], train(PPO, EAT, rewards_only)[2]]
    for contents, normalizer in [(plain, own), *((normalised, other) for other in others)]:
        with pytest.raises(ValueError, match="not the one"):
            SavedModel(contents, env, normalizer)
    with pytest.raises(ValueError, match="was trained on normalised"):
        SavedModel(normalised, env, False)
    for damaged in (b"", own[:200], plain):
        with pytest.raises(ValueError, match=r"not a file that VecNormalize\.save wrote"):
            SavedModel(normalised, env, damaged)


@pytest.mark.parametrize(
    ("algorithm", "task", "arguments", "cause"),
    [
        (PPO, EAT, {"wrap": lambda envs: VecFrameStack(envs, 4)}, "4 stacked frames"),
        (PPO, EAT, {"options": {"activation_fn": Own}}, "activation_fn is code"),
        (PPO, EAT, {"options": {"activation_fn": lambda: Own()}}, "activation_fn is code"),
        (SAC, ROBOT, {}, "from stable_baselines3.sac"),
    ],
)
def test_other_models_are_refused_with_the_reason(train, algorithm, task, arguments, cause):
    _, contents, _, env = train(algorithm, task, **arguments)
    with pytest.raises(ValueError, match=cause):
        SavedModel(contents, env)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("--obs_radius 2", "shape (3, 3, 3), not (3, 5, 5)"),
        ("--obs_radius 1 --motion 8", "Discrete(5), not Discrete(9)"),
        ("--env Maze", "another observation"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_before_any_work(gridnav, workdir, settings, cause):
    model = ROOT / "tests/stored/0.2.0/model-shared.zip"
    (workdir / "a.zip").write_bytes(model.read_bytes())
    status, _, errors = gridnav(f"evaluate --policy a.zip {settings} --out a.csv")
    assert (status, cause in errors, (workdir / "a.csv").exists()) == (2, True, False)


def test_the_command_takes_the_normaliser_and_remembers_it(gridnav, workdir, train):
    model, *_ = train(PPO, EAT, VecNormalize)
    line = "evaluate --policy model.zip --env MazeExplorerEat --max_steps 3 --seeds 1 --out a.csv"
    status, out, _ = gridnav(f"{line} --vec_normalize normalizer.pkl --json")
    assert (status, json.loads(out)[0]["steps"]["mean"]) == (0, 3)
    model.learn(32).env.save("normalizer.pkl")
    assert "another policy" in gridnav(f"{line} --vec_normalize normalizer.pkl --resume")[2]


def test_training_goes_on_from_a_model_of_0_2_0():
    envs = make_vec_env("gridnav/Maze-v0", 2, height_range=3, width_range=3)
    spaces = {"observation_space": envs.observation_space}
    model = PPO.load(ROOT / "tests/stored/0.2.0/model-maze.zip", envs, custom_objects=spaces)
    assert model.learn(16, reset_num_timesteps=False).num_timesteps == 32


def test_reading_a_pickle_calls_nothing(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    assert inert.read(pickle.dumps(Touch())).origin.endswith("io.open")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("protocol", [4, 5])
def test_arrays_come_out_of_a_pickle_as_they_went_in(protocol):
    block = np.arange(24.0).reshape(2, 3, 4)
    for array in (
        block,
        block.T,
        block.transpose(2, 0, 1),
        block[:, ::2],
        block.astype(">i2"),
        block[0, 0, 1],
    ):
        assert np.array_equal(inert.as_array(inert.read(pickle.dumps(array, protocol))), array)
