"""The settings that every environment takes, and those that one was made with."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

import gymnasium

from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.signatures import signature_of

_BY_NAME = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
_ENTRY = re.compile(r"^    (\w+): .*(?:\n {8}.*)*", re.MULTILINE)  # of a docstring's Args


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


def with_inherited_settings(kind: type, sources: Iterable[type]) -> str:
    """A class's docstring, with the settings that only the docstrings of ``sources`` describe."""
    own = inspect.cleandoc(kind.__doc__ or "")
    entries = {
        x[1]: x[0] for source in sources for x in _ENTRY.finditer(inspect.getdoc(source) or "")
    }
    names = [*(setting_names(kind, {}) or ()), "render_mode"]
    described = {x[1] for x in _ENTRY.finditer(own)}
    more = [entries[x] for x in dict.fromkeys(names) if x in entries and x not in described]
    return "\n".join([own, *["\nArgs:"] * (not described), *more])


def _parameters(creator: Any) -> list[inspect.Parameter]:
    if not isinstance(creator, type):
        return list(signature_of(creator).parameters.values())
    return list(signature_of(creator.__init__).parameters.values())[1:]  # type: ignore[misc]
