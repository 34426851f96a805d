"""Environments and users' own code, by their names."""

import importlib
import sys
from types import ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from gym_gridnav import envs
from gym_gridnav.core.errors import SettingError


def import_users_module(name: str) -> ModuleType:
    """As ``python -m`` does, this also looks in the current folder."""
    if "" not in sys.path:
        sys.path.insert(0, "")
    if not all(part.isidentifier() for part in name.split(".")):
        raise SettingError(f"{name!r} is not a module's name: write my_file, not ./my_file.py")
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise SettingError(f"cannot import {name}: {error}") from None


def import_users_object(reference: str) -> Any:
    """What ``module:name`` stands for."""
    module, colon, name = reference.partition(":")
    if not colon:
        raise SettingError(f"expected module:name, not {reference!r}")
    found = getattr(import_users_module(module), name, None)
    if not callable(found):
        raise SettingError(f"{module} has no class or function {name!r}")
    return found


def find_spec(env_id: str) -> EnvSpec:
    """Ours may be named in any letter case, and without the ``gridnav/`` and the version.

    A whole id of another package comes first: the real MiniGrid's are not short for ours.
    """
    ours = {name.lower(): name for name in gymnasium.registry if name.startswith("gridnav/")}
    short = f"gridnav/{env_id}"
    for name in (env_id, short, f"{short}-v0", f"{short}-v1", f"{env_id}-v0"):
        if (known := ours.get(name.lower(), name)) in gymnasium.registry:
            return gymnasium.registry[known]
    module, _, name = env_id.rpartition(":")
    try:
        if module:
            import_users_module(module)
        return gymnasium.spec(name)
    except gymnasium.error.Error as error:
        raise SettingError(f"{error} `gridnav list` shows our environments.") from None


def is_mapf(spec: EnvSpec) -> bool:
    """Also for a user's id of a subclass."""
    creator = creator_of(spec)
    return isinstance(creator, type) and issubclass(creator, envs.MAPFEnv)


def creator_of(spec: EnvSpec) -> Any:
    point = spec.entry_point
    return load_env_creator(point) if isinstance(point, str) else point
