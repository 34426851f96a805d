"""The parameters of users' functions and classes."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Annotations may name what is imported only for type checkers, so they need not resolve."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)
