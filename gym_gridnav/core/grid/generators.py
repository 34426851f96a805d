"""Random obstacle maps. Each generator overwrites a 2-D 0/1 ``grid`` of any shape."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.growing_tree import grow_maze
from gym_gridnav.core.grid.moves import COL_STEP, DOWN, RIGHT, ROW_STEP, has
from gym_gridnav.core.grid.terrain import Terrain, interior, survey
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below, draw_between, shuffle_range

GENERATORS = ("empty", "random", "rooms", "maze", "warehouse", "corridors")
_EMPTY, _RANDOM, _ROOMS, _MAZE, _WAREHOUSE, _CORRIDORS = range(len(GENERATORS))
_LONGEST_RUN = 4  # of a wall in corridors, in posts


@kernel
def generate(terrain: Terrain, generator: int, density: float, rng: Array) -> None:
    """Redraw one selected map with ``GENERATORS[generator]``, and survey it."""
    grid = interior(terrain)
    _fill(grid, 0, 0, grid.shape[0], grid.shape[1], 0)
    if generator == _RANDOM:
        _scatter(grid, density, rng)
    elif generator == _ROOMS:
        _build_rooms(grid, rng)
    elif generator == _MAZE:
        # The survey overwrites these two arrays, so until then they are free to use.
        _build_maze(grid, rng, terrain.exits, terrain.free_cells)
    elif generator == _WAREHOUSE:
        _build_warehouse(grid, rng)
    elif generator == _CORRIDORS:
        _build_corridors(grid, density, rng, terrain.free_cells)
    survey(terrain)


@helper
def _fill(grid: Array, top: int, left: int, bottom: int, right: int, value: int) -> None:
    for row in range(top, bottom):
        for col in range(left, right):
            grid[row, col] = value


@helper
def _scatter(grid: Array, density: float, rng: Array) -> None:
    """Block exactly the given share of cells, every choice equally likely."""
    cells_left = grid.size
    obstacles_left = round(density * cells_left)
    for row in range(grid.shape[0]):
        for col in range(grid.shape[1]):
            blocked = draw_below(rng, cells_left) < obstacles_left
            grid[row, col] = blocked
            obstacles_left -= blocked
            cells_left -= 1


@helper
def _room_span(index: int, period: int, length: int) -> tuple[int, int]:
    """Where a room of a lattice begins and ends along one axis. The last takes what is left."""
    is_last = index == _room_count(period, length) - 1
    return index * period, length if is_last else (index + 1) * period - 1


@helper
def _room_count(period: int, length: int) -> int:
    return max(1, (length + 1) // period)


@helper
def _build_lattice(grid: Array, period: int) -> tuple[int, int]:
    """Wall the grid into closed rooms; return how many there are down and across."""
    rows, cols = grid.shape
    down, across = _room_count(period, rows), _room_count(period, cols)
    for wall in range(1, down):
        _fill(grid, wall * period - 1, 0, wall * period, cols, 1)
    for wall in range(1, across):
        _fill(grid, 0, wall * period - 1, rows, wall * period, 1)
    return down, across


@helper
def _build_rooms(grid: Array, rng: Array) -> None:
    """Square rooms with one door, at a random place, in every wall."""
    period = 8 if min(grid.shape) >= 24 else 4
    down, across = _build_lattice(grid, period)
    for room_row in range(down):
        top, bottom = _room_span(room_row, period, grid.shape[0])
        for room_col in range(across):
            left, right = _room_span(room_col, period, grid.shape[1])
            if room_row < down - 1:
                grid[bottom, draw_between(rng, left, right - 1)] = 0
            if room_col < across - 1:
                grid[draw_between(rng, top, bottom - 1), right] = 0


@helper
def _build_maze(grid: Array, rng: Array, exits: Array, scratch: Array) -> None:
    """A perfect maze with corridors two cells wide, so that agents can pass each other."""
    period = 3
    down, across = _build_lattice(grid, period)
    grow_maze(exits, down, across, 0.75, rng, scratch)
    for room_row in range(down):
        top, bottom = _room_span(room_row, period, grid.shape[0])
        for room_col in range(across):
            left, right = _room_span(room_col, period, grid.shape[1])
            if has(exits[room_row * across + room_col], DOWN):
                _fill(grid, bottom, left, bottom + 1, right, 0)
            if has(exits[room_row * across + room_col], RIGHT):
                _fill(grid, top, right, bottom, right + 1, 0)


@helper
def _build_corridors(grid: Array, density: float, rng: Array, posts: Array) -> None:
    """Short walls between posts on every other row and column, up to a share of the cells.

    A wall may begin at another or at the edge, but meets nothing else. So no cell is shut in, and
    each piece that stands free has a loop around it.
    """
    rows, cols = grid.shape
    across, obstacles = (cols - 1) // 2, 0
    count = (rows - 1) // 2 * across
    shuffle_range(rng, posts, count)
    for post in posts[:count]:
        row, col, way = 1 + post // across * 2, 1 + post % across * 2, draw_below(rng, 4)
        if grid[row, col] or obstacles >= density * grid.size:
            continue
        grid[row, col], obstacles = 1, obstacles + 1
        back_row, back_col = row - 2 * ROW_STEP[way], col - 2 * COL_STEP[way]
        is_inside = 0 <= back_row < rows and 0 <= back_col < cols
        if draw_below(rng, 2) and (not is_inside or grid[back_row, back_col]):
            grid[row - ROW_STEP[way], col - COL_STEP[way]], obstacles = 1, obstacles + 1
        for _ in range(draw_below(rng, _LONGEST_RUN)):
            way = way if draw_below(rng, 4) else draw_below(rng, 4)
            row, col = row + 2 * ROW_STEP[way], col + 2 * COL_STEP[way]
            if not (0 < row < rows - 1 and 0 < col < cols - 1) or grid[row, col]:
                break
            grid[row, col] = grid[row - ROW_STEP[way], col - COL_STEP[way]] = 1
            obstacles += 2


@helper
def _build_warehouse(grid: Array, rng: Array) -> None:
    """Rows of shelves of a random length and depth, centred, with aisles between and around."""
    rows, cols = grid.shape
    aisle = 2 if min(rows, cols) >= 16 else 1
    depth = draw_between(rng, 1, 2)
    longest = max(2, min(10, cols // 4))
    length = draw_between(rng, (longest + 1) // 2, longest)
    down, spare_rows = divmod(rows - aisle, depth + aisle)
    across, spare_cols = divmod(cols - aisle, length + aisle)
    for shelf_row in range(down):
        top = aisle + spare_rows // 2 + shelf_row * (depth + aisle)
        for shelf_col in range(across):
            left = aisle + spare_cols // 2 + shelf_col * (length + aisle)
            _fill(grid, top, left, top + depth, left + length, 1)
