"""The window of ``render_mode="human"``."""

import logging
import os

import pygame

from gym_gridnav.core.arrays import Array

_log = logging.getLogger(__name__)


def has_display() -> bool:
    """Whether a window would be seen, or the user has chosen a video driver themselves."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in (
        "offscreen",
        "dummy",
    )


class Window:
    """Shows frames at a steady rate. Once the user has closed it, it shows nothing more."""

    def __init__(self, title: str, fps: float) -> None:
        self._title, self._fps = title, fps
        self._clock = pygame.time.Clock()
        self.is_open = has_display()
        if not self.is_open:
            _log.warning("There is no display to show %s on; use render_mode='rgb_array'.", title)

    def show(self, frame: Array) -> None:
        if not self.is_open:
            return
        picture = pygame.image.frombuffer(frame.data, frame.shape[1::-1], "RGB")
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            screen = pygame.display.set_mode(picture.get_size())
            pygame.display.set_caption(self._title)
        screen.blit(picture, (0, 0))
        pygame.display.flip()
        self._clock.tick(self._fps)
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()

    def close(self) -> None:
        self.is_open = False
        pygame.display.quit()
