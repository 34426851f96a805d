"""Python looks up an annotation's names only when asked, so they may be for type checkers alone."""

import inspect
from typing import TYPE_CHECKING

import pytest

import gym_gridnav
from gym_gridnav import envs, io
from gym_gridnav.envs import MazeEnv
from gym_gridnav.envs.engine.settings import setting_names

if TYPE_CHECKING:
    from numpy.typing import NDArray


@pytest.mark.parametrize("module", [gym_gridnav, envs, io])
def test_the_annotations_of_public_functions_resolve(module):
    functions = [x for name in module.__all__ if inspect.isfunction(x := getattr(module, name))]
    assert [inspect.signature(function) for function in functions]


def test_a_users_settings_may_have_annotations_that_do_not_resolve():
    class Mine(MazeEnv):
        def __init__(self, weights: NDArray | None = None, **settings):
            super().__init__(**settings)

    assert "weights" in setting_names(Mine, {})
