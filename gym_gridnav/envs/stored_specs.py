"""An environment's spec as JSON, also where its settings are arrays or objects of ours."""

import dataclasses
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.direction import Direction
from gym_gridnav.core.plain import Plain
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.tiles.legend import Tile
from gym_gridnav.sim.tiles.level import Level

_KIND = "gridnav/kind"
_CLASSES: dict[str, Any] = {kind.__name__: kind for kind in (MAPFInstance, Tile, Level)}


def storable(spec: EnvSpec, settings: Mapping[str, Any]) -> EnvSpec:
    """A spec with these settings whose ``to_json`` works, or a ``SettingError``."""
    point: Any = spec.entry_point
    creator = point if isinstance(point, str) else f"{point.__module__}:{point.__qualname__}"
    given = {**spec.kwargs, **settings}
    encoded = {name: _encoded(name, value) for name, value in given.items()}
    if _KIND in repr(encoded):
        creator, encoded = f"{__name__}:rebuild", {**encoded, "creator": creator}
    batches = spec.vector_entry_point if creator == point else None
    return dataclasses.replace(
        spec, entry_point=creator, vector_entry_point=batches, kwargs=encoded
    )


def rebuild(creator: str, **settings: Any) -> Any:
    """The entry point of such a spec. Stored datasets name it, so it must stay."""
    return load_env_creator(creator)(**_decoded(settings))


def _encoded(name: str, value: Any) -> Any:
    if isinstance(value, Direction):
        return value.name
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, list | tuple | range):
        return [_encoded(name, each) for each in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _encoded(name, each) for key, each in value.items()}
    if isinstance(value, np.ndarray):
        return {_KIND: "array", "values": value.tolist(), "dtype": value.dtype.name}
    if isinstance(value, Plain):
        return {_KIND: "plain", "data": _encoded(name, value.serialize())}
    if type(value) in _CLASSES.values():
        return {_KIND: type(value).__name__, **_encoded(name, vars(value))}
    raise SettingError(f"{name} holds a {type(value).__name__}, which cannot be stored as JSON")


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _decoded(each) for key, each in value.items() if key != _KIND}
    match value.get(_KIND):
        case None:
            return fields
        case "array":
            return np.array(fields["values"], fields["dtype"])
        case "plain":
            return Plain.deserialize(fields["data"])
        case "MAPFInstance":  # The environment checks it again, under its own motion.
            return MAPFInstance(**fields, strict_diagonals=False)
        case kind:
            return _CLASSES[kind](**fields)
