"""A stored row stands for a case only if it is known to be the same, or the user says so."""

import csv
import dataclasses
import functools
import pickle
import shutil
import zipfile
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from PIL import Image

from gym_gridnav import MAPFInstance, evaluate
from gym_gridnav.envs import ContinuousRewardProvider, Direction, MazeEnv, PlanParams, Tile
from gym_gridnav.evaluation import pools, stamps
from gym_gridnav.evaluation.cases import failure, run_case
from gym_gridnav.evaluation.report import Report
from gym_gridnav.io import save_map
from tests.helpers import ROOT

STORED = ROOT / "tests" / "stored"
MAZE = {"policy": "random", "envs": "Maze", "settings": {"max_steps": 3}}
ROBOT = {"policy": "random", "envs": "RandomMini"}
ASKS = r"resume=True \(--resume\)"
PLOT = Report.plot


@pytest.fixture
def sweep(workdir, monkeypatch):
    """Two seeds into a.csv, in this process and with no plot. Returns the seeds that were run."""
    seeds_run = []

    class Worker:
        def ask(self, message, timeout):
            seeds_run.append((case := pickle.loads(message))[2])
            if timeout < 5:
                raise pools.WorkerLost(failure(f"overran {timeout:g} s"))
            return run_case(*case)

        wait_until_ready = stop = lambda _: None

    def run(base, **changes):
        seeds_run.clear()
        run.rows = evaluate(
            **{"seeds": 2, "out": "a.csv", "workers": 1, **base, **changes}
        ).episodes
        return list(seeds_run)

    def refused(cause, base, **changes):
        before = run.file.read_bytes()
        with pytest.raises(ValueError, match=cause):
            run(base, **changes)
        assert run.file.read_bytes() == before

    monkeypatch.setattr(pools, "LocalWorker", Worker)
    monkeypatch.setattr(Report, "plot", lambda *_: None)
    run.refused, run.file = refused, workdir / "a.csv"
    return run


def act(observation, action=0):
    return action


class Stingy(ContinuousRewardProvider):
    pass


class Generous(ContinuousRewardProvider):
    pass


@pytest.mark.parametrize(
    "known",
    [
        MAZE,
        {**ROBOT, "settings": {"params": PlanParams(), "max_steps": 2}},
        {
            **MAZE,
            "envs": "MAPF",
            "settings": {"instance": MAPFInstance([[0, 0]], [(0, 0)], [(0, 1)])},
        },
        {
            **MAZE,
            "envs": "KeyDoor",
            "settings": {
                "level": "H~KD",
                "legend": {"~": Tile("mud", (1, 2, 3))},
                "actions": [Direction.E],
            },
        },
    ],
)
def test_known_cases_are_reused_unasked(sweep, known):
    assert sweep(known) == [0, 1]
    assert sweep(known, seeds=3) == [2]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"envs": "LifelongMAPF"}, "another environment"),
        ({"envs": "LifelongMAPF", "agents": 3}, "another environment"),
        ({"settings": {"max_steps": 4}}, "other settings"),
        ({"policy": {"random": "expert"}}, "another policy"),
        ({"policy": {"random": act}}, "another policy"),
        ({"maps": "other/yard.map"}, "another map"),
    ],
)
def test_what_is_known_to_differ_is_refused_even_with_resume(sweep, change, cause):
    save_map("yard.map", np.zeros((4, 6)))
    save_map("other/yard.map", np.zeros((6, 4)))
    first = {**MAZE, "envs": "MAPF", "maps": "yard.map", "agents": 2}
    sweep(first)
    sweep.file.write_bytes(sweep.file.read_bytes() + b"random,yard,,2,2,o")
    sweep.refused(cause, first, **change, resume=True)


@pytest.mark.parametrize(("env_id", "text"), [("KeyDoor", "HKD"), ("Platformer", "H.G\nFFF")])
def test_an_edited_level_is_refused(sweep, workdir, env_id, text):
    level = {**MAZE, "envs": env_id, "settings": {"level": "level.txt"}}
    (workdir / "level.txt").write_text(text)
    assert (sweep(level), sweep(level)) == ([0, 1], [])
    (workdir / "level.txt").write_text(text[::-1])
    sweep.refused("another map, scenario or level", level, resume=True)


def test_the_explorers_map_is_a_file_even_if_named_like_a_generator(sweep, monkeypatch):
    monkeypatch.setenv("GRIDNAV_DATA", "own")
    explorer = {**MAZE, "envs": "MazeExplorerEat", "maps": "maze"}
    save_map("own/mapf-map/maze.map", np.zeros((6, 6)))
    sweep(explorer)
    save_map("own/mapf-map/maze.map", np.zeros((7, 7)))
    sweep.refused("another map", explorer)


