"""Matplotlib figures as files."""

from pathlib import Path
from typing import Any

from gym_gridnav.io.writing import whole_file

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")

_DPI, _MOST_PIXELS = 200, 6000
_FONTS: Any = {"pdf.fonttype": 42}  # Publishers refuse the default, Type 3.


def save_figure(out: Path, figure: Any, **options: Any) -> None:
    """In the format of its suffix."""
    import matplotlib

    dpi = min(_DPI, _MOST_PIXELS / max(figure.get_size_inches()))
    with matplotlib.rc_context(_FONTS), whole_file(out) as file:
        figure.savefig(file, format=out.suffix.lower()[1:], dpi=dpi, **options)
