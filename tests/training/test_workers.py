"""The processes of a sweep."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from gym_gridnav.evaluation.ledger import locked
from gym_gridnav.evaluation.pools import LocalWorker, workers_at
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

# One agent: it returns. Otherwise it starts children in and out of its group, and hangs; three
# agents: it forks and crashes.
SPAWNER = """
import os, pathlib, subprocess, time

def plan(instance):
    if instance.num_agents == 1:
        return None
    crashes = instance.num_agents == 3
    pids = [os.getpid(), subprocess.Popen(["sleep", "60"]).pid]
    if not crashes:
        pids.append(subprocess.Popen(["sleep", "60"], start_new_session=True).pid)
    elif os.fork() == 0:
        time.sleep(60)
        os._exit(0)
    draft = pathlib.Path({folder!r}, "draft")
    draft.write_text(" ".join(map(str, pids)))
    draft.rename(draft.with_name("pids"))
    os._exit(3) if crashes else time.sleep(60)
"""


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def assert_all_end(folder):
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    wait_for(lambda: not any(map(is_alive, pids)), 10)


def test_workers_are_as_many_as_the_cpus_that_may_be_used():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        with workers_at(None) as (_, cpus):
            assert cpus == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(("agents", "error"), [(2, "overran 1 s"), (3, "exit status 3")])
def test_a_lost_case_leaves_no_process(gridnav, workdir, monkeypatch, agents, error):
    ask, timeouts = LocalWorker.ask, iter([600])  # The first case is given time to compile.
    monkeypatch.setattr(
        LocalWorker, "ask", lambda self, case, _: ask(self, case, next(timeouts, 1))
    )
    (workdir / f"lost{agents}.py").write_text(SPAWNER.format(folder=str(workdir)))
    line = f"--planner lost{agents}:plan --k 1 {agents} --seeds 1 --workers 1 --case_timeout 1"
    assert error in gridnav(f"evaluate {line}")[2]
    assert_all_end(workdir)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_sweep_holds_its_file_and_its_processes_until_it_is_stopped(gridnav, workdir, number):
    (workdir / "hanging.py").write_text(SPAWNER.format(folder=str(workdir)))
    line = "evaluate --planner hanging:plan --k 2 --seeds 1 --out a.csv"
    # A shell's background jobs start with Ctrl-C ignored.
    start = "import signal; signal.signal(2, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{start}; from gym_gridnav.cli import main; main()"]
    path = os.pathsep.join([str(ROOT), *sys.path])
    with subprocess.Popen(
        [*command, *line.split()], env=os.environ | {"PYTHONPATH": path}
    ) as sweep:
        try:
            wait_for((workdir / "pids").exists, 120)
            status, _, errors = gridnav("evaluate --policy random --out a.csv")
            assert (status, "another sweep is writing" in errors) == (2, True)
        finally:
            sweep.send_signal(number)
    assert_all_end(workdir)
    with locked(workdir / "a.csv"):
        assert not (workdir / "a.csv").exists()
