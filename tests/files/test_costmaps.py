import json
import math

import numpy as np
import pytest
from PIL import Image

from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.envs import Costmap, DifferentialDrive, PlanEnv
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

    def read_text(text, **settings):
        (tmp_path / "é.yaml").write_bytes(text.encode())
        return load_costmap(tmp_path / "é.yaml", **settings)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace("map.pgm", name) for name in ("text.pgm", "map.png", "deep.png")),
        *(
            CLEAN.replace("map.pgm", f"{folder}map.pgm")
            for folder in ("/no/such/", "C:\\my maps\\", "~/no/such/")
        ),
        *(CLEAN.replace("0.0]", f"{yaw}]") for yaw in ("-nan", ".NaN", "-nan(ind)", "0.000001")),
        "\ufeff# my map\n" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(": ", ":\t").replace("origin", "Origin"),
        CLEAN.replace("0.05", "5e-2").replace("negate: 0", "negate: False\nmode: Trinary"),
    ],
)
def test_ros_maps(read, text):
    costmap = read(text)
    assert costmap.data.tolist() == [[255, 0, 0], [254, 254, 255]]
    assert (costmap.resolution, *costmap.origin) == pytest.approx((0.05, -0.975, 2.025))


def test_a_shade_on_a_threshold_is_free_or_occupied(read, tmp_path):
    (tmp_path / "map.pgm").write_text("P2 4 1 255 102 103 203 204\n")  # 0.6 and 0.2 at the ends
    text = CLEAN.replace("0.65", "0.6").replace("0.196", "0.2")
    assert read(text).data.tolist() == [[254, 255, 255, 0]]
    assert read(text + "mode: scale").data.tolist() == [[254, 250, 2, 0]]


def test_pixels_that_are_not_opaque_are_unknown_except_in_raw_mode(read, tmp_path):
    pixels = np.array([[[0, 255], [0, 254], [255, 0], [255, 255]]], np.uint8)
    Image.fromarray(pixels).save(tmp_path / "map.png")
    text = CLEAN.replace("map.pgm", "map.png")
    for mode in ("trinary", "scale"):
        assert read(f"{text}mode: {mode}").data.tolist() == [[254, 255, 255, 0]]
    negated = text.replace("negate: 0", "negate: 1")
    assert read(negated + "mode: raw").data.tolist() == [[0, 0, 255, 255]]


def test_unknown_cells_can_be_free(read):
    assert read(CLEAN).obstacles().tolist() == [[1, 0, 0], [1, 1, 1]]
    assert read(CLEAN, unknown="free").obstacles().tolist() == [[0, 0, 0], [1, 1, 0]]
    with pytest.raises(ValueError, match="unknown must be one of"):
        read(CLEAN, unknown="open")


def test_an_image_is_sought_beside_the_yaml_only_if_its_absolute_path_is_gone(read, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/map.pgm").write_text("P2 1 1 255 0\n")
    assert read(CLEAN.replace("map.pgm", f"{tmp_path}/other/map.pgm")).data.tolist() == [[254]]
    for name in ("upstairs/map.pgm", "/no/such/hall.pgm"):
        with pytest.raises(FileNotFoundError, match=f"yaml: there is no image .*{name}"):
            read(CLEAN.replace("map.pgm", name))


def test_a_quarter_turn_moves_whole_pixels(read):
    text = CLEAN.replace("0.0]", "1.5708]")
    costmap = read(text).upright()
    assert costmap.data.tolist() == [[254, 255], [254, 0], [255, 0]]
    assert costmap.origin == pytest.approx((-1.075, 2.025), abs=1e-5)
    assert np.array_equal(read(text).data, read(CLEAN).data)
    assert read(text).cells_at([-1.075, 2.125]) == pytest.approx([1, 2], abs=1e-3)


def test_a_robot_drives_on_a_turned_map_as_it_lies_in_the_world():
    data = np.zeros((40, 200), np.uint8)
    data[:, 150] = 254
    north, robot = Costmap(data, 0.05, yaw=math.pi / 2), DifferentialDrive()
    assert robot.collides(north, (-1, 7.5, 0))
    assert not robot.collides(north, (7.5, 1, 0))
    env = PlanEnv(north, [(-1, 1, math.pi / 2), (-1, 9, math.pi / 2)], robot=robot, noise=False)
    env.reset()
    while not env.step([1, 0])[2]:
        pass
    assert env.state.contact[1] == pytest.approx(7.5)


@pytest.mark.parametrize("yaw", [0.02, 0.3, math.pi / 4, 1, 2.5, -2])
def test_a_turned_map_lies_where_it_should_and_its_walls_have_no_gaps(yaw):
    rows, cols = np.indices((41, 60))
    diamond = abs(rows - 20) + abs(cols - 25) == 15  # Its cells touch only at their corners.
    data = np.where(diamond, 254, 0)
    data[5, 55] = 254
    first = (0.05 + 0.05j) * np.exp(1j * yaw) + 2 + 3j
    turned = Costmap(data, 0.1, (first.real, first.imag), yaw=yaw).upright()

    def in_the_world(row, col):
        point = (col + 0.5 + 1j * (row + 0.5)) * 0.1 * np.exp(1j * yaw) + 2 + 3j
        return turned.cells_at(np.stack([point.real, point.imag], -1))

    walls = in_the_world(*np.nonzero(data))
    apart = np.linalg.norm(walls[:, None] - np.argwhere(turned.data == 254), axis=2)
    assert apart.min(axis=1).max() < 0.75  # None is lost,
    assert apart.min(axis=0).max() < 1.1  # and none is new.
    terrain = Terrain.of((turned.data == 254).astype(np.uint8))
    inside, outside = terrain.cells_at(
        in_the_world(np.array([20, 20]), np.array([25, 50])).round().astype(int)
    )
    assert terrain.region[0, inside] != terrain.region[0, outside]
    assert (turned.data != 255).sum() == pytest.approx(data.size, abs=50)  # The edges are jagged.


def test_preview_shows_a_ros_map_and_keeps_its_image(read, gridnav, workdir):
    read(CLEAN.replace("map.pgm", "/no/such/map.png"))
    assert gridnav("preview é.yaml")[1].endswith("\n@@?\n?..\n")
    facts = json.loads(gridnav("preview é.yaml --out seen.png --json")[1])
    assert [facts[f"{kind}_cells"] for kind in ("free", "occupied", "unknown")] == [2, 2, 2]
    with Image.open("seen.png") as picture:
        common = sorted(picture.getcolors(10**6), reverse=True)
    assert {(250, 250, 247), (62, 68, 81), (214, 216, 220)} <= {rgb for _, rgb in common[:4]}
    status, _, errors = gridnav("preview é.yaml --out map.png")
    assert (status, "would replace the input" in errors) == (2, True)


def test_negate_and_the_other_modes(read):
    assert read(CLEAN.replace("negate: 0", "negate: 1")).data.tolist() == [[254] * 3, [0, 255, 255]]
    assert read(CLEAN + "mode: scale").data.tolist() == [[0, 0, 0], [254, 254, 250]]
    assert read(CLEAN + "mode: raw").data.tolist() == [[255] * 3, [0, 226, 229]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("resolution: 0.05\n", "", "gives no resolution"),
        ("0.05", "0,05", "resolution must be a number"),
        ("0.0]", "inf]", "origin must be between"),
        ("2.0", "nan", "origin must be a number"),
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
