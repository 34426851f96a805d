"""Runs cases in workers that may crash or hang: local processes, or Ray actors."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

from gym_gridnav.core.errors import GridnavError, MissingExtraError
from gym_gridnav.evaluation.cases import failure
from gym_gridnav.evaluation.worker import answer

Job = TypeVar("Job")


class Worker(Protocol):
    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        """The result. Raises ``TimeoutError`` or ``ChildProcessError`` if the worker is lost."""

    def stop(self) -> None: ...


class LocalWorker:
    """A plain subprocess, since multiprocessing would run the user's script again."""

    def __init__(self) -> None:
        command = [sys.executable, "-m", "gym_gridnav.evaluation.worker"]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )

    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        overran = threading.Event()

        def give_up() -> None:
            overran.set()
            self._process.kill()

        timer = threading.Timer(timeout, give_up)
        timer.start()
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            status = f"exit status {self._process.wait()}"
            raise (TimeoutError if overran.is_set() else ChildProcessError)(status) from None
        finally:
            timer.cancel()

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # Leaving the block closes the pipes and waits.
            pass


class _RayActor:
    def answer(self, message: bytes) -> dict[str, Any]:
        return answer(message)


class RayWorker:
    def __init__(self) -> None:
        import ray

        self._actor = ray.remote(num_cpus=1)(_RayActor).remote()

    def ask(self, message: bytes, timeout: float) -> dict[str, Any]:
        import ray

        try:
            ray.get(self._actor.__ray_ready__.remote())  # Waiting for a free CPU is no overrun.
            return ray.get(self._actor.answer.remote(message), timeout=timeout)
        except ray.exceptions.GetTimeoutError:
            raise TimeoutError from None
        except ray.exceptions.RayError as error:
            raise ChildProcessError(str(error)) from None

    def stop(self) -> None:
        import ray

        ray.kill(self._actor)


@contextmanager
def workers_at(address: str | None) -> Iterator[tuple[Callable[[], Worker], int]]:
    """How to start a worker, here or on a Ray cluster, and how many CPUs there are."""
    if address is None:
        yield LocalWorker, os.cpu_count() or 1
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
        yield RayWorker, max(1, int(ray.cluster_resources().get("CPU", 1)))
    finally:
        if not connected:
            ray.shutdown()


def run_all(
    jobs: Sequence[Job],
    message_of: Callable[[Job], bytes],
    start: Callable[[], Worker],
    count: int,
    timeout: float,
) -> Generator[tuple[Job, dict[str, Any]], None, None]:
    """Each job with its result, as they finish. A worker that is lost is replaced."""
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    started: list[Worker] = []
    stopping = threading.Lock()
    stopped = False

    def run(job: Job) -> tuple[Job, dict[str, Any]]:
        with stopping:
            if stopped:
                return job, {}
            if idle.empty():
                started.append(start())
                idle.put(started[-1])
            worker = idle.get()
        try:
            result = worker.ask(message_of(job), timeout)
        except (TimeoutError, ChildProcessError) as error:
            worker.stop()
            overran = isinstance(error, TimeoutError)
            return job, failure(
                f"overran {timeout:g} s" if overran else f"the worker crashed: {error}"
            )
        idle.put(worker)
        return job, result

    with ThreadPoolExecutor(count) as threads:
        try:
            for done in as_completed([threads.submit(run, job) for job in jobs]):
                yield done.result()
        finally:
            with stopping:
                stopped = True
                for worker in started:
                    worker.stop()
