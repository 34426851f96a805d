"""Environments from the command line: ``--size 16 --height_range 5 20`` become arguments."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium

from gym_gridnav.core.errors import SettingError
from gym_gridnav.evaluation.importing import creator_of, find_spec


def parse_settings(words: Sequence[str]) -> dict[str, Any]:
    """An option alone is true, and one with several values is a list."""
    found: dict[str, list[Any]] = {}
    values = None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            values = found[name.replace("-", "_")] = [_parse_value(value)] if equals else []
        elif values is None:
            raise SettingError(f"unexpected argument {word!r}")
        else:
            values.append(_parse_value(word))
    return {name: v[0] if len(v) == 1 else v or True for name, v in found.items()}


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
    creator = creator_of(find_spec(env_id))
    if hasattr(creator, "setting_names"):
        return ["observation", *creator.setting_names]
    names: list[str] = []
    for layer in getattr(creator, "__mro__", [creator]):  # **settings go on to a base class
        if layer in (gymnasium.Env, object):
            break
        parameters = inspect.signature(layer).parameters.values()
        names += [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            return [name for name in dict.fromkeys(names) if name != "render_mode"]
    return None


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
