"""Sizes past which input is refused at once, rather than after exhausting the machine."""

from gym_gridnav.core.errors import SettingError

MAX_CELLS = 8192 * 8192
MAX_AGENTS = 1_000_000
MAX_ENVS = 1_000_000
MAX_LEVELS = 1_000_000
MAX_STEPS = 2**62
MAX_COORDINATE = 1e8
MAX_PLAN_POSITIONS = 200_000_000
MAX_FILE_BYTES = 4 * 2**30
MAX_LINE = 2**27  # characters
MAX_MEMORY_BYTES = 16 * 2**30


def check_cells(rows: int, cols: int) -> None:
    if rows * cols > MAX_CELLS:
        raise SettingError(f"a map of {rows}×{cols} cells is over the limit of {MAX_CELLS:,} cells")


def check_memory(size: int, what: str) -> None:
    if size > MAX_MEMORY_BYTES:
        raise SettingError(
            f"{what} would take {size / 2**30:,.1f} GiB, "
            f"over the limit of {MAX_MEMORY_BYTES // 2**30} GiB"
        )
