"""Compiles users' ordinary functions, with every index checked.

Unlike ours, their code may allocate, and raises Python's errors for a division by zero.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from gym_gridnav.core.arrays import frozen
from gym_gridnav.core.jit import uncompiled
from gym_gridnav.core.jit.complaints import explained, fault_in, refuse_traps
from gym_gridnav.core.jit.recipes import attributes_read, globals_read, is_library


class UsersCode:
    """Copies of functions, which keep the helpers and constants that those have at this moment.

    ``tag`` keeps the symbols of this version of the code apart from those of others.
    """

    def __init__(self, tag: str, check_bounds: bool) -> None:
        self._tag, self._check_bounds = tag, check_bounds
        self._copies: dict[FunctionType, Any] = {}

    def compiled(self, function: Any) -> Any:
        function = getattr(function, "py_func", function)  # even if they used numba themselves
        if function not in self._copies:
            self._copies[function] = None
            self._copies[function] = self._compile(function)
        elif self._copies[function] is None:
            cause = f"{function.__name__} is recursive; use a loop with a list as its stack"
            raise fault_in(function.__code__, cause)
        return self._copies[function]

    @contextmanager
    def explaining(self, function: Any, otherwise: str) -> Iterator[None]:
        """Turn numba's report into the user's line and a sentence.

        A fault in none of the user's functions is one in what ``function`` returns: ``otherwise``.
        """
        try:
            yield
        except Exception as error:
            codes = [each.__code__ for each in self._copies if not _is_ours(each)]
            code = getattr(function, "py_func", function).__code__
            raise explained(error, codes) or fault_in(code, otherwise) from None

    def _compile(self, function: FunctionType) -> Any:
        refuse_traps(function, self._check_bounds)
        names = function.__globals__ | {
            name: self._frozen(value, function) for name, value in globals_read(function).items()
        }
        cells = [
            CellType(self._frozen(x.cell_contents, function)) for x in function.__closure__ or ()
        ]
        copy = FunctionType(function.__code__, names, None, function.__defaults__, tuple(cells))
        copy.__kwdefaults__ = function.__kwdefaults__
        copy.__qualname__ = f"{function.__qualname__}.{self._tag}"
        return numba.njit(
            _nrt=True, boundscheck=self._check_bounds, error_model="python", forceinline=True
        )(copy)

    def _frozen(self, value: Any, reader: FunctionType, within: tuple[Any, ...] = ()) -> Any:
        if isinstance(value, np.ndarray):
            return uncompiled.wrapped(frozen(value)) if uncompiled.IS_ON else frozen(value)
        if isinstance(plain := getattr(value, "py_func", value), FunctionType):
            return value if is_library(plain) else self.compiled(plain)
        if isinstance(value, ModuleType) and not is_library(value) and value not in within:
            stand_in = ModuleType(f"{value.__name__}.{self._tag}")
            for name, member in attributes_read(value, reader).items():
                setattr(stand_in, name, self._frozen(member, reader, (*within, value)))
            return stand_in
        return value


def _is_ours(function: FunctionType) -> bool:
    return str(function.__module__).startswith("gym_gridnav.")
