"""Which part of a map a window shows."""

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core.scene import Window

# Pixels for each cell. From 1 up they are whole, so that all cells look alike.
_SCALES = (*(2.0**-x for x in range(6, 0, -1)), 1, 2, 3, 4, 6, 8, 12, 16, 22, 30, 40, 56, 80, 112)


class Camera:
    """A point is (y, x) in pixels from the picture's middle. A place is (row, col) in cells."""

    def __init__(self, shape: tuple[int, ...], room: tuple[int, int]) -> None:
        self._shape, self.room = np.array(shape), room
        self.fit()

    @property
    def window(self) -> Window:
        extent = np.divide(self.room, self.scale)
        top, left = self._centre + 0.5 - extent / 2
        return top, left, top + extent[0], left + extent[1]

    def fit(self) -> None:
        scale = min(*(self.room / self._shape), _SCALES[-1])
        self.scale = float(scale if scale < 3 else int(scale))
        self._centre = (self._shape - 1) / 2

    def place_at(self, point: ArrayLike) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
        return self._centre + np.divide(point, self.scale)

    def shows(self, place: ArrayLike) -> bool:
        return bool((2 * np.abs(place - self._centre) * self.scale < self.room).all())

    def look_at(self, place: ArrayLike, least_scale: float = 0) -> None:
        """As nearly as can be without showing more than the map, where that fills the picture."""
        self.scale, middle = max(self.scale, least_scale), (self._shape - 1) / 2
        leeway = np.maximum(0, self._shape - np.divide(self.room, self.scale)) / 2
        self._centre = np.clip(place, middle - leeway, middle + leeway)

    def drag(self, by: ArrayLike) -> None:
        self.look_at(self._centre - np.divide(by, self.scale))

    def zoom(self, inwards: bool, about: ArrayLike = (0, 0)) -> None:
        """The place at this point stays there."""
        if inwards:
            scale = min((x for x in _SCALES if x > self.scale), default=self.scale)
        else:
            scale = max((x for x in _SCALES if x < self.scale), default=self.scale)
        if not inwards and scale <= min(self.room / self._shape):
            self.fit()
            return
        place, self.scale = self.place_at(about), scale
        self.look_at(place - np.divide(about, scale))
