"""One environment of a native batch, as if it were an object of its own.

A stage's single environment stands in: it is given the state, and any change is copied back.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.stages import Stages

# What the stand-in has, but not as the environment would.
_NOT_THE_MEMBERS = ("engine", "simulation", "unwrapped", "np_random", "np_random_seed")
_FOR_THE_BATCH = ("reset", "step", "close")
_CHANGE_NOTHING = ("render", "frame", "observe", "get_state", "state")


class Members:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._attributes: defaultdict[int, dict[str, Any]] = defaultdict(dict)

    def call(
        self, env: int, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        if name in _NOT_THE_MEMBERS or name in _FOR_THE_BATCH or name.startswith("_"):
            raise AttributeError(f"a native batch has no separate environments with a {name}")
        template = self._stages.stage_of(env).template
        if name in vars(template) and not callable(value := vars(template)[name]):
            return self._attributes[env].get(name, value)  # No state is needed for a setting.
        with self._standing_in(env, may_change=name not in _CHANGE_NOTHING):
            value = getattr(template, name)
            return value(*arguments, **keywords) if callable(value) else value

    def set(self, env: int, name: str, value: Any) -> None:
        template = self._stages.stage_of(env).template
        declared = getattr(type(template), name, None)
        is_unchangeable = (
            declared.fset is None if isinstance(declared, property) else not hasattr(template, name)
        )
        if is_unchangeable and name in (template.known_settings() or ()):
            raise SettingError(
                f"{name} cannot be changed as an attribute; call configure({name}=...)"
            )
        if isinstance(declared, property):
            with self._standing_in(env, may_change=True):
                setattr(template, name, value)
        else:
            self._attributes[env][name] = value

    @contextmanager
    def _standing_in(self, env: int, may_change: bool) -> Iterator[NavigationEnv]:
        stage, own = self._stages.stage_of(env), self._attributes[env]
        template, simulation = stage.template, stage.simulation
        if state := simulation.snapshot(env) if simulation.started[env] else None:
            template.set_state(state)
        usual = {name: vars(template)[name] for name in own.keys() & vars(template)}
        vars(template).update(own)
        try:
            yield template
        finally:
            for name in own:
                own[name] = vars(template).pop(name)
            vars(template).update(usual)
        if may_change and template.simulation.started[0] and (now := template.state) != state:
            simulation.restore(env, now)
