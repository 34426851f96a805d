"""The score and the keys, under the picture of a game being played."""

from collections.abc import Sequence

import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import INK, Colour
from gym_gridnav.render.background import as_surface
from gym_gridnav.render.text import text, write

_BRIGHT: Colour = (240, 240, 240)
_DIM: Colour = (165, 172, 184)
_ALERT: Colour = (255, 205, 70)
_NARROWEST, _SMALLEST_PICTURE = 520, 400  # pixels
_PADDING, _GAP = 10, 16
_STATUS_LINES, _STATUS_HEIGHT, _HELP_HEIGHT = 2, 24, 20
_SHARE_OF_SCREEN = 0.9


class Panel:
    """Lays out a window for frames of ``shape``. It needs an initialised display."""

    def __init__(self, shape: tuple[int, ...], zoom: float | None, help: Sequence[str]) -> None:
        height, width = shape[:2]
        if zoom is None:
            screen_width, screen_height = pygame.display.get_desktop_sizes()[0]
            room = (screen_height * _SHARE_OF_SCREEN - 140) / height
            fitting = min(room, screen_width * _SHARE_OF_SCREEN / width)
            zoom = min(fitting, max(1, _SMALLEST_PICTURE // max(height, width)))
        self._picture_size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
        self._scale = pygame.transform.smoothscale if zoom % 1 else pygame.transform.scale
        window_width = max(_NARROWEST, self._picture_size[0])

        self._help = []
        left, top = _PADDING, self._picture_size[1] + _PADDING + _STATUS_LINES * _STATUS_HEIGHT
        for entry in help:
            written = text(entry, _HELP_HEIGHT, _DIM)
            if left > _PADDING and left + written.get_width() > window_width - _PADDING:
                left, top = _PADDING, top + _HELP_HEIGHT
            self._help.append((written, (left, top)))
            left += written.get_width() + _GAP
        self.size = (window_width, top + _HELP_HEIGHT + _PADDING // 2)

    def under(self, frame: Array, status: Sequence[str], alert: bool) -> pygame.Surface:
        """The whole window. With ``alert``, the second line of ``status`` stands out."""
        window = pygame.Surface(self.size)
        window.fill(INK)
        picture = self._scale(as_surface(frame), self._picture_size)
        window.blit(picture, ((self.size[0] - picture.get_width()) // 2, 0))
        colours = (_BRIGHT, _ALERT if alert else _DIM)
        for index, (line, colour) in enumerate(zip(status, colours, strict=True)):
            top = picture.get_height() + _PADDING // 2 + index * _STATUS_HEIGHT
            room = pygame.Rect(_PADDING, top, self.size[0] - 2 * _PADDING, _STATUS_HEIGHT)
            write(window, line, room, _STATUS_HEIGHT, colour)
        window.blits(self._help, doreturn=False)
        return window
