"""The viewer of plans, driven by pygame's events."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

from gym_gridnav.core.scene import ALARM, distinct_colours
from gym_gridnav.play.plan_window import PlanWindow
from gym_gridnav.render.window import Window
from gym_gridnav.sim.mapf.review import PlanReview

LAST = 30


@pytest.fixture
def window(workdir):
    """On 60×60 cells, agents 0 and 1 meet at time 10, agent 12 jumps at 20, and all others rest."""
    paths = np.tile(np.array([(3 * agent, 50) for agent in range(13)]), (LAST + 1, 1, 1))
    paths[:, 0] = [(45, 5 + t) for t in range(LAST + 1)]
    paths[:, 1] = [(45, 25 - min(t, 20)) for t in range(LAST + 1)]
    paths[20:, 12, 1] += 2
    paths[5:, 2, 1] -= 1
    pygame.display.init()
    with closing(Window("test", resizable=True)) as shown:
        plan = PlanReview(np.zeros((60, 60)), paths, goals=paths[-1])
        yield PlanWindow(plan, "plan", 8, shown)


def send(window, kind, **fields):
    window.handle(pygame.event.Event(kind, **fields))
    window.show()


def press(window, *keys, shift=False):
    for key in keys:
        code, letter = (ord(key.lower()), key) if isinstance(key, str) else (key, "")
        send(window, pygame.KEYDOWN, key=code, unicode=letter, mod=pygame.KMOD_SHIFT * shift)


def drag(window, start, end):
    send(window, pygame.MOUSEBUTTONDOWN, button=1, pos=start)
    send(window, pygame.MOUSEMOTION, pos=end, rel=tuple(np.subtract(end, start)))
    send(window, pygame.MOUSEBUTTONUP, button=1, pos=end)


def pixels_of(colour):
    """The (x, y) of those on the screen."""
    return np.argwhere((pygame.surfarray.array3d(pygame.display.get_surface()) == colour).all(2))


def test_time_follows_the_keys_the_clock_and_the_time_line(window):
    viewer = window.viewer
    press(window, pygame.K_LEFT, pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_LEFT)
    press(window, pygame.K_RIGHT, shift=True)
    assert viewer.t == 11
    press(window, pygame.K_UP, pygame.K_SPACE)
    viewer.pass_time(0.5)
    assert (viewer.t, viewer.is_playing) == (19, True)
    viewer.pass_time(9)
    assert (viewer.t, viewer.is_playing) == (LAST, False)
    press(window, pygame.K_HOME)
    first_tick = tuple(pixels_of(ALARM)[0])
    drag(window, (11, first_tick[1]), first_tick)
    assert viewer.t == 10


def test_a_click_finds_the_agent_that_is_drawn_there_at_any_zoom(window):
    press(window, "7", pygame.K_RETURN, pygame.K_ESCAPE)
    for keys in ("", "+", "z"):
        press(window, pygame.K_ESCAPE, *keys)
        drag(window, (300, 300), (250, 420))
        assert window.viewer.agents == []
        middle = tuple(pixels_of(distinct_colours(13)[7]).mean(axis=0).round().astype(int))
        drag(window, middle, middle)
        assert window.viewer.agents == [7]


def test_typing_a_number_tells_an_agents_cost_and_delay(window):
    press(window, "2", "9", pygame.K_BACKSPACE, pygame.K_RETURN)
    assert window.viewer.status()[1].split("    ") == [
        "agent 2 at (6, 50)", "start (6, 50)", "goal (6, 49)", "cost 5", "delay 4",
    ]  # fmt: skip
    press(window, "1", "3", pygame.K_RETURN)
    assert "no agent 13" in window.viewer.status()[1]


def test_faults_come_in_turn_and_into_view(window):
    viewer, seen = window.viewer, []
    for shift in (False, False, False, True):
        press(window, "f", shift=shift)
        seen.append((viewer.t, viewer.agents))
    assert seen == [(10, [0, 1]), (20, [12]), (10, [0, 1]), (20, [12])]
    assert "agent 12 cannot move from (36, 50) to (36, 52)" in viewer.status()[1]
    assert (viewer.frame() == ALARM).all(axis=2).sum() > 20


def test_paths_and_traffic_come_and_go_and_views_are_saved_under_new_names(window):
    frames = []
    for key in "zppttt":
        press(window, key)
        frames.append(window.viewer.frame().tobytes())
    assert [frames.index(frame) for frame in frames] == [0, 1, 0, 3, 4, 0]
    send(window, pygame.VIDEORESIZE, w=640, h=480)
    assert pygame.display.get_surface().get_size() == (640, 480)
    press(window, "s", "s")
    assert sorted(x.name for x in Path().glob("*.png")) == ["plan-step0-2.png", "plan-step0.png"]
    assert np.array_equal(Image.open("plan-step0.png"), window.viewer.frame())
