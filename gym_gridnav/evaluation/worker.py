"""``python -m gym_gridnav.evaluation.worker PID`` answers the cases of that process's sweep."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from gym_gridnav.evaluation.cases import run_case
from gym_gridnav.evaluation.processes import kill_family

_WATCH_SECONDS = 0.5


def _serve(sweep_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The sweep stops us, and records no failure.
    threading.Thread(target=_end_with, args=[sweep_pid], daemon=True).start()
    # What users' code reads and prints must not mix with the messages.
    cases = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if sys.platform != "win32":  # A forked child that kept this open would hide our crash.
        os.register_at_fork(after_in_child=results.close)

    def send(message: object) -> None:
        pickle.dump(message, results)
        results.flush()

    with suppress(EOFError, BrokenPipeError):
        while True:  # The messages come from the sweep's own process.
            contestant, task, seed = pickle.loads(pickle.load(cases))
            send(run_case(contestant, task, seed, send))
    kill_family(psutil.Process())


def _end_with(sweep_pid: int) -> None:
    """A sweep that is killed outright cannot stop us."""
    with suppress(psutil.NoSuchProcess):
        sweep = psutil.Process(sweep_pid)
        while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    kill_family(psutil.Process())


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
