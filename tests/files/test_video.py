import gc
import importlib.util
import tracemalloc

import imageio.v2 as imageio
import numpy as np
import pytest

from gym_gridnav.io.video import VideoWriter
from tests.helpers import read_gif


def write(path, frames, fps=5):
    with VideoWriter(path, fps) as video:
        for frame in frames:
            video.add(frame)


def moving_blocks(count, shape=(37, 53, 3)):
    rng, frame = np.random.default_rng(0), np.zeros(shape, np.uint8)
    for _ in range(count):
        row, col = rng.integers(shape[:2])
        frame[row : row + 9, col : col + 9] = rng.integers(256, size=3)
        yield frame  # always the same array


def test_frames_of_few_colours_are_exact(tmp_path):
    write(tmp_path / "a.gif", moving_blocks(40))
    assert np.array_equal(read_gif(tmp_path / "a.gif")[0], [f.copy() for f in moving_blocks(40)])


def test_frames_of_many_colours_are_close_and_keep_their_flat_areas(tmp_path):
    rows, cols = np.indices((128, 128))
    frames = [np.dstack([2 * rows, 2 * cols, rows + shift]).astype(np.uint8) for shift in (0, 99)]
    frames[1][:40] = (13, 200, 77)
    write(tmp_path / "a.gif", frames)
    shown = np.array(read_gif(tmp_path / "a.gif")[0], int)
    assert np.abs(shown - frames).mean() < 4
    assert np.array_equal(shown[1, :40], frames[1][:40])


@pytest.mark.parametrize("fps", [0.5, 5, 6, 30, 60, 144])
@pytest.mark.parametrize("still", [False, True])
def test_a_gif_lasts_frames_over_fps(tmp_path, fps, still):
    write(
        tmp_path / "a.gif",
        [np.zeros((4, 4, 3), np.uint8)] * 401 if still else moving_blocks(401),
        fps,
    )
    delays = read_gif(tmp_path / "a.gif")[1]
    assert sum(delays) == pytest.approx(401 / fps * 1000, abs=10)
    assert min(delays[:-1]) >= 20


def test_memory_is_flat_in_length(tmp_path):
    def peak(count):
        gc.collect()
        tracemalloc.start()
        write(tmp_path / "a.gif", moving_blocks(count, (200, 200, 3)))
        result = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return result

    peak(2)
    assert peak(1500) < peak(100) + 1_000_000


def test_a_failure_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.gif").write_text("earlier")
    with pytest.raises(ValueError, match="shape changed"):
        write(tmp_path / "a.gif", [np.zeros((side, 4, 3), np.uint8) for side in (4, 5)])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


# imageio-ffmpeg leaves the pipes of a finished reader to the garbage collector.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_mp4_of_odd_size_is_padded_not_rescaled(tmp_path):
    write(tmp_path / "a.mp4", moving_blocks(12), fps=6)
    with imageio.get_reader(tmp_path / "a.mp4") as reader:
        frames, meta = list(reader.iter_data()), reader.get_meta_data()
    del reader
    gc.collect()
    assert (len(frames), meta["fps"], frames[0].shape) == (12, 6, (38, 54, 3))
    *_, last = moving_blocks(12)
    assert np.abs(frames[-1][:37, :53] - last.astype(int)).mean() < 8


def test_bad_requests_are_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"\.gif or \.mp4"):
        VideoWriter(tmp_path / "a.avi", 5)
    with pytest.raises(ValueError, match="fps"):
        VideoWriter(tmp_path / "a.gif", 0)
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match="'video' extra"):
        VideoWriter(tmp_path / "a.mp4", 5)
