"""Each command from start to exit, in wall time, with its code already compiled."""

import functools
import hashlib
import http.server
import os
import threading
import zipfile
from contextlib import contextmanager

from benchmarks.harness import run_python
from benchmarks.rows import Growth
from benchmarks.samples import sample_folders

# A number in braces is the usual one, and grows tenfold like the files.
LINES = [
    "list",
    "demo",
    "preview a.map --out out.png",
    "sample --map a.map --k {500} --out out.png",
    "solve --map a.map --k {500} --no_refine --time_limit 100 --out out.txt",
    "validate plan.txt --map a.map --no_check_goals",
    "view plan.txt --map a.map",
    "plot plan.txt --map a.map --out out.pdf",
    "plot plan.txt --map a.map --traffic --out out.pdf",
    "playback plan.txt --map a.map",
    "rollout --map a.map --k {500} --steps 200",
    "rollout --map a.map --k {100} --steps 100 --policy learned",
    "play level.txt",
    "collect Maze maze/a-v0 --steps {10000}",
    "challenge --episodes {6}",
    "evaluate --policy expert --env Maze --seeds {100}",
    "evaluate --planner ours --policy expert --maps a.map --k {50} --max_iterations 50",
    "report sweep.csv",
    "fetch --to fetched --base_url URL",
]
# A window is closed once it shows, and the sample archive stands in for the official ones.
QUIT = "import pygame\npygame.event.wait = lambda *_: pygame.event.Event(pygame.QUIT)"
SET_UP = {
    "play": QUIT,
    "view": QUIT,
    "collect": "import shutil; shutil.rmtree('datasets', ignore_errors=True)",
    "fetch": "import shutil; shutil.rmtree('fetched', ignore_errors=True)\n"
    "from gym_gridnav.io import download\n"
    "download.ARCHIVES = [download.Archive('a.zip', open('a.sha256').read())]\n"
    "download.POGEMA_MAPS = {}",
}


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def _archive_server(folder):
    """The address, on loopback, of an archive of a hundred scenarios."""
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(100):
            archive.write(folder / "a-random-1.scen", f"a-{number}.scen")
    (folder / "a.sha256").write_text(hashlib.sha256((folder / "a.zip").read_bytes()).hexdigest())
    handler = functools.partial(_QuietHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _best_run(line, scale, folder):
    words = [str(int(word[1:-1]) * scale) if word[0] == "{" else word for word in line.split()]
    with _archive_server(folder) as url:
        words = [url if word == "URL" else word for word in words]
        code = f"{SET_UP.get(words[0], '')}\nfrom gym_gridnav.cli import main\nmain({words})"
        environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "MINARI_DATASETS_PATH": "datasets"}
        return min(run_python(code, environment, folder) for _ in range(3))


def sizes():
    with sample_folders() as folders:
        for line in LINES:
            runs = [_best_run(line, scale, folder) for scale, folder in folders.items()]
            yield Growth(f"`{line.replace('{', '').replace('}', '')}`", *runs)


GROUPS = [sizes]
