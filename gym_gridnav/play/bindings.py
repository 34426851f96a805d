"""Which keys do what."""

import functools
import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import pygame

from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.keys import SPACE, Control
from gym_gridnav.envs.explorer import ExplorerEnv
from gym_gridnav.envs.policies import Env
from gym_gridnav.play.game import Game, TeamGame


class Binding(NamedTuple):
    name: str
    run: Callable[[], None]
    is_step: bool  # whether it advances the game
    repeats: bool = True


class Bindings:
    def __init__(
        self, env: Env, game: Game, keys_to_action: Mapping[Any, Any] | None, noop: Any
    ) -> None:
        self._by_chord: dict[frozenset[int], Binding] = {}
        for control in _controls(env, game, keys_to_action):
            binding = Binding(control.name, functools.partial(game.act, control.action), True)
            self._by_chord |= dict.fromkeys(map(frozenset, control.chords), binding)

        # The game's own keys win over these.
        extras = {}
        if noop is not None:
            extras[SPACE] = Binding("wait", functools.partial(game.act, noop), True)
        if isinstance(game, TeamGame):
            extras[pygame.K_TAB] = Binding("next agent", game.next_agent, False, repeats=False)
        if isinstance(game.ours, ExplorerEnv):
            extras[pygame.K_v] = Binding("view", game.ours.toggle_view, False, repeats=False)
        if env.has_wrapper_attr("expert_action"):
            extras[pygame.K_x] = Binding("expert", game.ask_expert, True)
        if game.ours:
            extras[pygame.K_u] = extras[pygame.K_BACKSPACE] = Binding("undo", game.undo, False)
        extras[pygame.K_r] = Binding("restart", game.restart, False, repeats=False)
        for key, binding in extras.items():
            self._by_chord.setdefault(frozenset([key]), binding)

    def find(self, key: int, held: Collection[int]) -> Binding | None:
        """What the largest chord of ``key`` and other held keys does."""
        fitting = [chord for chord in self._by_chord if key in chord and chord <= {key, *held}]
        return self._by_chord[max(fitting, key=len)] if fitting else None

    def help(self) -> list[str]:
        chords: dict[str, list[str]] = {}
        for chord, binding in self._by_chord.items():
            spelled = "+".join(pygame.key.name(key).title() for key in sorted(chord, reverse=True))
            chords.setdefault(binding.name, []).append(spelled)
        return [f"{'/'.join(keys)}: {name}" for name, keys in chords.items()] + ["Esc: quit"]


def _controls(env: Env, game: Game, keys_to_action: Mapping[Any, Any] | None) -> list[Control]:
    if keys_to_action is None:
        if game.ours:
            return game.ours.controls()
        if not env.has_wrapper_attr("get_keys_to_action"):
            raise SettingError("this environment names no keys: pass keys_to_action={'a': 0, ...}")
        keys_to_action = env.get_wrapper_attr("get_keys_to_action")()
    if not isinstance(keys_to_action, Mapping):
        raise SettingError(f"keys_to_action must be a dict, not {reprlib.repr(keys_to_action)}")
    return [
        Control(f"action {action}", action, (_chord(keys),))
        for keys, action in keys_to_action.items()
    ]


def _chord(keys: Any) -> tuple[int, ...]:
    """Key codes for a code, a key's name, a string of letters, or a tuple of codes and names."""
    if isinstance(keys, int):
        return (keys,)
    if isinstance(keys, str):
        try:
            return (pygame.key.key_code(keys),)
        except ValueError:
            return tuple(map(ord, keys.lower()))
    if not isinstance(keys, tuple):
        raise SettingError(f"{keys!r} in keys_to_action is not a key or a tuple of keys")
    return tuple(code for key in keys for code in _chord(key))
