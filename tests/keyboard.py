"""Scripted keyboard play: real pygame events, on a clock that only the script moves."""

from contextlib import contextmanager
from unittest import mock

import pygame

from gym_gridnav import play_discrete
from gym_gridnav.play import loop

TICK = 0.005


def down(key):
    return [pygame.event.Event(pygame.KEYDOWN, key=key)]


def up(key):
    return [pygame.event.Event(pygame.KEYUP, key=key)]


def tap(*keys):
    return [event for key in keys for event in down(key) + up(key)]


@contextmanager
def scripted(*script):
    """Each item is a list of events to post, seconds to let pass, or a function to call.

    The next item comes when the game has taken all events. After the last, the window closes.
    """
    now = 0.0

    def timeline():
        nonlocal now
        for item in script:
            if callable(item):
                item()
            elif isinstance(item, list):
                for event in item:
                    pygame.event.post(event)
                yield
            else:
                for _ in range(round(item / TICK)):
                    now += TICK
                    yield
        while True:
            pygame.event.post(pygame.event.Event(pygame.QUIT))
            yield

    steps = timeline()

    def wait(_timeout):
        if not pygame.event.peek((pygame.KEYDOWN, pygame.KEYUP, pygame.QUIT)):
            next(steps)
        return pygame.event.poll()

    clock = mock.Mock(monotonic=lambda: now)
    with mock.patch.object(pygame.event, "wait", wait), mock.patch.object(loop, "time", clock):
        yield


def play(env, *script, **options):
    """The actions that the script caused."""
    actions = []
    with scripted(*script):
        play_discrete(env, seed=0, callback=lambda *step: actions.append(step[2]), **options)
    return actions
