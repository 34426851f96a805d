"""The examples and the manual's code run as they are printed."""

import re
import runpy
import sys

import pytest

from tests.helpers import ROOT, read_gif
from tests.keyboard import scripted

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda page: page.name)
def test_the_manuals_code_runs(page, workdir):
    script = workdir / "page.py"
    script.write_text("\n".join(python_blocks(page)))
    with scripted():  # Any game that the page starts is closed at once.
        runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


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


def test_monte_carlo(example):
    slow, _, fast = map(int, re.findall(r"(\d+) of", example("monte_carlo.py")))
    assert slow < fast < 100


@pytest.mark.slow
def test_the_gallery_can_be_recorded_again(example, workdir):
    example("make_gallery.py", "--out", "gallery")
    recorded = {file.name for file in (workdir / "gallery").iterdir()}
    assert recorded == {file.name for file in (ROOT / "docs" / "gallery").iterdir()}
