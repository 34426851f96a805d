"""The settings that every environment takes, and those that one was made with."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

import gymnasium

from gym_gridnav.core.immutable import Immutable

_BY_NAME = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY


class SharedSettings(TypedDict, total=False):
    """What a family passes on to ``NavigationEnv`` unseen."""

    level_order: str | None
    flatten: bool


@dataclass(frozen=True)
class Arguments(Immutable):
    """Those of a constructor."""

    positional: tuple[Any, ...] = ()
    named: Mapping[str, Any] = field(default_factory=dict)
    episode_limit: object = None  # the ``max_episode_steps`` that Gymnasium was given

    def changed(self, kind: type, settings: Mapping[str, Any]) -> Self:
        names = [x.name for x in _parameters(kind) if x.kind is x.POSITIONAL_OR_KEYWORD]
        named, positional = {**self.named, **settings}, list(self.positional)
        for index, name in enumerate(names[: len(positional)]):
            positional[index] = named.pop(name, positional[index])
        return replace(self, positional=tuple(positional), named=named)


def setting_names(creator: Any, given: Mapping[str, Any]) -> list[str] | None:
    """What a class takes beside ``render_mode``, once it has the ``given`` settings.

    None if there is no telling.
    """
    if hasattr(creator, "settings_of_task") and "task" in given:
        return creator.settings_of_task(given["task"])
    if hasattr(creator, "setting_names"):
        names = dict.fromkeys(["observation", *creator.setting_names])
        return [name for name in names if name != "render_mode"]
    names = {}
    for layer in getattr(creator, "__mro__", [creator]):  # **settings go on to a base class
        if layer in (gymnasium.Env, object):
            break
        parameters = _parameters(layer)
        names |= {x.name: None for x in parameters if x.kind in _BY_NAME}
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            return [name for name in names if name != "render_mode"]
    return None


def _parameters(creator: Any) -> list[inspect.Parameter]:
    if not isinstance(creator, type):
        return list(inspect.signature(creator).parameters.values())
    return list(inspect.signature(creator.__init__).parameters.values())[1:]  # type: ignore[misc]
