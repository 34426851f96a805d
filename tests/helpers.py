import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
from PIL import Image, ImageSequence

from gym_gridnav.envs.registry import ENVIRONMENTS
from gym_gridnav.io.suites import SUITES

ROOT = Path(__file__).parent.parent
# MiniGrid's ids share one class and one rule set, so a few stand for all in the slower tests.
SAMPLE_IDS = [
    *(env_id for env_id in ENVIRONMENTS if "MiniGrid" not in env_id),
    "gridnav/MiniGrid-Dynamic-Obstacles-6x6-v0",
    "gridnav/MiniGrid-BlockedUnlockPickup-v0",
]


def grid_of(*rows):
    return np.array([[letter == "@" for letter in row] for row in rows], np.uint8)


def assert_same(ours, theirs):
    """Equal in structure, type, shape and value."""
    assert type(ours) is type(theirs)
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert_same(ours[key], theirs[key])
    elif isinstance(ours, tuple | list) or getattr(ours, "dtype", None) == np.object_:
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def documented_policy(space):
    """The name of the Stable-Baselines3 policy that the manual gives for an observation space."""
    if isinstance(space, gymnasium.spaces.Dict):
        return "MultiInputPolicy"
    return "CnnPolicy" if space.high.max() == 255 else "MlpPolicy"


def through_json(data):
    """With lists for arrays."""
    return json.loads(json.dumps(data, default=np.ndarray.tolist))


def read_gif(path):
    """The frames as RGB arrays, and their delays in milliseconds."""
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        pairs = [
            (np.array(frame.convert("RGB")), frame.info["duration"])
            for frame in ImageSequence.Iterator(image)
        ]
    return [frame for frame, _ in pairs], [delay for _, delay in pairs]


def run_python(*arguments, cwd=ROOT, **variables):
    """The output of a new Python process. A variable set to None is removed."""
    env = {
        name: str(value) for name, value in {**os.environ, **variables}.items() if value is not None
    }
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_suite(monkeypatch, name, rows, seeds=1):
    """One map stands in for all of a POGEMA set. Returns its file."""
    for suite in (f"pogema-{name}", f"pogema-lifelong-{name}"):
        monkeypatch.setitem(SUITES, suite, SUITES[suite]._replace(maps=1, seeds=seeds))
    monkeypatch.setenv("GRIDNAV_DATA", "official")
    file = Path("official/pogema", SUITES[suite].folder, "maps.yaml")
    file.parent.mkdir(parents=True)
    file.write_text('"only": |-\n' + "".join(f"  {row}\n" for row in rows))
    return file
