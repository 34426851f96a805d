"""The window of ``render_mode="human"`` and of keyboard play."""

import logging
import os
import time

import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.render.background import as_surface

_log = logging.getLogger(__name__)


def has_display() -> bool:
    """Whether a window would be seen, or the user has chosen a video driver themselves."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    is_unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    return "SDL_VIDEODRIVER" in os.environ or not is_unseen


class Window:
    """pygame has one window, which all of these share. It opens on the first picture."""

    def __init__(self, title: str, resizable: bool = False) -> None:
        self._title, self._flags = title, pygame.RESIZABLE * resizable

    def show(self, picture: pygame.Surface) -> None:
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            screen = pygame.display.set_mode(picture.get_size(), self._flags)
            pygame.display.set_caption(self._title)
        screen.blit(picture, (0, 0))
        pygame.display.flip()

    def close(self) -> None:
        pygame.display.quit()


class Viewer(Window):
    """Shows frames at a steady rate. Once the user has closed it, it shows nothing more."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._next_frame = 0.0
        self._is_open = has_display()
        if not self._is_open:
            _log.warning("There is no display to show %s on; use render_mode='rgb_array'.", title)

    def present(self, frame: Array, fps: float) -> None:
        if not self._is_open:
            return
        self.show(as_surface(frame))
        while self._is_open:  # Answer the window system while waiting.
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                self.close()
            if (remaining := self._next_frame - time.monotonic()) <= 0:
                break
            time.sleep(min(remaining, 0.02))
        self._next_frame = time.monotonic() + 1 / fps

    def close(self) -> None:
        self._is_open = False
        super().close()