def test_a_function_needs_resume_and_the_same_name(sweep):
    sweep(MAZE, policy=functools.partial(act, action=1))
    changed = {**MAZE, "policy": functools.partial(act, action=2)}
    sweep.refused(ASKS, changed)
    sweep.refused(ASKS, changed, envs="KeyDoor")
    sweep.refused("another policy", MAZE, policy={f"{__name__}:act": len}, resume=True)
    assert sweep(changed, seeds=3, resume=True) == [2]


def test_a_users_object_needs_resume_and_the_same_class(sweep):
    stingy, generous = ({"reward": kind(), "max_steps": 2} for kind in (Stingy, Generous))
    sweep(ROBOT, settings=stingy)
    sweep.refused(f"Stingy may have changed.*{ASKS}", ROBOT, settings=stingy)
    sweep.refused("other settings", ROBOT, settings=generous, resume=True)
    assert sweep(ROBOT, settings=stingy, resume=True) == []


class OwnMaze(MazeEnv):
    pass


@pytest.mark.parametrize("env_id", ["gridnav/Own-v0", "gridnav/Maze-v0"])
def test_a_users_environment_needs_resume_and_the_same_registration(sweep, monkeypatch, env_id):
    spec = dataclasses.replace(gymnasium.spec("gridnav/Maze-v0"), id=env_id, entry_point=OwnMaze)
    monkeypatch.setitem(gymnasium.registry, env_id, spec)
    sweep(MAZE, envs=env_id)
    sweep.refused(ASKS, MAZE, envs=env_id)
    assert sweep(MAZE, envs=env_id, resume=True) == []
    spec.kwargs = {"goal_reward": 2}
    sweep.refused("another environment", MAZE, envs=env_id, resume=True)


def test_rows_of_other_rules_need_resume(sweep, monkeypatch):
    sweep(MAZE)
    monkeypatch.setitem(stamps._REVISIONS, "MazeEnv", 99)
    sweep.refused(f"rules of gridnav/Maze-v0.*{ASKS}", MAZE)
    assert sweep(MAZE, resume=True) == []


def test_only_a_longer_timeout_retries_and_its_rows_replace_the_old(sweep):
    sweep(MAZE, seeds=1)
    assert [sweep(MAZE, case_timeout=seconds) for seconds in (2, 2, 1, 3, 9)] == [
        [1],
        [],
        [],
        [1],
        [1],
    ]
    assert [line.split(",")[5] for line in sweep.file.read_text().splitlines()[1:]] == ["ok", "ok"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.rstrip(),
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\n\n") + ",,,,,,,,,,,,,\n  ",
        lambda text: text.replace(",3,", ",3.0,"),
        lambda text: text.replace(",", " , "),
    ],
)
def test_a_file_that_another_program_saved_resumes(sweep, save):
    sweep(MAZE)
    rows = sweep.rows
    sweep.file.write_bytes(saved := save(sweep.file.read_text()).encode())
    assert (sweep(MAZE), sweep.file.read_bytes()) == ([], saved)
    assert (sweep(MAZE, seeds=3), sweep(MAZE, seeds=3)) == ([2], [])
    assert sweep.rows[:2] == rows


