"""A policy that is trained here does as well in the real package."""

import pytest
import torch
from stable_baselines3 import PPO

from gym_gridnav import evaluate
from gym_gridnav.adapters.features import with_features
from gym_gridnav.adapters.sb3 import make_vec_env
from tests.minigrid_tasks.pairs import imported, pair

pytestmark = pytest.mark.slow


def test_a_trained_policy_scores_the_same_in_both(tmp_path):
    name = "MiniGrid-Empty-Random-5x5-v0"
    torch.set_num_threads(1)
    envs = make_vec_env(f"gridnav/{name}", 32)
    model = PPO("MlpPolicy", envs, 3e-3, n_steps=16, batch_size=256, n_epochs=4, gamma=0.9, seed=0)
    model.learn(15_000).save(saved := tmp_path / "model.zip")

    out = tmp_path / "scores.csv"
    report = evaluate(saved, envs=[f"gridnav/{name}", name], seeds=60, workers=1, out=out)
    again = evaluate(saved, envs=name, seeds=60, workers=1, out=out, resume=True)
    assert again.episodes == report.episodes[60:]
    assert {row["task"] for row in report.summary} == {f"gridnav/{name}", name}
    ours, theirs = (row["return"]["mean"] for row in report.summary)
    assert ["success" in row for row in report.summary] == [True, False]  # The real one is silent.
    assert ours > 0.9
    assert theirs == pytest.approx(ours, abs=0.02)

    env, real = map(with_features, pair(name))
    for seed in range(5):
        seen, ended = imported(env.unwrapped, real, seed), False
        while not ended:
            action = int(model.predict(seen)[0])
            (seen, reward, ended, *_), expected = env.step(action), real.step(action)
            assert (seen.tolist(), reward, ended) == (expected[0].tolist(), *expected[1:3])


@pytest.mark.parametrize(
    ("observation", "policy"),
    [("image", "MlpPolicy"), ("full", "MlpPolicy"), ("pixels", "MultiInputPolicy")],
)
def test_models_of_every_observation_can_be_evaluated(observation, policy, tmp_path):
    env_id, settings = "gridnav/MiniGrid-Fetch-5x5-N2-v0", {"observation": observation}
    model = PPO(policy, make_vec_env(env_id, 2, **settings), n_steps=8, batch_size=16, n_epochs=1)
    model.learn(16).save(saved := tmp_path / "model.zip")
    (row,) = evaluate(saved, envs=env_id, seeds=2, settings=settings, workers=1).summary
    assert (row["episodes"], row["failed"]) == (2, 0)
