"""The window of ``gridnav view``: its keys, its mouse and its time line."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import GridnavError
from gym_gridnav.core.scene import ALARM, INK
from gym_gridnav.play.plan_viewer import PlanViewer
from gym_gridnav.render.panel import Panel
from gym_gridnav.render.window import Window, has_display
from gym_gridnav.sim.mapf.review import PlanReview

HELP = (
    "Space play", "Left, Right step (Shift: 10)", "Up, Down speed", "Home, End", "Wheel, +, - zoom",
    "Drag pan", "Z whole map", "Click, or number and Enter: agent", "F next fault (Shift: back)",
    "P paths", "T traffic", "S save", "Esc let go", "Q quit",
)  # fmt: skip

_TIME_LINE, _MARGIN = 22, 10  # pixels
_PAST, _FUTURE = (90, 150, 220), (100, 106, 118)
_LARGEST_WINDOW, _SMALLEST_PICTURE = (1000, 1100), (120, 520)  # height and width
_SLIP = 4  # pixels that the mouse may move in a click
_FRAME_SECONDS, _IDLE_MILLISECONDS = 1 / 60, 100


def view(plan: PlanReview, name: str, speed: float) -> None:
    """Show a plan until the user closes the window."""
    if not has_display():
        raise GridnavError(
            "there is no display to show the plan on; over SSH use ssh -X, or write a file with "
            "`gridnav playback` or `gridnav plot`"
        )
    with closing(Window(name, resizable=True)) as window, suppress(KeyboardInterrupt):
        PlanWindow(plan, name, speed, window).run()


class PlanWindow:
    def __init__(self, plan: PlanReview, name: str, speed: float, window: Window) -> None:
        width, height = pygame.display.get_desktop_sizes()[0]
        self._lay_out(*np.minimum((height * 9 // 10, width * 9 // 10), _LARGEST_WINDOW).tolist())
        self.viewer, self._window = PlanViewer(plan, name, self._size, speed), window
        self._is_open, self._is_scrubbing = True, False
        self._travel: int | None = None  # of the mouse, since its button went down on the map

    def run(self) -> None:
        self.show()
        pygame.key.set_repeat(300, 33)
        shown_at = time.monotonic()
        while self._is_open:
            was_playing, pause = (
                self.viewer.is_playing,
                shown_at + _FRAME_SECONDS - time.monotonic(),
            )
            first = pygame.event.wait(
                max(1, int(1000 * pause)) if was_playing else _IDLE_MILLISECONDS
            )
            before, shown_at = shown_at, time.monotonic()
            t = self.viewer.t
            self.viewer.pass_time((shown_at - before) * was_playing)
            changes = [self.handle(event) for event in (first, *pygame.event.get())]
            if any(changes) or self.viewer.t != t:
                self.show()

    def show(self) -> None:
        frame = np.concatenate([self.viewer.frame(), self._time_line()])
        self._window.show(self._panel.under(frame, self.viewer.status(), alert=True))

    def handle(self, event: pygame.event.Event) -> bool:
        """Whether the picture may have changed."""
        match event.type:
            case pygame.QUIT:
                self._is_open = False
            case pygame.KEYDOWN:
                self._press(event.key, event.unicode, bool(event.mod & pygame.KMOD_SHIFT))
            case pygame.MOUSEWHEEL if event.y:
                self.viewer.camera.zoom(event.y > 0, self._point(pygame.mouse.get_pos()))
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                below = event.pos[1] - self._size[0]
                self._is_scrubbing, self._travel = 0 <= below < _TIME_LINE, 0 if below < 0 else None
                self.viewer.notice = ""
                self._move(event.pos, (0, 0))
            case pygame.MOUSEMOTION if self._is_scrubbing or self._travel is not None:
                self._move(event.pos, event.rel)
            case pygame.MOUSEBUTTONUP if event.button == pygame.BUTTON_LEFT:
                if self._travel is not None and self._travel <= _SLIP:
                    self.viewer.pick_at(self._point(event.pos))
                self._is_scrubbing, self._travel, self.viewer.is_dragged = False, None, False
            case pygame.VIDEORESIZE:
                self._lay_out(event.h, event.w)
                self.viewer.resize(self._size)
            case _:
                return event.type == pygame.WINDOWEXPOSED
        return True

    def _press(self, key: int, letter: str, shift: bool) -> None:
        viewer, stride = self.viewer, 10 if shift else 1
        commands: dict[int | str, Callable[[], None]] = {
            pygame.K_SPACE: viewer.play_or_pause,
            pygame.K_LEFT: lambda: viewer.go_to(viewer.t - stride),
            pygame.K_RIGHT: lambda: viewer.go_to(viewer.t + stride),
            pygame.K_HOME: lambda: viewer.go_to(0),
            pygame.K_END: lambda: viewer.go_to(viewer.last),
            pygame.K_UP: lambda: viewer.change_speed(2),
            pygame.K_DOWN: lambda: viewer.change_speed(0.5),
            pygame.K_RETURN: viewer.pick_typed,
            pygame.K_KP_ENTER: viewer.pick_typed,
            pygame.K_BACKSPACE: lambda: viewer.type(""),
            pygame.K_ESCAPE: viewer.let_go,
            "+": lambda: viewer.camera.zoom(inwards=True),
            "=": lambda: viewer.camera.zoom(inwards=True),
            "-": lambda: viewer.camera.zoom(inwards=False),
            "z": viewer.camera.fit,
            "f": lambda: viewer.next_fault(-1 if shift else 1),
            "p": viewer.toggle_paths,
            "t": viewer.next_traffic,
            "s": viewer.save,
            "q": lambda: setattr(self, "_is_open", False),
        }
        if letter.isdecimal():
            viewer.type(letter)
        elif command := commands.get(key) or commands.get(letter.lower()):
            viewer.notice = ""
            command()

    def _move(self, to: tuple[int, int], by: tuple[int, int]) -> None:
        if self._is_scrubbing:
            share = (to[0] - _MARGIN) / (self._size[1] - 2 * _MARGIN - 1)
            self.viewer.go_to(round(share * self.viewer.last))
        elif self._travel is not None:
            self._travel += abs(by[0]) + abs(by[1])
            self.viewer.is_dragged = self._travel > _SLIP
            self.viewer.camera.drag(by[::-1])

    def _point(self, position: tuple[int, int]) -> Array:
        return np.add(position[::-1], 0.5) - np.divide(self._size, 2)

    def _lay_out(self, height: int, width: int) -> None:
        width = max(width, _SMALLEST_PICTURE[1])
        below = Panel((_TIME_LINE, width), 1, HELP).size[1]
        self._size = max(height - below, _SMALLEST_PICTURE[0]), width
        self._panel = Panel((self._size[0] + _TIME_LINE, width), 1, HELP)

    def _time_line(self) -> Array:
        """With a red tick at each fault."""
        strip, viewer = np.full((_TIME_LINE, self._size[1], 3), INK, np.uint8), self.viewer
        per_step = (self._size[1] - 2 * _MARGIN - 1) / max(1, viewer.last)
        now = _MARGIN + round(viewer.t * per_step)
        strip[9:15, _MARGIN:now], strip[9:15, now:-_MARGIN] = _PAST, _FUTURE
        ticks = _MARGIN + np.rint(viewer.fault_times * per_step).astype(int)
        strip[5:19, np.unique([ticks, ticks + 1])] = ALARM
        strip[3:21, now - 2 : now + 3] = 255
        return strip
