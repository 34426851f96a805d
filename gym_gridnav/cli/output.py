"""How commands speak: results on standard output, all else on standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

FAILED, BAD_INPUT = 1, 2


def note(message: str) -> None:
    print(message, file=sys.stderr)


def report(result: object, text: str, as_json: bool, failed: bool = False) -> None:
    """Print the result, and exit with ``FAILED`` if it is an invalid plan or an unsolved task."""
    print(json.dumps(result, default=lambda array: array.tolist()) if as_json else text)
    if failed:
        raise typer.Exit(FAILED)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """A function of (done, total, optional status) that draws a bar, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None, status="")

        def update(done: float, total: float, status: str | None = None) -> None:
            bar.update(task, completed=done, total=total, status=status or f"{done}/{total}")

        yield update
