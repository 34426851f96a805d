import runpy

import gymnasium
import numpy as np
import pygame
import pytest
from pygame import (
    K_DOWN,
    K_ESCAPE,
    K_LEFT,
    K_RIGHT,
    K_SPACE,
    K_TAB,
    K_UP,
    K_a,
    K_d,
    K_r,
    K_s,
    K_u,
    K_w,
    K_x,
)

from gym_gridnav import MAPFInstance, play_discrete
from gym_gridnav.render.panel import Panel
from tests.helpers import ROOT, SAMPLE_IDS, read_gif, run_python
from tests.keyboard import down, play, scripted, tap, up


@pytest.fixture
def maze():
    return gymnasium.make(
        "gridnav/Maze-v0", render_mode="rgb_array", height_range=[5, 20], width_range=[5, 20]
    )


@pytest.fixture
def status(monkeypatch):
    """The two lines under the picture, for every time that it was drawn."""
    shown, under = [], Panel.under

    def spy(self, frame, lines, alert):
        shown.append(lines)
        return under(self, frame, lines, alert)

    monkeypatch.setattr(Panel, "under", spy)
    return shown


def test_one_step_for_each_tap_however_quick_and_none_while_idle(maze):
    keys = tap(K_UP, K_DOWN, K_LEFT, K_RIGHT, K_w, K_s, K_a, K_d, K_SPACE, pygame.K_p)
    assert play(maze, 3, keys, 3, noop=-1) == [0, 1, 2, 3, 0, 1, 2, 3, 4]
    assert not pygame.display.get_init()


def test_a_held_key_repeats_after_a_delay_until_released(maze):
    assert play(maze, down(K_SPACE), 0.3, up(K_SPACE), 1) == [4]
    assert len(play(maze, down(K_SPACE), 1.4, up(K_SPACE), 1, fps=10)) == 1 + 11


def test_escape_quits(maze):
    assert play(maze, tap(K_UP, K_ESCAPE, K_UP)) == [0]


def test_undo_and_restart(maze, status):
    states = []

    def look():
        states.append(maze.unwrapped.state)

    play(maze, look, tap(K_x), look, tap(K_u, K_u), look, tap(K_r), look, tap(K_u), look)
    assert states[0] == states[2] == states[4] != states[1]
    assert (states[3].t, states[3] == states[0]) == (0, False)
    assert [lines[0] for lines in status[1:3]] == [
        "step 1    reward -0.01    return -0.01",
        "step 0    reward 0    return 0",
    ]


def test_the_ending_is_shown_and_then_a_new_episode_starts(status):
    env = gymnasium.make("gridnav/Maze-v0", height_range=2, width_range=2)
    actions = play(env, down(K_x), 6)
    assert len(actions) <= 3  # The held key does not run on into the next episode.
    total = f"{1.01 - 0.01 * len(actions):.4g}"
    assert [lines[1] for lines in status[-2:]] == [
        "Episode over: success",
        f"Last episode: success, return {total}",
    ]


def test_a_tap_during_the_ending_is_not_lost(status):
    env = gymnasium.make("gridnav/Maze-v0", max_steps=2)
    assert play(env, tap(K_SPACE, K_SPACE, K_SPACE)) == [4, 4, 4]
    assert status[2][1] == "Episode over: out of time"
    assert status[3][0].startswith("step 1 ")


def test_in_mapf_the_player_steers_one_agent_among_experts():
    instance = MAPFInstance(np.zeros((5, 9)), [(0, 0), (2, 0), (4, 0)], [(0, 8), (2, 8), (4, 8)])
    env = gymnasium.make("gridnav/MAPF-v0", instance=instance)
    actions = play(env, tap(K_SPACE, K_TAB, K_LEFT, K_TAB, K_TAB, K_DOWN))
    assert np.array_equal(actions, [[0, 1, 1], [1, 4, 1], [2, 1, 1]])
    assert env.unwrapped.highlighted is None


@pytest.mark.parametrize("env_id", SAMPLE_IDS)
def test_every_id_plays(env_id):
    env = gymnasium.make(env_id)
    key = next(iter(env.unwrapped.get_keys_to_action()))[0]
    assert play(env, tap(key), 0.3, tap(K_x), 0.3, tap(K_u, K_r))


def test_other_peoples_environments():
    env = gymnasium.make("CliffWalking-v1", render_mode="rgb_array")
    keys = {"w": 0, ("right",): 1, K_r: 2, "ad": 3}
    script = tap(K_w, K_RIGHT, K_r, K_u, K_x, K_d) + down(K_a) + tap(K_d) + up(K_a)
    assert play(env, script, 1, keys_to_action=keys) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="keys_to_action"):
        play(env)


def test_real_time_ticks_while_a_key_is_held_and_keeps_taps(maze):
    options = {"real_time": True, "fps": 10}
    assert play(maze, 0.15, down(K_UP), 0.5, up(K_UP), 0.1, **options) == [4] * 2 + [0] * 5 + [4]
    assert play(maze, 0.05, tap(K_UP, K_DOWN), 0.3, noop=-1, **options) == [-1, 0, 1, -1]


def test_zoom(maze):
    sizes = []
    for zoom in (1, 2):
        play(maze, lambda: sizes.append(pygame.display.get_surface().get_width()), zoom=zoom)
    assert sizes == [maze.render().shape[1], 2 * maze.render().shape[1]]


def test_the_command_takes_settings_and_records(gridnav):
    with scripted(tap(K_SPACE, K_SPACE, K_SPACE)):
        status, *_ = gridnav("play Maze --height-range 3 3 --width_range=[20,20] --record out.gif")
    frames, _ = read_gif("out.gif")
    assert (status, len(frames)) == (0, 4)
    assert frames[0].shape[1] > 3 * frames[0].shape[0]


def test_the_command_plays_a_levels_file(gridnav, workdir):
    (workdir / "level.txt").write_text("HKD")
    with scripted(tap(ord("d"), ord("d"))):
        assert gridnav("play level.txt --record played.gif")[0] == 0
    gridnav("rollout --env keydoor --level level.txt --policy expert --out expert.gif")
    assert np.array_equal(read_gif("played.gif")[0], read_gif("expert.gif")[0])


def test_a_crash_keeps_the_recording(maze, tmp_path):
    with pytest.raises(ZeroDivisionError):
        play(maze, tap(K_SPACE), lambda: 1 / 0, record=tmp_path / "a.gif")
    assert len(read_gif(tmp_path / "a.gif")[0]) == 2


def test_the_example(capsys):
    with scripted(*[tap(K_x)] * 400):
        runpy.run_path(str(ROOT / "examples" / "play_maze.py"))
    assert "Found it" in capsys.readouterr().out


def test_an_environment_with_its_own_window_is_refused():
    with pytest.raises(ValueError, match="rgb_array"):
        play_discrete(gymnasium.make("gridnav/Maze-v0", render_mode="human"))


@pytest.mark.slow
def test_without_a_display_there_is_a_clear_message():
    code = """
import contextlib, sys
from gym_gridnav.cli import main
with contextlib.redirect_stderr(sys.stdout):
    try:
        main(["play", "Maze"])
    except SystemExit as stop:
        print(stop.code)
"""
    out = run_python("-c", code, SDL_VIDEODRIVER=None, DISPLAY=None, WAYLAND_DISPLAY=None)
    assert out.startswith("error: there is no display")
    assert out.endswith("\n2\n")
