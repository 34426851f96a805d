"""The errors that bad input raises."""


class GridnavError(ValueError):
    """Bad input of any kind; the message names the cause."""


class SettingError(GridnavError):
    """An argument has the wrong type or value."""


class ActionError(GridnavError):
    """An action is outside the action space. The state is untouched."""


class StateError(GridnavError):
    """A snapshot is malformed or belongs to another environment. The state is untouched."""


class InstanceError(GridnavError):
    """Starts and goals do not fit their map; ``agents`` are the ones at fault."""

    def __init__(self, message: str, agents: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.agents = agents


class LevelError(GridnavError):
    """A level is malformed, or cannot be won."""


class RulesError(GridnavError):
    """The rules of a user's game cannot be compiled, or do not return what they should."""


class FileFormatError(GridnavError):
    """A file cannot be read as what it should be."""

    @classmethod
    def at(cls, path: object, line: int, cause: str) -> FileFormatError:
        return cls(f"{path}, line {line}: {cause}")


class NoPictureError(SettingError):
    """Something that cannot be drawn by itself."""


class NoPlanError(FileFormatError):
    """A plan's file that is well formed, but holds no plan."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""

    @classmethod
    def needed_for(cls, purpose: str, extra: str) -> MissingExtraError:
        return cls(
            f"{purpose} needs the '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of gym_gridnav'
        )