def test_a_row_that_was_cut_anywhere_is_run_again(sweep):
    sweep(MAZE)
    whole = sweep.file.read_text().rstrip()
    for end in [*range(whole.rindex("\n") + 1, len(whole), 7), len(whole) - 1]:
        sweep.file.write_text(whole[:end])
        assert (sweep(MAZE), len(sweep.file.read_text().splitlines())) == ([1], 3)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (
            lambda text: text.replace(",", ";").encode(),
            "line 1: .* commas between them: contestant,",
        ),
        (lambda text: text.encode("utf-16"), "save it as UTF-8"),
        (lambda text: f"{text}my notes".encode(), "line 4: it has 1 columns"),
        (lambda text: text.replace(",1,ok", ",,ok").rstrip().encode(), "line 3: seed cannot be ''"),
        (lambda text: text.replace(",v2-", ",v3-").encode(), "line 2: .* later release"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(sweep, save, cause):
    sweep(MAZE)
    sweep.file.write_bytes(save(sweep.file.read_text()))
    sweep.refused(cause, MAZE, resume=True)


def test_the_plot_replaces_only_a_sweeps_plot(sweep, workdir, monkeypatch):
    monkeypatch.setattr(Report, "plot", PLOT)
    sweep(MAZE)
    first = (workdir / "a.png").read_bytes()
    sweep(MAZE, seeds=3)
    assert (workdir / "a.png").read_bytes() != first
    Image.new("L", (2, 2)).save("b.png")
    (workdir / "c.png").write_text("HKD")
    for name in "bc":
        with pytest.raises(ValueError, match=f"would replace {name}.png"):
            sweep(MAZE, out=f"{name}.csv")
        assert not (workdir / f"{name}.csv").exists()


def test_the_output_cannot_be_an_input(sweep):
    sweep.file.write_text("HKD")
    sweep.refused("columns", MAZE, envs="KeyDoor", settings={"level": "a.csv"}, resume=True)


def old(name, doubt, **arguments):
    return pytest.param(SimpleNamespace(name=name, doubt=doubt, arguments=arguments), id=name)


@pytest.mark.parametrize(
    "stored",
    [
        old("level", None, policy="random", envs="KeyDoor", settings={"level": "level.txt"}),
        old("map", "rules", policy="expert", maps="siding.map", agents=2),
        old("robot", "rules", **ROBOT, settings={"max_steps": 5}),
        old("function", "len", policy="builtins:len", envs="Maze", settings={"max_steps": 5}),
    ],
)
def test_sweeps_of_0_2_0_open_whole(sweep, workdir, stored):
    shutil.copytree(STORED / "0.1.0", workdir, dirs_exist_ok=True)
    shutil.copy(STORED / "0.2.0" / f"sweep-{stored.name}.csv", sweep.file)
    before, arguments = sweep.file.read_bytes(), {**stored.arguments, "resume": bool(stored.doubt)}
    if stored.doubt:
        sweep.refused(f"{stored.doubt}.*{ASKS}", stored.arguments)
    sweep.refused("another policy", arguments, policy=act, resume=True)
    assert (sweep(arguments, seeds=3), sweep(arguments, seeds=3)) == ([2], [])
    old, new = (csv.DictReader(x.decode().splitlines()) for x in (before, sweep.file.read_bytes()))
    assert all(was.items() <= now.items() for was, now in zip(old, new, strict=False))
    assert len({(row["contestant"], row["scenario"]) for row in sweep.rows}) == 1


def test_old_rows_are_held_to_their_files_as_far_as_they_record_them(sweep, workdir):
    level = {"policy": "random", "envs": "KeyDoor", "settings": {"level": "level.txt"}}
    (workdir / "level.txt").write_text("HKD")
    text = (STORED / "0.2.0" / "sweep-level.csv").read_text()
    sweep.file.write_text(text)
    sweep.refused("another map, scenario or level", level, resume=True)
    sweep.file.write_text(text.replace("-e3b0c44298f-2f54d02c8dc", ""))  # as 0.1.0 stamped them
    sweep.refused(f"map or level.*{ASKS}", level)


def test_an_old_sweep_resumes_beside_its_unmarked_plot(sweep, workdir):
    shutil.copy(STORED / "0.1.0" / "sweep.csv", sweep.file)
    (workdir / "a.png").write_text("unmarked")
    with pytest.warns(UserWarning, match="a.png .* was kept"):
        assert sweep(MAZE, policy="expert", settings={"height_range": 3}, seeds=4) == [3]


@pytest.mark.parametrize(
    ("name", "env_id", "settings"),
    [
        ("maze", "Maze", {"height_range": 3, "width_range": 3}),
        ("shared", "MAPF", {"size": 6, "num_agents": 2, "obs_radius": 1}),
    ],
)
def test_models_of_0_2_0_score_as_they_did(sweep, name, env_id, settings):
    model = STORED / "0.2.0" / f"model-{name}.zip"
    arguments = {
        "policy": model,
        "envs": env_id,
        "settings": {**settings, "max_steps": 30},
        "seeds": 3,
    }
    shutil.copy(STORED / "0.2.0" / f"sweep-model-{name}.csv", sweep.file)
    assert sweep(arguments) == []
    returns = [row["return"] for row in sweep.rows]
    assert sweep(arguments, out="b.csv") == [0, 1, 2]
    assert [row["return"] for row in sweep.rows] == returns

    refusal = ",FileFormatError: the model holds classes of its own,s"
    sweep.file.write_text(sweep.file.read_text().replace(",,s", refusal, 1))
    assert sweep(arguments) == [0]
    shutil.copy(model, "other.zip")
    with zipfile.ZipFile("other.zip", "a") as archive:
        archive.writestr("changed", "")
    sweep.refused(
        "another policy", arguments, policy={model.name: "other.zip"}, out="b.csv", resume=True
    )
