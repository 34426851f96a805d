"""The rows of the benchmark's tables. ``cells()`` gives a row's text under each heading."""

from typing import NamedTuple


class Row(NamedTuple):
    """One figure, perhaps beside a peer's."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    at_least: float | None = None  # the target for ours / theirs; for ours if there is no peer
    at_most: float | None = None

    def cells(self):
        cells = {"Work": self.work, "Ours": f"{figure(self.ours)} {self.unit}"}
        if self.theirs is None:
            return cells | {"Beside": "", "Ratio": "", "Target": self._target(self.ours, "")}
        ratio = self.ours / self.theirs
        beside = {"Beside": f"{self.peer}: {figure(self.theirs)}", "Ratio": f"{figure(ratio)}×"}
        return cells | beside | {"Target": self._target(ratio, "×")}

    def _target(self, judged, sign):
        if self.at_least is not None:
            return f"≥ {self.at_least:g}{sign}, {'met' if judged >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            return f"≤ {self.at_most:g}{sign}, {'met' if judged <= self.at_most else 'MISSED'}"
        return ""


class Line(dict):
    """Any text under any headings."""

    cells = dict.copy


class Growth(NamedTuple):
    """The same work at a usual size and at ten times that, each in a process of its own."""

    work: str
    usual: tuple[float, float]  # seconds, and the process's peak megabytes
    tenfold: tuple[float, float]

    def cells(self):
        return {
            "Work": self.work,
            "Usual": duration(self.usual[0]),
            "10×": duration(self.tenfold[0]),
            "Growth": f"{self.tenfold[0] / self.usual[0]:.1f}×",
            "Peak MB": f"{self.usual[1]:.0f}, {self.tenfold[1]:.0f}",
        }


class Timings(NamedTuple):
    """Several operations in one process, perhaps beside the row of a smaller size."""

    work: str
    seconds: dict[str, float]
    megabytes: float
    smaller: Timings | None = None

    def cells(self):
        cells = {name: duration(seconds) for name, seconds in self.seconds.items()}
        for name in cells if self.smaller else ():
            cells[name] += f" ({self.seconds[name] / self.smaller.seconds[name]:.1f}×)"
        return {"Environment": self.work, **cells, "Peak MB": f"{self.megabytes:.0f}"}


def figure(value):
    if value >= 1e6:
        return f"{value / 1e6:.3g}M"
    if value >= 1e4:
        return f"{value / 1e3:.0f}k" if value >= 1e5 else f"{value / 1e3:.3g}k"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds):
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
