import gc

import gymnasium
import numpy as np
import pygame
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from gym_gridnav import animate_paths, record
from gym_gridnav.core.scene import ALARM, Marks, Shape, distinct_colours
from gym_gridnav.envs import MAPFEnv
from gym_gridnav.render.shapes import coverage
from gym_gridnav.render.stamps import draw_marks
from gym_gridnav.wrappers import RecordGif
from tests.helpers import read_gif

OPEN = np.zeros((3, 5))
# The two agents meet at time 2.
CRASH = np.array([[(0, t), (0, 4 - t)] for t in range(5)])


def where(frame, colour):
    """The (row, col) of the pixels of a colour."""
    return np.argwhere((frame == colour).all(axis=2))


def ringed(path):
    return [len(where(frame, ALARM)) > 0 for frame in read_gif(path)[0]]


def test_collisions_are_highlighted_when_they_happen(tmp_path):
    out = tmp_path / "a.gif"
    animate_paths(OPEN, CRASH, out)
    assert ringed(out) == [False, False, True, False, False]
    animate_paths(OPEN, CRASH, out, highlight_collisions=False)
    assert not any(ringed(out))


def test_rings_mark_what_the_validator_rejects(tmp_path):
    out, diagonal = tmp_path / "a.gif", [[(0, 0)], [(1, 1)], [(1, 2)]]
    animate_paths(OPEN, diagonal, out)
    assert ringed(out) == [False, True, False]
    animate_paths(OPEN, diagonal, out, goals=[(1, 2)], connectivity=8)
    assert not any(ringed(out))
    animate_paths(OPEN, diagonal, out, goals=[(1, 3)], connectivity=8)
    assert ringed(out) == [False, False, True]


def test_a_stride_keeps_the_last_step_and_hides_no_collision(tmp_path):
    animate_paths(OPEN, CRASH, tmp_path / "a.gif", stride=3, fps=4)
    assert ringed(tmp_path / "a.gif") == [False, True, False]
    assert read_gif(tmp_path / "a.gif")[1] == [250] * 3


def test_vanished_agents_are_neither_drawn_nor_hit(tmp_path):
    paths = np.array([[(0, min(t, 1)), (0, 4 - t)] for t in range(5)])
    animate_paths(OPEN, paths, tmp_path / "a.gif", paths[-1], on_goal="vanish")
    frames, _ = read_gif(tmp_path / "a.gif")
    assert [len(where(f, distinct_colours(1)[0])) > 0 for f in frames] == [True] * 2 + [False] * 3
    assert not any(ringed(tmp_path / "a.gif"))


