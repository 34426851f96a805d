import gymnasium
import numpy as np
import pytest

from gym_gridnav.io import load_costmap, load_instance, load_map, save_map, save_scen
from tests.helpers import grid_of

CLEAN = "type octile\nheight 2\nwidth 4\nmap\n.@GT\nSWEO\n"
GRID = grid_of(".@.@", ".@.@")


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        path = tmp_path / "café 1.map"
        path.write_bytes(text.encode(encoding))
        return load_map(path)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n  "),
        CLEAN.replace(" ", "\t"),
        CLEAN.rstrip(),
        CLEAN.upper(),
        CLEAN.lower(),
        "\ufeff" + CLEAN,
        CLEAN.replace("type octile\n", ""),
        CLEAN.replace("height 2\nwidth 4", "width 4\nheight 2"),
        "2,4\n.@.@\n.@.@\n",
        ".#.#\n.#.#",
        "\ufeff\r\n  .#.# \r\n\r\n\t.#.#\r\n",
    ],
)
def test_maps_as_people_save_them(read, text):
    np.testing.assert_array_equal(read(text), GRID, strict=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (CLEAN[:-5], "line 5: the map is truncated"),
        (CLEAN[:-2], "line 6: the row has 3 cells"),
        (CLEAN.replace("GT", "GT."), "line 5: the row has 5 cells"),
        (CLEAN + "....\n", "line 7: more rows"),
        (CLEAN.replace("W", "x"), "line 6: unknown terrain 'x' in column 2"),
        (CLEAN.replace("W", " "), "line 6: unknown terrain a space"),
        (CLEAN.replace("S", " "), "line 6: unknown terrain a space"),
        (CLEAN.replace("width 4\n", ""), "line 3: the header gives no width"),
        (CLEAN.replace("width", "height"), "line 3: .* height twice"),
        (CLEAN.replace("2", "-2"), "line 2: the height must be a whole number"),
        (CLEAN.replace("2", "0"), "outside the limit"),
        (CLEAN.replace("2", "9" * 12), "outside the limit"),
        (CLEAN.replace("map\n", ""), "line 4: expected a header line"),
        ("2,4\n480\n.@.@\n.@.@\n", "line 2: .* found the number"),
        (".#.#\n\n.#.\n", "line 3: the row has 3 cells, but the first has 4"),
        (".#.#\n. .#\n", "line 2: ' ' in column 2"),
        (".#.#\n.a.A\n", "line 2: 'a' in column 2"),
        (".@.@\n.@.@\n", "line 1: '@' .* POGEMA's .* MovingAI's obstacle"),
    ],
)
def test_faults_name_the_file_line_and_cause(read, text, cause):
    with pytest.raises(ValueError, match=f"café 1.map.*{cause}"):
        read(text)


@pytest.mark.parametrize(
    "drawing", ["..#.\n#...", "\n    ..#.\n\n    #...\n    ", ["..#.", "#..."], ("..#.\n", "#...")]
)
def test_a_drawing_stands_wherever_a_map_does(drawing, tmp_path):
    grid = grid_of("..@.", "@...")
    np.testing.assert_array_equal(load_map(drawing), grid, strict=True)
    save_scen(tmp_path / "a.scen", [(0, 0)], [(0, 3)])
    assert np.array_equal(load_instance(drawing, tmp_path / "a.scen").grid, grid)
    assert np.array_equal(load_costmap(drawing, resolution=1).data[::-1], grid * 254)
    env = gymnasium.make("gridnav/MAPF-v0", map=drawing, num_agents=2)
    env.reset(seed=0)
    assert np.array_equal(env.unwrapped.state.grid, grid)
    explorer = gymnasium.make("gridnav/MazeExplorerExplore-v0", map=drawing)
    assert np.array_equal(explorer.unwrapped.config.grid, grid)


def test_one_row_is_a_drawing_unless_a_file_has_that_name(workdir):
    assert load_map(".#.").tolist() == [[0, 1, 0]]
    save_map(".#.", [[1]])
    assert load_map(".#.").tolist() == [[1]]
    with pytest.raises(ValueError, match="the map's text, line 2: '@'"):
        load_map("..\n.@")


def test_other_encodings_are_named(read):
    with pytest.raises(ValueError, match="not UTF-8"):
        read(CLEAN, "utf-16")


def test_a_second_map_is_not_skipped_silently(read):
    with pytest.warns(UserWarning, match="line 8: ignoring a second map"):
        assert np.array_equal(read(f"{CLEAN}\n{CLEAN}"), GRID)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load_map(tmp_path / "absent.map")
    with pytest.raises(ValueError, match="folder"):
        load_map(tmp_path)


def test_names_with_accents_spaces_or_a_tilde(workdir):
    for name in ("données é/carte 1.map", "~draft.map"):
        save_map(name, [[0, 1]])
        assert load_map(name).tolist() == load_map(workdir / name).tolist() == [[0, 1]]


def test_saving(tmp_path):
    path = tmp_path / "new" / "folder" / "a.map"
    save_map(path, GRID)
    assert path.read_text() == "type octile\nheight 2\nwidth 4\nmap\n.@.@\n.@.@\n"
    with pytest.raises(ValueError, match="only 0"):
        save_map(path, GRID * 2)
    assert np.array_equal(load_map(path), GRID)
