"""Environments from the command line: ``--size 16 --height_range 5 20`` become arguments."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import gymnasium
from typer.core import TyperCommand

from gym_gridnav.core.errors import SettingError
from gym_gridnav.evaluation.importing import creator_of, find_spec

_NAMING = ("env", "envs", "map", "maps", "scen", "level", "levels")


class EachOptionOnce(TyperCommand):
    """A command that refuses a repeat of its own options, of which Typer would keep the last.

    An option that may be repeated may also be followed by several values.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for option in self.params if option.multiple for name in option.opts}
        spread: list[str] = []
        option, values = "", 0
        for word in args:
            if word.startswith("--") or word == "-h":
                option, values = word.partition("=")[0], "=" in word
            else:
                spread += [option] * (option in lists and values > 0)
                values += 1
            spread.append(word)
        *_, given = self.make_parser(ctx).parse_args(args=list(spread))
        for each in given:
            if given.count(each) > 1 and not each.multiple:
                raise _given_twice(each.opts[0])
        return super().parse_args(ctx, spread)


def _given_twice(option: str) -> SettingError:
    return SettingError(f"{option} is given twice; give it once")


def parse_settings(words: Sequence[str], lists: Collection[str] = ()) -> dict[str, Any]:
    """An option alone is true, and one with several values is a list.

    Of a repeated option the last counts. But where ``lists`` add up, a user would expect any other
    to add up too, so repeating it is an error.
    """
    found: dict[str, list[Any]] = {}
    for name, own_words in _options(words):
        if name in found and name not in lists:
            if lists:
                raise _given_twice(f"--{name}")
            del found[name]
        if not own_words and (name in lists or name in _NAMING):
            raise SettingError(f"--{name} needs a value")
        values = found.setdefault(name, [])
        for word in own_words:
            value = word if _is_name(name, word, lists) else _parse_value(word)
            values += value if name in lists and isinstance(value, list) else [value]
    return {
        name: v if name in (*lists, "levels") else v[0] if len(v) == 1 else v or True
        for name, v in found.items()
    }


def _options(words: Sequence[str]) -> list[tuple[str, list[str]]]:
    options: list[tuple[str, list[str]]] = []
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            options.append((name.replace("-", "_"), [value] if equals else []))
        elif not options:
            raise SettingError(f"unexpected argument {word!r}")
        else:
            options[-1][1].append(word)
    return options


def _is_name(option: str, word: str, lists: Collection[str]) -> bool:
    """Whether the word must stay as it was typed: the map 1.10 is not the number 1.1."""
    if option not in _NAMING:
        return False
    if option in lists or os.path.isfile(word):  # noqa: PTH113 - a long word makes pathlib raise
        return True
    is_level_number = option == "level" and word.isdecimal()  # as a user's game may take
    return not (is_level_number or word.lower() == "none" or word.startswith("["))


def _parse_value(word: str) -> Any:
    spellings = {"true": "true", "false": "false", "none": "null"}
    for text in (spellings.get(word.lower(), word), f"0{word}", f"[{word}]"):
        try:
            return json.loads(text)
        except ValueError:
            continue
    return word


def setting_names(env_id: str) -> list[str] | None:
    """The arguments that an environment takes; None if there is no telling."""
    from gym_gridnav.envs.engine import settings

    spec = find_spec(env_id)
    return settings.setting_names(creator_of(spec), spec.kwargs)


def check_names(env_id: str, settings: Iterable[str]) -> None:
    known = setting_names(env_id)
    for name in settings:
        if name == "render_mode" or (known is not None and name not in known):
            listed = f"; it has {', '.join(known)}" if known else ""
            raise SettingError(f"{env_id} has no setting {name!r}{listed}")


def make_env(env_id: str, settings: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    check_names(env_id, settings)
    try:
        return gymnasium.make(find_spec(env_id), render_mode="rgb_array", **settings)
    except ValueError as error:  # Games that are not built on our checks refuse settings so.
        raise SettingError(str(error)) from None
