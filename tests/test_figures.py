"""``plot``, parts of animations, and what notebooks show."""

import copy
import io
import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from gym_gridnav import MAPFInstance, animate_paths, evaluate, plot, record, solve
from gym_gridnav.core.scene import FLOOR, WALL, Shape, distinct_colours
from gym_gridnav.envs import KeyDoorEnv, MAPFEnv, PythonKeyDoorEnv
from gym_gridnav.io import save_map, save_paths, save_scen
from gym_gridnav.sim.mapf.review import PlanReview
from tests.helpers import SAMPLE_IDS, grid_of, read_gif

GRID = grid_of("....", "@.@@")
SWAP = MAPFInstance(GRID, [(0, 0), (0, 3)], [(0, 3), (0, 0)])
PATHS = np.array(
    [
        [(0, 0), (0, 1), (1, 1), (0, 1), (0, 2), (0, 3), (0, 3)],
        [(0, 3), (0, 2), (0, 1), (0, 0), (0, 0), (0, 0), (0, 0)],
    ]
).swapaxes(0, 1)


def picture(thing, size, **options):
    """What ``plot`` draws, filling exactly (width, height) pixels."""
    figure = Figure(np.divide(size, 100), dpi=100)
    plot(thing, figure.add_axes((0, 0, 1, 1)), **options)
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


@pytest.mark.parametrize("env_id", SAMPLE_IDS)
def test_both_back_ends_draw_the_same_picture(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    frame = env.unwrapped.frame(caption=False)
    rows, cols = np.nonzero(frame.min(axis=2) < 255)
    frame = frame[rows.min() + 1 : rows.max(), cols.min() + 1 : cols.max()]
    size = frame.shape[1::-1]

    def blurred(image):
        return np.array(Image.fromarray(image.astype(np.uint8)).resize((24, 24)), int)

    drawn = picture(env, size)
    assert np.abs(blurred(drawn) - blurred(frame)).max() < 40
    assert np.ptp(drawn) > 100


@pytest.mark.parametrize("name", ["MAPF", "KeyDoor", "Beacon", "RandomMini"])
def test_a_snapshot_shows_its_own_moment_and_stays_plain_data(name):
    env = gymnasium.make(f"gridnav/{name}-v0").unwrapped
    env.reset(seed=0)
    state, then = env.state, picture(env, (200, 200))
    env.reset(seed=1)
    env.step(env.expert_action())
    assert np.array_equal(picture(state, (200, 200)), then)
    assert Image.open(io.BytesIO(state._repr_png_())).format == "PNG"
    for other in (pickle.loads(pickle.dumps(state)), copy.deepcopy(state)):
        assert other == state and other._repr_png_() is None


def test_maps_instances_and_solutions_are_drawn_where_their_cells_are():
    colours = distinct_colours(2)
    assert (picture(GRID, (400, 200))[150, [50, 150]] == [WALL, FLOOR]).all()
    assert (picture(SWAP, (400, 200))[20, [50, 350]] == colours).all()
    solution = solve(SWAP, refine=False, initial=PATHS)
    assert (picture(solution, (400, 200), step=2)[[120, 20], 150] == colours).all()
    assert (picture(solution, (100, 100), step=2, region=(1, 1, 1, 1))[20, 50] == colours[0]).all()
    faded = picture(solution, (400, 200), agents=[1])[20, [50, 350]]
    assert faded[0].min() > 160 and (faded[1] == colours[1]).all()
    assert solution._repr_png_() != SWAP._repr_png_()
    assert solve(SWAP, 0)._repr_png_() is None
    with pytest.raises(ValueError, match="traffic"):
        picture(SWAP, (99, 99), traffic=True)


def test_traffic_counts_agents_on_their_way():
    waiting = np.concatenate([PATHS[:1], PATHS[:1], PATHS])
    traffic = PlanReview(GRID, waiting, goals=SWAP.goals).traffic
    assert traffic["visits"].tolist() == [[1, 3, 2, 1], [0, 1, 0, 0]]
    assert traffic["waits"].tolist() == [[2, 0, 0, 2], [0, 0, 0, 0]]


def test_the_commands_write_vector_figures_and_parts_of_a_plan(gridnav):
    save_map("a.map", GRID)
    save_scen("a-random-1.scen", SWAP.starts, SWAP.goals)
    save_paths("a.npy", PATHS)
    assert gridnav("plot a.npy --map a.map --out a.svg --agents 1")[0] == 0
    assert "<image" not in (svg := Path("a.svg").read_text()) and "<path" in svg
    assert gridnav("plot a.npy --map a.map --out a.pdf --traffic")[0] == 0
    assert b"Type3" not in (pdf := Path("a.pdf").read_bytes()) and pdf.startswith(b"%PDF")
    part = "--steps 2 4 --region 0 1 1 2 --agents 0 --pixels 216 --no_caption"
    assert (
        json.loads(gridnav(f"playback a.npy --map a.map --out a.gif {part} --json")[1])["steps"]
        == 2
    )
    frames = read_gif("a.gif")[0]
    assert (len(frames), frames[0].shape) == (3, (216, 216, 3))
    assert np.abs(frames[0][130, 58] - distinct_colours(1)[0].astype(int)).max() < 12
    for bad in ("--steps 9 9", "--region 0 9 1 9", "--agents 2", "--agents x", "--pixels 3"):
        assert gridnav(f"playback a.npy --map a.map --out b.gif {bad}")[0] == 2
    assert gridnav("plot a.npy --map a.map --out a.gif")[0] == 2
    assert not Path("b.gif").exists()


def test_recordings_need_no_file_and_show_themselves(workdir):
    episode = record(MAPFEnv(SWAP), policy="expert", seed=0, size=(100, 300), caption=False)
    steps, _, terminated, _, _ = episode
    assert terminated and episode._repr_html_().startswith('<img src="data:image/gif;base64,R0lG')
    assert [file.name for file in workdir.iterdir()] == ["data"]
    episode.animation.save("a.gif")
    assert np.shape(read_gif("a.gif")[0]) == (steps + 1, 100, 300, 3)
    assert "image/gif" in animate_paths(GRID, PATHS)._repr_html_()


def test_a_report_shows_its_table_as_text_and_its_plot(in_process):
    shown = evaluate({"<b>": "random"}, envs="Maze", seeds=2)
    both = evaluate({"<b>": "random", "e": "expert"}, envs="Maze", seeds=2)._repr_html_()
    assert "<td>&lt;b&gt;</td>" in both and "image/png" in shown._repr_html_()


@pytest.mark.parametrize("kind", [KeyDoorEnv, PythonKeyDoorEnv])
def test_each_door_has_its_keys_colour_on_a_light_floor(kind):
    env = kind(level="H.yYcCKD")
    env.reset(seed=0)
    scene = env.scene()

    def colours(shape):
        return sorted(marks.colours for marks in scene.marks if marks.shape is shape)

    assert colours(Shape.DOOR) == colours(Shape.KEY) and len(set(colours(Shape.KEY))) == 3
    assert scene.palette[0] == FLOOR
