"""The event loop of keyboard play."""

import functools
import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

import pygame

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import GridnavError, SettingError
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.envs.policies import Env
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.video import VideoWriter
from gym_gridnav.play.bindings import Bindings
from gym_gridnav.play.game import Callback, Game, TeamGame
from gym_gridnav.play.pacing import REPEATS_PER_SECOND, RealTime, TurnBased
from gym_gridnav.recording import frame_rate, frame_source
from gym_gridnav.render.panel import Panel
from gym_gridnav.render.window import Window, has_display

ENDING_SHOWN = 1.5  # seconds
_POLL_MILLISECONDS = 4


def play_discrete(
    env: Env,
    noop: Any = None,
    keys_to_action: Mapping[Any, Any] | None = None,
    fps: float | None = None,
    zoom: float | None = None,
    seed: int | None = None,
    callback: Callback | None = None,
    *,
    record: PathLike | None = None,
    real_time: bool | None = None,
) -> None:
    """Play in a window until Esc is pressed or the window is closed. See ``docs/play.md``.

    Args:
        env: one of ours, or any with ``render_mode="rgb_array"``.
        noop: the action of the space bar if it has none, and of idle ticks in real time.
        keys_to_action: maps a key, or a tuple of keys held together, to an action. By default
            the environment's own.
        fps: ticks per second in real time; otherwise the rate at which a held key repeats.
        zoom: how much to enlarge the picture; by default so that it suits the screen.
        seed: for the first reset.
        callback: called after each step with (observation before, observation after, action,
            reward, terminated, truncated, info).
        record: a .gif or .mp4 that gets a frame for each change.
        real_time: by default what the environment's metadata says, and otherwise turn-based.
    """
    draw = frame_source(env)
    if env.render_mode == "human":
        raise SettingError("play has its own window: make the environment with 'rgb_array'")
    if real_time is None:
        real_time = env.metadata.get("real_time", False)
    rate = checks.number(
        "fps", frame_rate(env, fps if real_time else fps or REPEATS_PER_SECOND), 0.01, 1000
    )
    zoom = None if zoom is None else checks.number("zoom", zoom, 0.05, 64)
    if not has_display():
        raise GridnavError(
            "there is no display to play on; over SSH use ssh -X, or record with `gridnav rollout`"
        )

    with ExitStack() as stack:
        window = stack.enter_context(closing(Window(env.spec.id if env.spec else "gridnav")))
        video = None
        if record is not None:  # Whatever ends the game, what was played so far is kept.
            video = stack.enter_context(closing(VideoWriter(record, frame_rate(env, fps))))
        if isinstance(env.unwrapped, MAPFEnv):
            stack.callback(setattr, env.unwrapped, "highlighted", None)
        game = (TeamGame if isinstance(env.unwrapped, MAPFEnv) else Game)(env, seed, callback)
        bindings = Bindings(env, game, keys_to_action, noop)
        pacing = TurnBased(bindings, rate)
        if real_time:
            idle = noop if noop is not None or game.ours is None else game.ours.idle_action()
            pacing = RealTime(
                bindings, rate, None if idle is None else functools.partial(game.act, idle)
            )
        panel = Panel(draw().shape, zoom, bindings.help())

        def show() -> None:
            frame: Array = draw()
            window.show(panel.under(frame, game.status(), alert=bool(game.now.ending)))
            if video is not None:
                video.add(frame)

        with suppress(KeyboardInterrupt):
            _run(game, pacing, show)


def _run(game: Game, pacing: TurnBased, show: Callable[[], None]) -> None:
    restart_at = math.inf

    def do(change: Callable[[], None]) -> None:
        nonlocal restart_at
        change()
        show()
        restart_at = time.monotonic() + ENDING_SHOWN if game.now.ending else math.inf

    show()
    while True:
        event = pygame.event.wait(_POLL_MILLISECONDS)
        if event.type == pygame.QUIT or (
            event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
        ):
            return
        if event.type == pygame.KEYDOWN:
            if binding := pacing.press(event.key):
                do(binding.run)
            pacing.pressed_at(time.monotonic())
        elif event.type == pygame.KEYUP:
            pacing.release(event.key)
        elif event.type == pygame.WINDOWEXPOSED:
            pygame.display.flip()
        if pygame.event.peek((pygame.KEYDOWN, pygame.KEYUP)):
            continue  # A release that is already waiting must not be mistaken for holding.
        if game.now.ending:
            pacing.interrupt()
            if time.monotonic() >= restart_at:
                do(game.restart)
        elif binding := pacing.poll(time.monotonic()):
            do(binding.run)
