"""The ``gridnav`` command, with a module for each subcommand.

Subcommands import what they need when they run, so that ``--help`` does not wait for numba.
"""

import io
import signal
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from gym_gridnav.cli import (
    challenge,
    collect,
    demo,
    evaluate,
    fetch,
    listing,
    play,
    playback,
    plot,
    preview,
    report,
    rollout,
    sample,
    solve,
    validate,
    view,
)
from gym_gridnav.cli.output import BAD_INPUT, note
from gym_gridnav.cli.settings import EachOptionOnce
from gym_gridnav.core.errors import GridnavError, MissingExtraError

# Unknown options become settings of the environment.
_TAKES_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def _either_spelling(name: str) -> str:
    return name.replace("-", "_")


app = typer.Typer(
    help="Navigation environments and multi-agent path finding. Options take _ or - alike.",
    context_settings={
        "token_normalize_func": _either_spelling,
        "help_option_names": ["-h", "--help"],
    },
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        import importlib.metadata

        print(importlib.metadata.version("gym_gridnav"))
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command()(demo.demo)
app.command("list")(listing.list_environments)
app.command()(preview.preview)
app.command()(sample.sample)
app.command()(solve.solve)
app.command()(validate.validate)
app.command()(view.view)
app.command()(playback.playback)
app.command()(plot.plot)
app.command(context_settings=_TAKES_SETTINGS)(rollout.rollout)
app.command(context_settings=_TAKES_SETTINGS)(play.play)
app.command(context_settings=_TAKES_SETTINGS)(challenge.challenge)
app.command(cls=EachOptionOnce, context_settings=_TAKES_SETTINGS)(evaluate.evaluate)
app.command()(report.report)
app.command(context_settings=_TAKES_SETTINGS)(collect.collect)
app.command()(fetch.fetch)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console may lack a letter of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding, rather than dying on the spot, stops workers and keeps a game's recording.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(f"warning: {message}")
            app(arguments, prog_name="gridnav")
    except (GridnavError, MissingExtraError) as error:
        _fail(str(error))
    except MemoryError as error:
        _fail(f"there is not enough memory for this. {error}")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    note(f"error: {message}")
    sys.exit(BAD_INPUT)
