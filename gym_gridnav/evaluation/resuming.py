"""Which of a stored sweep's files and rows a new sweep may build on."""

import re
from pathlib import Path

from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.evaluation import first_stamps
from gym_gridnav.evaluation.ledger import Ledger, Row, key_of
from gym_gridnav.evaluation.plot_files import may_plot_to
from gym_gridnav.evaluation.stamps import Stamps


def check_stored(file: Path, ledger: Ledger, stamps: Stamps, resume: bool) -> None:
    """Refuse rows that may be another sweep's, and a picture that is not a sweep's."""
    _name_rows(ledger, stamps)
    stored = dict.fromkeys((key._replace(seed=0), row["sweep"]) for key, row in ledger.rows.items())
    for case in stored:
        if difference := stamps.difference(*case):
            raise FileFormatError(f"{file} holds results for {difference}: choose another file")
    for case in () if resume else stored:
        if doubt := stamps.doubt(*case):
            raise FileFormatError(
                f"cannot tell whether the results in {file} still hold, since {doubt}: choose "
                "another file, or pass resume=True (--resume) to keep them and go on"
            )
    # The first releases did not mark their plots, and that must not stop their sweeps resuming.
    is_early = any(first_stamps.is_first(stamp) for _, stamp in stored)
    if not (may_plot_to(plot := file.with_suffix(".png")) or is_early):
        raise SettingError(
            f"the plot would replace {plot}, which no sweep wrote: move it, or choose another file"
        )


def _name_rows(ledger: Ledger, stamps: Stamps) -> None:
    """Rows of the first releases name no contestant and no scenario, but their stamps tell."""
    names = {}
    for key, row in ledger.rows.items():
        if key.contestant is None:
            case = key._replace(seed=0), row["sweep"]
            if case not in names:
                names[case] = stamps.names_for(*case)
            row |= names[case]
    ledger.rows = {key_of(row): row for row in ledger.rows.values()}


def is_settled(row: Row | None, timeout: float) -> bool:
    """Whether running a stored case again would be in vain."""
    if row is None:
        return False
    error = row["error"] or ""
    if overran := re.fullmatch(r"overran ([\d.]+(?:e\+\d+)?) s", error):
        return float(f"{timeout:g}") <= float(overran[1])
    # Release 0.2.0 recorded this for models that can now be read.
    return not error.startswith("FileFormatError: the model holds classes of its own")
