"""``python -m gym_gridnav.evaluation.worker`` answers each case on its input with the result."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import Any

from gym_gridnav.evaluation.cases import run_case


def answer(message: bytes) -> dict[str, Any]:
    """The messages come from the sweep's own process."""
    return run_case(*pickle.loads(message))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The sweep stops us, and records no failure.
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What users print must not mix in.
    with suppress(EOFError):
        while True:
            pickle.dump(answer(pickle.load(sys.stdin.buffer)), results)
            results.flush()


if __name__ == "__main__":
    _serve()
