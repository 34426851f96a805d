"""Levels as text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from gym_gridnav.core.errors import LevelError
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.limits import check_cells
from gym_gridnav.sim.tiles.legend import FLOOR_LETTER, HERO_LETTER, Tile, extended_legend


@dataclass(frozen=True)
class Sketch:
    """Text that may be a level: its lines that are not blank, numbered from 1."""

    lines: tuple[tuple[int, str], ...]
    file: object = None

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        return cls(tuple((number, line) for number, line in enumerate(lines, 1) if line.strip()))

    def rows(self, names: Mapping[str, str]) -> tuple[str, ...]:
        """Equal rows of floor, the letters in ``names`` and one hero, or a ``LevelError``."""
        rows = tuple(line.strip() for _, line in self.lines)
        if not rows:
            raise LevelError(f"{self.file or 'the level'} is empty")
        check_cells(len(rows), len(rows[0]))
        names = {FLOOR_LETTER: "floor", HERO_LETTER: "hero", **names}
        known = set(names)
        used = set().union(*rows)
        # The wrong case is forgiven only where case cannot be what tells two tiles apart.
        twins = sorted(x for x in used if x != x.swapcase() and {x, x.swapcase()} <= known)
        if not twins:
            recased = {ord(x): x.swapcase() for x in used - known if x.swapcase() in known}
            rows = tuple(row.translate(recased) for row in rows)

        heroes: list[str] = []
        for index, row in enumerate(rows):
            if strange := set(row) - known:
                col = min(map(row.index, strange))
                listed = ", ".join(f"{letter} {name}" for letter, name in names.items())
                cause = f"unknown character {row[col]!r} (known: {listed})"
                if (meant := row[col].swapcase()) in known:
                    cause += (
                        f"; did you mean {meant!r}? Letter case matters in this level, because "
                        f"{twins[0]!r} and {twins[0].swapcase()!r} are different tiles"
                    )
                raise self._error(index, col, cause)
            if len(row) != len(rows[0]):
                cause = f"the rows are ragged: this has {len(row)} cells, the first {len(rows[0])}"
                raise self._error(index, min(len(row), len(rows[0])), cause)
            col = -1
            while (col := row.find(HERO_LETTER, col + 1)) >= 0:
                if heroes:
                    raise self._error(index, col, f"a second hero; the first is at {heroes[0]}")
                heroes.append(f"row {index}, column {col}")
        if not heroes:
            raise LevelError(
                f"{self.file or 'the level'} has no hero: mark a cell with {HERO_LETTER}"
            )
        return rows

    def _error(self, row: int, col: int, cause: str) -> LevelError:
        source = f"{self.file}, line {self.lines[row][0]}: " if self.file else ""
        return LevelError(f"{source}row {row}, column {col} (counting from 0): {cause}")


@dataclass(frozen=True)
class Level(Immutable):
    """A checked key-door level, from ``load_level``. ``str(level)`` is its text."""

    rows: tuple[str, ...]
    legend: Mapping[str, Tile]

    @classmethod
    def from_sketch(cls, sketch: Sketch, legend: Mapping[str, Tile] | None = None) -> Self:
        whole = extended_legend(legend)
        return cls(sketch.rows({letter: tile.name for letter, tile in whole.items()}), whole)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def __str__(self) -> str:
        return "\n".join(self.rows)
