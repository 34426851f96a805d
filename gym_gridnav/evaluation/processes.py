"""What a sweep needs to know of the system's processes and CPUs."""

import os
import signal
import sys
from contextlib import suppress

import psutil


def usable_cpus() -> int:
    """``taskset`` or a cluster's scheduler may allow fewer than the machine has."""
    if hasattr(psutil.Process, "cpu_affinity"):  # macOS has no affinity.
        return len(psutil.Process().cpu_affinity())
    return os.cpu_count() or 1


def kill_family(leader: psutil.Process) -> None:
    """End a process that leads its group, and all that it started."""
    descendants = []
    with suppress(psutil.Error):
        descendants = leader.children(recursive=True)
    # Descendants may have left the group, and a group may hold processes without a parent.
    for process in (*descendants, leader):
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(psutil.Error):
            process.kill()
