"""Runs cases in workers that may crash or hang: local processes, or Ray actors."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import psutil

from gym_gridnav.core.errors import GridnavError, MissingExtraError
from gym_gridnav.evaluation.cases import Alarm, failure
from gym_gridnav.evaluation.processes import kill_family, usable_cpus

_RAY_STOP_SECONDS = 5


class WorkerLost(ChildProcessError):
    """Its one argument is what to record for the case."""


class Worker(Protocol):
    def wait_until_ready(self) -> None:
        """Until it has a CPU. Raises ``WorkerLost`` if it is stopped or lost before."""

    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        """The result. Raises ``WorkerLost`` if it crashes, or is ended for being late."""

    def stop(self) -> None: ...


class LocalWorker:
    """A plain subprocess, since multiprocessing would run the user's script again."""

    def __init__(self) -> None:
        command = [sys.executable, "-m", "gym_gridnav.evaluation.worker", str(os.getpid())]
        self._process: Any = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # so that it leads a group with all that it starts
        )
        self._leader = psutil.Process(self._process.pid)
        self._stopping, self._is_stopped = threading.Lock(), False

    def wait_until_ready(self) -> None:
        """It shares the CPUs, so there is no wait."""

    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        rung: list[dict[str, Any]] = []

        def start(alarm: Alarm) -> threading.Timer:
            def ring() -> None:
                rung.append(alarm.figures)
                self.stop()

            seconds = threading.TIMEOUT_MAX if alarm.seconds is None else alarm.seconds
            (timer := threading.Timer(seconds, ring)).start()
            return timer

        timers = [start(Alarm(timeout, failure(f"overran {timeout:g} s")))]
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            while isinstance(answer := pickle.load(self._process.stdout), Alarm):
                for timer in timers[1:]:
                    timer.cancel()
                timers.append(start(answer))
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            status = f"exit status {self._process.wait()}"
            raise WorkerLost(
                rung[0] if rung else failure(f"the worker crashed: {status}")
            ) from None
        finally:
            for timer in timers:
                timer.cancel()
                timer.join()
        if rung:  # The answer came just as the worker was ended.
            raise WorkerLost(rung[0])
        return answer

    def stop(self) -> None:
        with self._stopping:
            if not self._is_stopped:  # Later, its number may be another process's.
                self._is_stopped = True
                kill_family(self._leader)
                with suppress(OSError), self._process:  # This closes the pipes and waits.
                    pass


class RayWorker:
    """A ``LocalWorker`` in an actor, which holds a CPU of the cluster for it."""

    def __init__(self) -> None:
        import ray

        # The second thread is for ``stop`` during a case.
        self._actor = ray.remote(num_cpus=1, max_concurrency=2)(_RayActor).remote()
        self._is_ready = False

    def wait_until_ready(self) -> None:
        self._result(self._actor.wait_until_ready.remote())
        self._is_ready = True

    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        answer = self._result(self._actor.ask.remote(message, timeout))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        import ray

        if self._is_ready:  # Ray would leave a case's own processes running.
            self._is_ready = False
            ray.wait([self._actor.stop.remote()], timeout=_RAY_STOP_SECONDS)
        ray.kill(self._actor)

    def _result(self, call: Any) -> Any:
        import ray

        try:
            return ray.get(call)
        except ray.exceptions.RayError as error:
            raise WorkerLost(failure(f"the worker crashed: {error}")) from None


class _RayActor(LocalWorker):
    def ask(self, message: bytes, timeout: float) -> Any:
        try:
            return super().ask(message, timeout)
        except WorkerLost as error:
            return error  # Raised, it would come back wrapped in a traceback.


@contextmanager
def workers_at(address: str | None) -> Iterator[tuple[Callable[[], Worker], int]]:
    """How to start a worker, here or on a Ray cluster, and how many CPUs there are."""
    if address is None:
        yield LocalWorker, usable_cpus()
        return
    try:
        import ray
    except ModuleNotFoundError as error:
        raise MissingExtraError.needed_for("Running on Ray", "ray") from error
    connected = ray.is_initialized()
    if not connected:
        try:
            ray.init(address, logging_level="ERROR")
        except (ConnectionError, ValueError) as error:
            raise GridnavError(f"cannot reach Ray at {address}: {error}") from None
    try:
        if ray.available_resources().get("CPU", 0) < 1:
            warnings.warn("no CPU of the Ray cluster is free; waiting for one", stacklevel=1)
        yield RayWorker, max(1, int(ray.cluster_resources().get("CPU", 1)))
    finally:
        if not connected:
            ray.shutdown()


def run_all[Job](
    jobs: Sequence[Job],
    message_of: Callable[[Job], bytes],
    start: Callable[[], Worker],
    count: int,
    timeout: float,
) -> Generator[tuple[Job, dict[str, Any]]]:
    """Each job with its result, as they finish. A worker that is lost is replaced.

    A worker takes a job only once it has a CPU, so that none waits behind a worker that never will.
    """
    waiting = deque(jobs)
    finished: queue.SimpleQueue[tuple[Job, dict[str, Any]] | Future[None]] = queue.SimpleQueue()
    started: list[Worker] = []
    starting = threading.Lock()

    def keep_a_worker() -> None:
        while True:
            with starting:
                if not waiting:
                    return
                started.append(worker := start())
            worker.wait_until_ready()
            for result in _answers(worker, waiting, message_of, timeout):
                finished.put(result)
            worker.stop()

    with ThreadPoolExecutor(count) as threads:
        try:
            for _ in range(min(count, len(jobs))):
                threads.submit(keep_a_worker).add_done_callback(finished.put)
            for _ in jobs:
                yield _next_result(finished)
        finally:
            with starting:
                waiting.clear()
                for worker in started:
                    worker.stop()


def _answers[Job](
    worker: Worker, waiting: deque[Job], message_of: Callable[[Job], bytes], timeout: float
) -> Iterator[tuple[Job, dict[str, Any]]]:
    """Until no job is left, or the worker is lost."""
    while True:
        try:
            job = waiting.popleft()
        except IndexError:
            return
        message = message_of(job)
        try:
            yield job, worker.ask(message, timeout)
        except WorkerLost as lost:
            yield job, lost.args[0]
            return


def _next_result(finished: queue.SimpleQueue[Any]) -> Any:
    while True:
        with suppress(queue.Empty):  # On Windows, Ctrl-C cannot interrupt a wait without an end.
            if not isinstance(event := finished.get(timeout=0.5), Future):
                return event
            event.result()  # A thread has ended; this raises what went wrong in it.
