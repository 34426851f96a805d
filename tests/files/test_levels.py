import pytest

from gym_gridnav.envs import Tile
from gym_gridnav.io import load_level


def test_the_error_says_when_letter_case_matters():
    legend = {"g": Tile("exit", (0, 200, 0), reward=1, ends=True, wins=True)}
    with pytest.raises(ValueError, match=r"mean 'W'\? Letter case matters .* 'g' and 'G'"):
        load_level(["wwww", "H..g"], legend)
    with pytest.raises(ValueError, match=r"unknown character 'x' .*exit\)$"):
        load_level(["xxxx", "H..g"], legend)
