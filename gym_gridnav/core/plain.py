"""Dataclasses as versioned dicts of plain values and arrays."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from gym_gridnav.core.arrays import same_fields
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.formats import rebuilding, seal, unseal


@dataclasses.dataclass(frozen=True, eq=False)
class Plain:
    """A subclass checks its own fields when it is made. They may be other ``Plain`` objects."""

    FORMAT: ClassVar[str]
    _BY_FORMAT: ClassVar[dict[str, type["Plain"]]] = {}

    __eq__ = same_fields

    def __init_subclass__(cls) -> None:
        if "FORMAT" in vars(cls):
            Plain._BY_FORMAT[cls.FORMAT] = cls

    def serialize(self) -> dict[str, Any]:
        """A versioned dict of plain values and arrays, which ``deserialize`` reverses."""
        if "FORMAT" not in vars(kind := type(self)):
            raise StateError(f"a {kind.__name__} is code, and cannot be serialized; pickle it")
        return seal(self.FORMAT, {name: _plain(getattr(self, name)) for name in kind.field_names()})

    @classmethod
    def deserialize(cls, data: Mapping[str, Any]) -> Self:
        named = Plain._BY_FORMAT.get(str(data.get("format"))) if isinstance(data, Mapping) else None
        kind = named if named is not None and issubclass(named, cls) else cls
        values = unseal(getattr(kind, "FORMAT", "gridnav/..."), data, kind.field_names())
        for name, value in values.items():
            if isinstance(value, Mapping):
                values[name] = Plain.deserialize(value)
        with rebuilding():
            return kind(**values)

    @classmethod
    def field_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    def _set(self, **checked: Any) -> None:
        vars(self).update(checked)

    def _require(self, name: str, kind: type) -> None:
        if not isinstance(value := getattr(self, name), kind):
            raise SettingError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def _plain(value: Any) -> Any:
    if isinstance(value, Plain):
        return value.serialize()
    if isinstance(value, tuple):
        return list(value)
    return value.copy() if isinstance(value, np.ndarray) else value
