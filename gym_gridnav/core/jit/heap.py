"""A binary heap of integers, smallest first. Its ``size`` entries start at index 1."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import unsigned


@helper
def push(heap: Array, size: int, entry: int) -> int:
    """Returns the new size."""
    place = size + 1
    while place > 1 and heap[unsigned(place >> 1)] > entry:
        heap[unsigned(place)], place = heap[unsigned(place >> 1)], place >> 1
    heap[unsigned(place)] = entry
    return size + 1


@helper
def pop(heap: Array, size: int) -> int:
    """The smallest entry. The size is then one less."""
    first, entry, place = heap[1], heap[unsigned(size)], 1
    while 2 * place < size:
        child = 2 * place + (heap[unsigned(2 * place + 1)] < heap[unsigned(2 * place)])
        if heap[unsigned(child)] >= entry:
            break
        heap[unsigned(place)], place = heap[unsigned(child)], child
    heap[unsigned(place)] = entry
    return first
