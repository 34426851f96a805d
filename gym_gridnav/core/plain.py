"""Everything that users can serialize: dataclasses as versioned dicts of plain values."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np

from gym_gridnav.core.arrays import same_fields
from gym_gridnav.core.errors import SettingError, StateError

type Values = dict[str, Any]


@dataclasses.dataclass(frozen=True, eq=False)
class Plain:
    """A subclass names its ``FORMAT``, and checks its fields when it is made or in ``checked``.

    Fields hold scalars, tuples, arrays or other ``Plain`` objects; any other needs a ``codec`` in
    its metadata, a pair of functions to plain values and back.

    To change a format, append to its ``MIGRATIONS`` a function from the stored values of the old
    version to those of the new. That raises its version by one.
    """

    FORMAT: ClassVar[str]
    MIGRATIONS: ClassVar[tuple[Callable[[Values], Values], ...]] = ()
    _BY_FORMAT: ClassVar[dict[str, type[Plain]]] = {}

    __eq__ = same_fields

    def __init_subclass__(cls) -> None:
        if "FORMAT" in vars(cls):
            Plain._BY_FORMAT[cls.FORMAT] = cls

    def serialize(self) -> Values:
        """A versioned dict of plain values and arrays, which ``deserialize`` reverses."""
        if "FORMAT" not in vars(kind := type(self)):
            raise StateError(f"a {kind.__name__} is code, and cannot be serialized; pickle it")
        values = {name: write(getattr(self, name)) for name, (write, _) in kind._codecs().items()}
        return {"format": self.FORMAT, "version": len(self.MIGRATIONS) + 1, **values}

    @classmethod
    def deserialize(cls, data: Mapping[str, Any]) -> Self:
        """What ``serialize`` described, in this or an earlier release. Lists do for arrays."""
        if not isinstance(data, Mapping):
            raise StateError(f"a serialized state is a dict, not a {type(data).__name__}")
        values = dict(data)
        kind = cls._of_format(str(values.pop("format", None)))
        values = kind._migrated(values.pop("version", None), values)
        codecs = kind._codecs()
        if missing := codecs.keys() - values.keys():
            raise StateError(f"the state lacks {', '.join(sorted(missing))}")
        if unknown := sorted(map(str, values.keys() - codecs.keys())):
            raise StateError(f"a state of this format has no {', '.join(unknown)}")
        with rebuilding():
            return kind(**{name: codecs[name][1](each) for name, each in values.items()}).checked()

    def checked(self) -> Self:
        """This object, once its fields are known to be valid."""
        return self

    @classmethod
    def field_names(cls) -> list[str]:
        """The names of the fields that are stored."""
        return list(cls._codecs())

    @classmethod
    def _of_format(cls, name: str) -> type[Self]:
        if name == vars(cls).get("FORMAT"):
            return cls
        if (kind := Plain._BY_FORMAT.get(name)) is None or not issubclass(kind, cls):
            expected = getattr(cls, "FORMAT", "gridnav/...")
            raise StateError(f"expected a state of format {expected!r}, not {name!r}")
        return kind

    @classmethod
    def _migrated(cls, version: object, values: Values) -> Values:
        known = [str(number + 1) for number in range(len(cls.MIGRATIONS) + 1)]
        if str(version) not in known:
            raise StateError(
                f"this release reads a state of format {cls.FORMAT!r} "
                f"up to version {known[-1]}, not {version!r}"
            )
        try:
            for migrate in cls.MIGRATIONS[known.index(str(version)) :]:
                values = migrate(values)
        except (LookupError, TypeError) as error:
            raise StateError(f"the serialized state is damaged: {error!r}") from None
        return values

    @classmethod
    @functools.cache
    def _codecs(cls) -> dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]]:
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata.get("codec", (_write, _read)) for field in fields}

    def _set(self, **checked: Any) -> None:
        vars(self).update(checked)

    def _require(self, name: str, kind: type) -> None:
        if not isinstance(value := getattr(self, name), kind):
            raise SettingError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def adding(**defaults: Any) -> Callable[[Values], Values]:
    """The migration to a version with new fields, whose values keep the old meaning."""
    return lambda values: values | defaults


@contextmanager
def rebuilding() -> Iterator[None]:
    """A setting that is refused within the block came from a serialized state."""
    try:
        yield
    except SettingError as error:
        raise StateError(f"the serialized state is damaged: {error}") from None


def _write(value: Any) -> Any:
    if isinstance(value, Plain):
        return value.serialize()
    if isinstance(value, tuple):
        return list(value)
    return value.copy() if isinstance(value, np.ndarray) else value


def _read(value: Any) -> Any:
    if isinstance(value, Mapping):
        return Plain.deserialize(value)
    return value.copy() if isinstance(value, np.ndarray) else value
