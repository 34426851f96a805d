import numpy as np
import pytest
from PIL import Image

from gym_gridnav.io import load_costmap, save_map

CLEAN = (
    "image: map.pgm\nresolution: 0.05\norigin: [-1.0, 2.0, 0.0]\n"
    "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
)
# Either side of both thresholds. The top row comes first.
SHADES = np.array([[0, 89, 90], [205, 206, 255]], np.uint8)


@pytest.fixture
def read(tmp_path):
    (tmp_path / "map.pgm").write_bytes(b"P5\n# CREATOR: map_saver\n3 2\n255\n" + SHADES.tobytes())
    (tmp_path / "text.pgm").write_text(f"P2 3 2 255 {' '.join(map(str, SHADES.ravel()))}\n")
    (tmp_path / "cut.pgm").write_bytes(b"P5 3 2 255 ab")
    (tmp_path / "huge.pgm").write_bytes(b"P5 9000 9000 255 ab")
    Image.fromarray(SHADES).convert("RGB").save(tmp_path / "map.png")
    Image.fromarray(SHADES.astype(np.uint16) * 257).save(tmp_path / "deep.png")

    def read_text(text):
        (tmp_path / "é.yaml").write_bytes(text.encode())
        return load_costmap(tmp_path / "é.yaml")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace("map.pgm", name) for name in ("text.pgm", "map.png", "deep.png")),
        "\ufeff# my map\n" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(": ", ":\t").replace("origin", "Origin"),
        CLEAN.replace("0.05", "5e-2").replace("negate: 0", "negate: False\nmode: Trinary"),
    ],
)
def test_ros_maps(read, text):
    costmap = read(text)
    assert costmap.data.tolist() == [[255, 0, 0], [254, 254, 255]]
    assert (costmap.resolution, *costmap.origin) == pytest.approx((0.05, -0.975, 2.025))


def test_negate_and_the_other_modes(read):
    assert read(CLEAN.replace("negate: 0", "negate: 1")).data.tolist() == [[254] * 3, [0, 255, 255]]
    assert read(CLEAN + "mode: scale").data.tolist() == [[0, 0, 0], [254, 254, 250]]
    assert read(CLEAN + "mode: raw").data.tolist() == [[255] * 3, [0, 226, 229]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("resolution: 0.05\n", "", "gives no resolution"),
        ("0.05", "0,05", "resolution must be a number"),
        ("0.0]", "1.57]", "yaw"),
        (", 0.0]", "]", "origin must be"),
        ("0.0]", "0.0", "not YAML"),
        ("0.196", "0.7", "free_thresh"),
        ("negate: 0", "negate: 2", "negate"),
        ("map.pgm", "cut.pgm", "cannot be read"),
        ("map.pgm", "huge.pgm", "limit"),
    ],
)
def test_faults_name_the_file_and_cause(read, old, new, cause):
    with pytest.raises(ValueError, match=f"(yaml|pgm).*{cause}"):
        read(CLEAN.replace(old, new))


def test_a_movingai_map_keeps_its_way_up(tmp_path):
    save_map(tmp_path / "a.map", [[1, 0], [0, 0]])
    costmap = load_costmap(tmp_path / "a.map", cell_size=2, resolution=1)
    points = np.argwhere(costmap.data == 254)[:, ::-1] * costmap.resolution + costmap.origin
    assert points.tolist() == [[0.5, 2.5], [1.5, 2.5], [0.5, 3.5], [1.5, 3.5]]
