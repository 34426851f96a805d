from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gym_gridnav.cli import options, output


def report(
    files: Annotated[list[Path], Argument(help="CSVs that `gridnav evaluate` wrote.")],
    plot: Annotated[
        Path | None,
        Option("--plot", "--out", help="A .png, .svg or .pdf.  [default: FIRST-report.png]"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Tabulate and plot the results of earlier sweeps, without running anything."""
    from gym_gridnav.cli.destinations import FIGURE, check_outputs
    from gym_gridnav.core.errors import SettingError
    from gym_gridnav.evaluation.plot_files import may_plot_to
    from gym_gridnav.evaluation.report import load_report
    from gym_gridnav.io.files import expanded, files_read

    with files_read() as inputs:
        result = load_report(*files)
    if plot is None:
        plot = files[0].with_name(f"{files[0].stem}-report.png")
        if not may_plot_to(expanded(plot)):
            raise SettingError(f"the plot would replace {plot}, which no sweep wrote: give --plot")
    check_outputs(inputs, (plot, FIGURE))
    result.plot(plot)
    output.report(result.summary + result.published, f"{result}\nWrote {plot}", as_json)
