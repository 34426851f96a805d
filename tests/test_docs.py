"""The examples and the manual's code run as they are printed."""

import importlib
import inspect
import itertools
import re
import runpy
import sys
from unittest.mock import Mock

import gymnasium
import pytest

from gym_gridnav import LearnedPolicy
from gym_gridnav.envs.engine.settings import setting_names
from gym_gridnav.io import load_instance, save_map, save_scen
from tests.helpers import ROOT, SAMPLE_IDS, read_gif, run_python, write_suite
from tests.keyboard import scripted

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUTSIDE_SOLVER = "#!/bin/sh\n"


@pytest.fixture(autouse=True)
def own_registry():
    """Scripts register ids again, with classes that later tests could not pickle."""
    before = dict(gymnasium.registry)
    yield
    gymnasium.registry.update(before)


def stand_in_for_the_benchmarks(monkeypatch):
    rooms = load_instance("sample-rooms")
    for name in ("den312d", "den520d", "random-32-32-10", "random-32-32-20"):
        save_map(f"official/mapf-map/{name}.map", rooms.grid)
        save_scen(f"official/scens/{name}-random-1.scen", rooms.starts, rooms.goals)
    for name in ("random", "mazes", "warehouse", "cities", "puzzles"):
        write_suite(monkeypatch, name, ["." * 24] * 24)


def shortened(line):
    """Our planner stops early, and a suite is played with one small team."""
    has_ours = line.startswith("evaluate") and "--planner ours" in line
    has_ours |= line.startswith("solve")
    return line + " --max_iterations 20" * has_ours + " --k 8" * ("--suite" in line)


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda page: page.name)
def test_the_manuals_code_runs(page, workdir, in_process, monkeypatch):
    stand_in_for_the_benchmarks(monkeypatch)
    script = workdir / "page.py"
    script.write_text("\n".join(python_blocks(page)))
    with scripted():  # Any game that the page starts is closed at once.
        runpy.run_path(str(script), run_name="__main__")


def command_lines(page):
    """Those of shell blocks and of the table of commands, without what is optional."""
    text = page.read_text().replace("\\\n", "")
    found = re.findall(r"^(?:\| `)?gridnav ([^`#\[\n]+)", text, re.MULTILINE)
    return [line for line in found if not line.startswith("fetch")]  # That needs the network.


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if command_lines(p)], ids=lambda page: page.name)
def test_the_manuals_commands_run(page, workdir, gridnav, in_process, monkeypatch):
    text = page.read_text()
    if "my_file" in text:
        own = [block for block in python_blocks(page) if re.search("def plan|class MyActor", block)]
        (workdir / "my_file.py").write_text(own[0].partition("\nreport =")[0])
        monkeypatch.delitem(sys.modules, "my_file", raising=False)
    if "results/team.npz" in text:
        LearnedPolicy().save("results/team.npz")
    if "results/mapf.zip" in text:
        run_python(ROOT / "examples/train_mapf.py", "--steps", 1, "--episodes", 1, cwd=workdir)
    stand_in_for_the_benchmarks(monkeypatch)
    (workdir / "main").write_text(OUTSIDE_SOLVER)
    (workdir / "main").chmod(0o755)
    gridnav("solve --map den312d --no_refine --out plan.txt")

    for line in command_lines(page):
        with scripted():
            status, out, errors = gridnav(shortened(line))
        # The manual's actor is only a beginning, and the stand-in for a solver gives up.
        may_lose = "MyActor" in line or "--solver" in line
        assert status == 0 or (status == 1 and may_lose and not errors), (line, out, errors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text())
    for target, anchor in links:
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor.replace("-", " ") in headings, (target, anchor)


def public_names():
    for package in ("", ".envs", ".io", ".wrappers"):
        module = importlib.import_module(f"gym_gridnav{package}")
        for name in module.__all__:
            thing = getattr(module, name)
            if getattr(thing, "__module__", "").startswith("gym_gridnav"):
                yield name, thing


def test_every_public_name_has_a_docstring_and_its_place_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text()
    for name, thing in public_names():
        assert thing.__doc__ and not thing.__doc__.startswith(f"{name}("), name
        assert f"### {name}\n\n::: {thing.__module__}.{name}\n" in reference, name


@pytest.mark.parametrize("env_id", SAMPLE_IDS)
def test_help_describes_each_setting(env_id):
    env = gymnasium.make(env_id).unwrapped
    own = setting_names(type(env), {}) or inspect.signature(type(env).__init__).parameters
    for name in {*own, "render_mode"} - {"self", "settings"}:
        assert f"\n    {name}: " in inspect.getdoc(env), name


