"""The envelope of everything that is serialized: a dict with a ``format`` and a ``version``."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from gym_gridnav.core.errors import SettingError, StateError

VERSION = 1


def seal(format: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": format, "version": VERSION, **values}


def unseal(format: str, data: object, names: Collection[str]) -> dict[str, Any]:
    """The values that were sealed, once they are known to have this format and these names."""
    if not isinstance(data, Mapping):
        raise StateError(f"a serialized state is a dict, not a {type(data).__name__}")
    values = dict(data)
    found_format, found_version = values.pop("format", None), values.pop("version", None)
    if str(found_format) != format:
        raise StateError(f"expected a state of format {format!r}, not {found_format!r}")
    if str(found_version) != str(VERSION):
        raise StateError(f"this release reads state version {VERSION}, not {found_version!r}")
    if missing := set(names) - values.keys():
        raise StateError(f"the state lacks {', '.join(sorted(missing))}")
    if unknown := values.keys() - set(names):
        raise StateError(f"a state of this format has no {', '.join(sorted(map(str, unknown)))}")
    return values


@contextmanager
def rebuilding() -> Iterator[None]:
    """A setting that is refused within the block came from a serialized state."""
    try:
        yield
    except SettingError as error:
        raise StateError(f"the serialized state is damaged: {error}") from None