def test_an_agent_and_its_goal_share_a_colour_and_are_where_they_should_be(tmp_path):
    animate_paths(OPEN, [[(0, 0)], [(0, 10**12)]], tmp_path / "a.gif", goals=[(2, 4)])
    both, goal_only = (where(f, distinct_colours(1)[0]) for f in read_gif(tmp_path / "a.gif")[0])
    cell = 64
    assert (np.ptp(both, axis=0) // cell).tolist() == [2, 4]
    assert np.ptp(goal_only, axis=0).max() < cell
    assert np.array_equal(goal_only.max(axis=0), both.max(axis=0))


def test_the_first_thousand_colours_differ():
    assert len(np.unique(distinct_colours(1000), axis=0)) > 990


@pytest.mark.parametrize("size", [(8, 8), (1, 300), (656, 1491), (3000, 2000)])
def test_frames_are_capped_and_agents_visible_on_any_map(size):
    env = MAPFEnv(map="empty", size=size, num_agents=3, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert max(frame.shape) <= 1700
    assert all(len(where(frame, colour)) >= 25 for colour in distinct_colours(3))


def test_the_largest_official_map(official):
    env = MAPFEnv(map=official / "mapf-map" / "orz900d.map", scen="random-1", num_agents=10)
    env.reset(seed=0)
    frame = env.frame()
    assert max(frame.shape) <= 1700
    assert all(len(where(frame, colour)) >= 25 for colour in distinct_colours(10))


def test_lifelong_recordings_show_the_current_goal(tmp_path):
    env, goals = gymnasium.make("gridnav/LifelongMAPF-v0", map=OPEN, num_agents=1), []

    def policy(_):
        goals.append(env.state.goals[0])
        return env.expert_action()

    assert record(env, tmp_path / "a.gif", policy, steps=20, seed=0).info["throughput"] > 0.15
    corners = set()
    for frame, goal in zip(read_gif(tmp_path / "a.gif")[0], goals, strict=False):
        # The agent is a disc, so only its goal has a long straight edge. Cells are 64 pixels.
        own = (frame == distinct_colours(1)[0]).all(axis=2)
        edges = [sliding_window_view(each, 57, 1).all(2).any(1) for each in (own, own.T)]
        corners.add(tuple([edge.argmax() for edge in edges] - 64 * goal))
    assert len(corners) == 1


def test_marks_are_blended_in_order_and_clipped_to_the_frame():
    frame, corners = np.full((9, 8, 3), 200, np.uint8), [(-3, -2), (5, 4), (4, 3), (-99, 0), (0, 8)]
    colours = np.random.default_rng(0).integers(256, size=(5, 3))
    expected = np.full((300, 300, 3), 200.0)
    for (top, left), colour in zip(corners, colours, strict=True):
        patch = expected[100 + top :, 100 + left :][:7, :7]
        patch += (colour - patch) * coverage(Shape.DISC, 7)[..., None] / 255
    draw_marks(frame, Marks(Shape.DISC, corners, colours), np.array(corners), 7)
    assert np.abs(frame - expected[100:109, 100:108]).max() < 3


def test_record_stops_at_the_end_of_the_episode_or_of_its_steps(tmp_path):
    env, out = gymnasium.make("gridnav/MAPF-v0", size=8), tmp_path / "a.gif"
    episode = record(env, out, "expert", seed=0)
    frames, delays = read_gif(out)
    assert episode.terminated
    assert sum(delays) == 200 * (episode.steps + 1)
    assert np.abs(frames[-1] - env.unwrapped.frame().astype(int)).mean() < 0.2
    assert record(env, out, lambda views: np.zeros(len(views), int), steps=4).steps == 4


def test_record_is_reproducible(tmp_path):
    for name in "ab":
        record(gymnasium.make("gridnav/MAPF-v0"), tmp_path / f"{name}.gif", steps=5, seed=1)
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()


def test_record_takes_other_peoples_environments(tmp_path):
    out = tmp_path / "a.gif"
    with pytest.raises(ValueError, match="rgb_array"):
        record(gymnasium.make("CartPole-v1"), out)
    with gymnasium.make("CartPole-v1", render_mode="rgb_array") as env:
        with pytest.raises(ValueError, match="no expert"):
            record(env, out, "expert")
        record(env, out, steps=3, seed=0)
    assert read_gif(out)[1] == [20] * 4


def run_episodes(env, count):
    for _ in range(count):
        env.reset()
        while not env.step(env.action_space.sample())[3]:
            pass


def test_the_wrapper_writes_one_file_or_one_per_episode(tmp_path):
    with RecordGif(MAPFEnv(max_steps=2), tmp_path / "all.gif") as env:
        run_episodes(env, 3)
    env = RecordGif(MAPFEnv(max_steps=2), tmp_path / "{episode}.gif", 10, lambda n: n != 1)
    run_episodes(env, 3)
    delays = {file.name: read_gif(file)[1] for file in tmp_path.iterdir()}
    assert delays == {"all.gif": [200] * 9, "0.gif": [100] * 3, "2.gif": [100] * 3}


def test_a_forgotten_wrapper_still_finishes_its_file(tmp_path):
    run_episodes(RecordGif(MAPFEnv(max_steps=2), tmp_path / "a.gif"), 1)
    gc.collect()
    assert len(read_gif(tmp_path / "a.gif")[0]) == 3


def test_the_window_shows_the_frame_and_can_be_closed():
    env = MAPFEnv(render_mode="human")
    env.reset(seed=0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, env.frame())
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    for _ in range(2):
        env.step(env.action_space.sample())
        assert not pygame.display.get_init()
    env.close()