@pytest.mark.slow
def test_the_site_builds_with_its_search_and_its_defaults(tmp_path):
    run_python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path)
    assert "goal_spat_dist" in (tmp_path / "search/search_index.json").read_text()
    assert "-0.05" in (tmp_path / "reference.html").read_text()


@pytest.mark.slow
def test_the_tutorial_runs_and_shows_its_pictures(workdir, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.delenv("MPLBACKEND")
    text = (ROOT / "examples/tutorial.ipynb").read_text()
    notebook = nbformat.reads(
        text.replace("400_000", "1").replace("seeds=10", "seeds=1, workers=1"), 4
    )
    nbclient.execute(notebook, cwd=str(workdir))
    shown = [x.data for cell in notebook.cells for x in cell.get("outputs", ()) if "data" in x]
    kinds = [("image/png" in data) + 2 * ("<img" in data.get("text/html", "")) for data in shown]
    assert kinds == [1, 1, 2, 2, 2, 1]
    assert (workdir / "tutorial.pdf").exists()


@pytest.fixture
def example(workdir, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_random_rollout(example):
    example("random_rollout.py")
    assert len(read_gif("results/random_rollout.gif")[0]) == 41


def test_own_planner(example, gridnav):
    assert example("own_planner.py").startswith("Valid")
    assert gridnav("validate results/own_planner.npy --map sample-scatter --check_goals")[0] == 0


def test_the_sample_data_is_what_the_generators_draw(example, workdir):
    example("make_sample_data.py", "--out", "again")
    files = list((workdir / "again").glob("*/*"))
    assert len(files) == 10
    for file in files:
        assert file.read_text() == (ROOT / "data" / file.parent.name / file.name).read_text()


def test_tree_search(example):
    assert example("tree_search.py").startswith("Won in 27 steps")
    assert example("tree_search.py", "--level", "data/levels/sample-moat.txt").startswith("Won")


@pytest.mark.slow
def test_ros_map(example):
    assert example("ros_map.py").startswith("success")


@pytest.mark.slow
def test_ppo_learns_and_follows_a_curriculum(example, workdir, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    for env_id in ("MAPF-v0", "MiniGrid-Empty-Random-5x5-v0"):
        out = example("ppo.py", f"gridnav/{env_id}", "--seconds=0", "--levels=5", "--episodes=3")
        assert ("real MiniGrid" in out) == ("MiniGrid" in env_id)
    assert "test levels" in example("curriculum.py", "--seconds=0", "--levels=9")

    ppo = importlib.import_module("ppo")
    ppo.torch.manual_seed(0)
    envs = ppo.make_envs("gridnav/Maze-v0", 256, height_range=2, width_range=2, max_steps=3)
    agent = ppo.Agent(envs)
    before = ppo.score(agent, envs, seed=0)
    list(itertools.islice(ppo.train(agent, envs, 10**9, 1), 20))
    assert before < 0.4 < 0.8 < ppo.score(agent, envs, seed=0)


@pytest.mark.slow
def test_a_team_trains_for_a_moment_and_its_policy_plays(gridnav, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    script = importlib.import_module("train_mapf_team")
    # The script's own clock shows these shares of its time: one round of every stage.
    seconds = (0.3 * share for share in [0, 0, 0.01, 0.1, 0.2, 0.85, 0.9, 1.1])
    monkeypatch.setattr(script, "time", Mock(perf_counter=seconds.__next__))
    monkeypatch.setattr(script, "reinforce", Mock(wraps=script.reinforce))
    monkeypatch.setattr(sys, "argv", ["train", "--minutes", "0.005", "--width", "8", "--broad"])
    script.main()
    assert script.reinforce.call_count == 2
    assert gridnav("rollout --policy results/team.npz --steps 2")[0] == 0


def test_monte_carlo(example):
    slow, _, fast = map(int, re.findall(r"(\d+) of", example("monte_carlo.py")))
    assert slow < fast < 100


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["gallery", "figures"])
def test_the_pictures_can_be_drawn_again(example, workdir, folder):
    example(f"make_{folder}.py", "--out", folder)
    drawn = {file.name for file in (workdir / folder).iterdir()}
    assert drawn == {file.name for file in (ROOT / "docs" / folder).iterdir()}
