"""YAML as text, lists and dicts. Tags are ignored, so none can run code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from gym_gridnav.core.errors import FileFormatError
from gym_gridnav.io.files import PathLike, opened_text, quoted

YAML_SUFFIXES = (".yaml", ".yml")

_MOST_CHARACTERS = 2**27
_MOST_REPEATED = 1_000_000  # characters, by all aliases together
_DEEPEST = 32
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Items(list[Any]):
    __slots__ = ("line",)
    line: int


class Fields(dict[str, Any]):
    """A mapping, with its keys in lower case."""

    __slots__ = ("line",)
    line: int


def is_yaml(path: PathLike) -> bool:
    return Path(path).suffix.lower() in YAML_SUFFIXES


def read_yaml(path: PathLike) -> Fields:
    """Numbers stay text: YAML 1.1 would take ``5e-2`` for a string, and ``010`` for eight."""
    with opened_text(path) as file:
        text = file.read(_MOST_CHARACTERS + 1)
    if len(text) > _MOST_CHARACTERS:
        raise FileFormatError(f"{path} is over the limit of {_MOST_CHARACTERS:,} characters")
    try:
        documents = _build(path, yaml.parse(text.expandtabs(2), _PARSER))
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise FileFormatError(f"{path} is not YAML: {cause}") from None
    documents = [document for document in documents if document != ""]
    if len(documents) != 1 or not isinstance(documents[0], Fields):
        raise FileFormatError(f"{path} must hold one YAML document of 'key: value' lines")
    return documents[0]


def _build(path: PathLike, events: Iterable[Any]) -> list[Any]:
    """PyYAML's own loaders put no limit on aliases, and deep nesting crashes the fast ones."""
    items = Items()
    outer: list[tuple[Items, str | None, int]] = []  # with each inner one's anchor and start
    anchored: dict[str, tuple[Any, int]] = {}  # with their sizes
    size = repeated = 0
    value: Any
    for event in events:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            value, anchor, start = event.value, event.anchor, size
            size += len(value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(outer) == _DEEPEST:
                raise FileFormatError.at(path, line, f"nested over the limit of {_DEEPEST} levels")
            outer.append((items, event.anchor, size))
            items, size = Items(), size + 1
            items.line = line
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            value = _paired(path, items) if isinstance(event, yaml.MappingEndEvent) else items
            items, anchor, start = outer.pop()
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise FileFormatError.at(path, line, f"the alias *{event.anchor} has no anchor")
            (value, length), anchor = anchored[event.anchor], None
            size, repeated = size + length, repeated + length
            if repeated > _MOST_REPEATED:
                cause = f"aliases repeat over the limit of {_MOST_REPEATED:,} characters"
                raise FileFormatError.at(path, line, cause)
        else:
            continue
        if anchor is not None:
            anchored[anchor] = value, size - start
        items.append(value)
    return items


def _paired(path: PathLike, items: Items) -> Fields:
    fields = Fields()
    fields.line = items.line
    for key, value in zip(items[::2], items[1::2], strict=True):
        if fields.setdefault(str(key).lower(), value) != value:
            cause = f"{quoted(str(key))} is given twice, with different values"
            raise FileFormatError.at(path, items.line, cause)
    return fields
