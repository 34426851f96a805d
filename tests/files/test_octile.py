import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_gridnav.io.octile import octile_lengths


def relaxed_lengths(free, start):
    """Shorten ways until none can be."""
    lengths, changed = {start: 0.0}, True
    while changed:
        changed = False
        for (row, col), step in itertools.product(list(lengths), np.ndindex(3, 3)):
            to_row, to_col = row + step[0] - 1, col + step[1] - 1
            length = lengths[row, col] + math.dist((row, col), (to_row, to_col))
            is_open = {(to_row, to_col), (row, to_col), (to_row, col)} <= free
            if is_open and length < lengths.get((to_row, to_col), math.inf) - 1e-9:
                lengths[to_row, to_col], changed = length, True
    return lengths


@given(seed=st.integers(0, 2**32), rows=st.integers(1, 12), density=st.floats(0, 0.35))
def test_lengths_agree_with_relaxation(seed, rows, density):
    rng = np.random.default_rng(seed)
    grid = (rng.random((rows, 11)) < density).astype(np.uint8)
    start = int(rng.integers(rows)), int(rng.integers(11))
    grid[start] = 0
    expected = relaxed_lengths(set(map(tuple, np.argwhere(grid == 0).tolist())), start)
    found = octile_lengths(grid, np.array([start] * len(expected)), np.array(list(expected)))
    assert found == pytest.approx(list(expected.values()), abs=1e-12)
