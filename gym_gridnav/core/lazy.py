"""Public names whose modules load on first use, so that importing a package stays quick."""

import ast
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_names(
    package: str, init_file: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's ``__getattr__``, ``__dir__`` and ``__all__``, for the imports in its stub.

    ``__init__.pyi`` is then the one list of public names, for type checkers and for Python.
    """
    homes = {
        name.name: "." * line.level + (line.module or "")
        for line in ast.parse(Path(init_file).with_suffix(".pyi").read_bytes()).body
        if isinstance(line, ast.ImportFrom)
        for name in line.names
    }

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name], package), name)

    return find, lambda: sorted(homes), sorted(homes)
