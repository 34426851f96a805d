import numpy as np
import pytest

from gym_gridnav.io import load_paths, save_paths

PLAN = np.array([[[0, 1], [2, 5]], [[0, 2], [2, 4]], [[1, 2], [2, 4]]])
BY_TIME = "0:(1,0),(5,2),\n1:(2,0),(4,2),\n2:(2,1),(4,2),\n"
BY_AGENT = "Agent 0: (0,1)->(0,2)->(1,2)->\nAgent 1:(2,5)->(2,4)->\n"
HEADER = "agents=2\nmap_file=a.map\nsolved=1\nmakespan=2\nstarts=(1,0),(5,2),\nsolution=\n"
GUIDANCE = "local_guidance=\nhistory_size=1\nstep0:\nagent0:(1,0),(2,0),\nagent1:\n"
CHANGING_GOALS = "agents=2\ngoals=\n0:(7,7),(8,8),\n1:(7,7),(9,9),\nsolution=\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "plan.txt").write_bytes(text.encode())
        return load_paths(tmp_path / "plan.txt")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        BY_TIME,
        HEADER + BY_TIME,
        BY_AGENT,
        BY_TIME.replace(")", ",X_PLUS)"),
        BY_AGENT.replace(")", ",-90.0)"),
        HEADER + BY_TIME + GUIDANCE,
        CHANGING_GOALS + BY_TIME + GUIDANCE,
        BY_TIME + "runtime=3\nguide=\n3:(0,0),(1,1),\n",
        BY_AGENT + GUIDANCE,
    ],
)
@pytest.mark.parametrize(
    "retype",
    [
        str,
        str.upper,
        lambda text: "\ufeff\n" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace(",", ", ").replace("->", " -> "),
        lambda text: text.replace(",\n", "\n").replace("->\n", "\n").rstrip(),
    ],
)
def test_both_coordinate_orders_give_one_array(read, text, retype):
    np.testing.assert_array_equal(read(retype(text)), PLAN, strict=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        ("hello", "line 1: expected '0:"),
        ("agents=2\nsolved=0\nsolution=\n", "solved=0"),
        (BY_TIME.replace("1:", "0:"), "line 2: expected time 1, found time 0"),
        (BY_TIME[:-7], "line 3: 1 positions, but the plan has 2 agents"),
        (BY_TIME[:-4], "line 3: expected a pair"),
        (BY_TIME.replace("(2,0)", "(2.5,0)"), "line 2: expected a pair"),
        (BY_TIME.replace("(2,0)", "(2,0,1)"), "line 2: expected a pair"),
        (BY_TIME.replace("(1,0)", "(1,0,N)"), "line 1: expected a pair of integers and a heading"),
        (BY_TIME.replace(")", ",0,0)"), "line 1: expected a pair"),
        (HEADER + BY_TIME[:-15], "line 8: the plan is truncated"),
        (HEADER + BY_TIME[:-15] + GUIDANCE, "line 8: the plan is truncated"),
        ((HEADER + BY_TIME + GUIDANCE) * 2, "line 21: expected time 3, found time 0"),
        (CHANGING_GOALS + GUIDANCE, "holds no plan"),
        ("solved=0\nsolution=\n" + GUIDANCE, "solved=0"),
        ("agents=3\n" + BY_AGENT, "line 3: 2 paths, but the plan has 3 agents"),
        (HEADER.replace("agents=2", "agents=3") + BY_TIME, "line 7: 2 positions"),
        (BY_AGENT.replace("Agent 1", "Agent 2"), "line 2: expected agent 1"),
        (BY_AGENT + "Agent 2:\n", "line 3: expected a pair"),
        (BY_AGENT + "done\n", "line 3: expected 'Agent 2"),
    ],
)
def test_faults_name_the_file_line_and_cause(read, text, cause):
    with pytest.raises(ValueError, match=f"plan.txt.*{cause}"):
        read(text)


def test_padding_cannot_exhaust_memory(read):
    long_path = "Agent 0:" + "(0,0)->" * 30_000 + "\n"
    with pytest.raises(ValueError, match="limit"):
        read(long_path + "".join(f"Agent {agent}:(0,0)\n" for agent in range(1, 10_000)))


@pytest.mark.parametrize(
    ("name", "format"), [("a.npy", None), ("a.NPY", None), ("a.txt", None), ("a.txt", "eecbs")]
)
def test_saved_plans_load_again(tmp_path, name, format):
    save_paths(tmp_path / name, PLAN - 1, format)
    assert np.array_equal(load_paths(tmp_path / name), PLAN - 1)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_saved_text_is_what_the_visualizer_reads(tmp_path):
    save_paths(tmp_path / "a.txt", PLAN)
    assert (tmp_path / "a.txt").read_text() == BY_TIME


@pytest.mark.parametrize("dtype", ["u1", ">i4", "f8"])
def test_arrays_of_any_number_type(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.asfortranarray(PLAN.astype(dtype)))
    np.testing.assert_array_equal(load_paths(tmp_path / "a.npy"), PLAN, strict=True)


def test_bad_arrays_are_refused_and_never_unpickled(tmp_path):
    path, marker = tmp_path / "a.npy", tmp_path / "unpickled"

    class Payload:
        def __reduce__(self):
            return marker.touch, ()

    for array in (np.array([Payload()]), PLAN[0], PLAN + 0.5, np.zeros((0, 1, 2))):
        np.save(path, array)
        with pytest.raises(ValueError, match=r"a\.npy"):
            load_paths(path)
    assert not marker.exists()
    np.save(path, PLAN)
    whole = path.read_bytes()
    for damaged in (
        b"",
        whole[:20],
        whole[:-8],
        whole.replace(b"(3, 2, 2), }    ", b"(99999, 2, 2), }"),
    ):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"a\.npy"):
            load_paths(path)
