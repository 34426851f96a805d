"""``gridnav fetch``, against a server on the loopback interface."""

import functools
import gc
import hashlib
import http.server
import shutil
import threading
import zipfile

import pytest

from gym_gridnav.io import download, load_instance, load_suite
from tests.helpers import ROOT

PUZZLES = b"".join(b"puzzle-%d: ....\n" % number for number in range(16))


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def site(workdir, monkeypatch):
    """Serves archives laid out like the official ones; gives the folder and the command."""
    folder = workdir / "site"
    folder.mkdir()
    scenario = (
        (ROOT / "data/scens/sample-open-random-1.scen").read_text().replace("sample-open", "far")
    )
    contents = [
        {"far.map": (ROOT / "data/mapf-map/sample-open.map").read_text(), "notes.txt": ""},
        {"scen-random/far-random-1.scen": scenario},
        {"../../scen-even/far-even-1.scen": scenario},
    ]
    archives = []
    for official, members in zip(download.ARCHIVES, contents, strict=True):
        with zipfile.ZipFile(folder / official.name, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        digest = hashlib.sha256((folder / official.name).read_bytes()).hexdigest()
        archives.append(official._replace(sha256=digest))
    (folder / "pogema/05-puzzles").mkdir(parents=True)
    (folder / "pogema/05-puzzles/maps.yaml").write_bytes(PUZZLES)
    monkeypatch.setattr(download, "ARCHIVES", archives)
    monkeypatch.setattr(
        download, "POGEMA_MAPS", {"05-puzzles": hashlib.sha256(PUZZLES).hexdigest()}
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"fetch --base_url http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetched_files_are_found_by_name_and_not_fetched_twice(site, gridnav):
    folder, command = site
    status, out, _ = gridnav(command)
    assert (status, "1 maps and 2 scenarios" in out) == (0, True)
    assert load_instance("far", "even-1", 3) == load_instance("far", "random-1", 3)
    assert len(load_suite("pogema-puzzles", 2)) == 160
    shutil.rmtree(folder)
    assert gridnav(command)[0] == 0


def test_existing_files_are_kept(site, gridnav, workdir):
    mine = workdir / "mine" / "mapf-map" / "far.map"
    mine.parent.mkdir(parents=True)
    mine.write_text("edited")
    assert gridnav(f"{site[1]} --to mine")[0] == 0
    assert mine.read_text() == "edited"


# pooch leaves the response of a failed download to the garbage collector.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(("damage", "cause"), [("write_text", "SHA256"), ("unlink", "404")])
def test_a_bad_download_is_refused(site, gridnav, workdir, damage, cause):
    folder, command = site
    getattr(folder / "mapf-map.zip", damage)("changed")
    status, _, errors = gridnav(command)
    gc.collect()
    assert (status, cause in errors) == (2, True)
    assert not list((workdir / "cache").rglob("*.map"))


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(
    ("damage", "expected", "words"),
    [("write_text", 2, "SHA256"), ("unlink", 0, "lacks the POGEMA")],
)
def test_a_mirror_may_lack_the_suites_but_not_change_them(site, gridnav, damage, expected, words):
    getattr(site[0] / "pogema/05-puzzles/maps.yaml", damage)("changed")
    status, out, errors = gridnav(site[1])
    gc.collect()
    assert (status, words in out + errors) == (expected, True)
