"""Drawing a set of levels that all differ."""

from typing import Any

import gymnasium

from gym_gridnav.core import checks
from gym_gridnav.core.batch.snapshot import Snapshot
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import MAX_LEVELS

# Of n equally likely levels, the last is missed in 20 n draws with a chance of 2 in a billion.
_REPEATS_PER_LEVEL, _FEWEST_REPEATS = 20, 1000


def draw_levels(id: str, count: int, seed: int = 0, **settings: Any) -> list[Any]:
    """``count`` starts of episodes that all differ, as snapshots for ``levels=``.

    Slices of the list share no level, so they make true training and test sets. A longer list
    from the same seed begins with the shorter one.

    Args:
        id: a compiled environment, which also takes the ``settings``.
        count: if the environment does not have that many, this raises a ``SettingError``.
        seed: of the first episode; the others continue its stream.
    """
    count, seed = checks.integer("count", count, 1, MAX_LEVELS), checks.seed(seed)
    levels: dict[bytes, Snapshot] = {}
    with gymnasium.make(id, **settings) as made:
        env: Any = made.unwrapped
        env.reset(seed=seed)
        if not isinstance(getattr(env, "state", None), Snapshot):
            raise SettingError(f"levels need a game whose rules are compiled, unlike {id}")
        repeats = 0
        while len(levels) < count:
            state = env.get_state()
            repeats = 0 if levels.setdefault(state.start_digest(), state) is state else repeats + 1
            if repeats > _FEWEST_REPEATS + _REPEATS_PER_LEVEL * len(levels):
                raise SettingError(
                    f"{id} gave only {len(levels):,} different levels with these settings, not "
                    f"{count:,}: the last {repeats:,} draws were all repeats"
                )
            env.reset()
    return list(levels.values())
