"""The vector environment for rules that run in Python."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from gym_gridnav.core.arrays import Array
from gym_gridnav.envs.engine.batch_checks import checked_mask, checked_seeds, refuse_ended


class PythonVectorEnv(SyncVectorEnv):
    """Gymnasium's loop over single environments, with the methods of the native one."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        if options and "reset_mask" in options:
            checked_mask(options["reset_mask"], self.num_envs)
        return super().reset(seed=list(checked_seeds(seed, self.num_envs)), options=options)

    def step(self, actions: Any) -> Any:
        if self.autoreset_mode is AutoresetMode.DISABLED:
            refuse_ended(self._autoreset_envs)
        first: Any = self.envs[0].unwrapped
        if not first._started:
            raise ResetNeeded("call reset() on all environments first")
        action_set = first.engine.action_set  # A bad action must stop the others' steps too.
        action_set.load(np.empty((self.num_envs, *action_set.shape), action_set.dtype), actions)
        return super().step(actions)

    def configure(self, **settings: Any) -> None:
        """Change settings from each environment's next reset on."""
        self.call("configure", **settings)

    def set_level_weights(self, weights: Any) -> None:
        """From now on, resets pick each of the ``levels`` in proportion to its weight."""
        self.call("set_level_weights", weights)

    def action_masks(self) -> Array:
        """The single environments' masks, stacked."""
        return np.array(self.call("action_masks"))

    def expert_action(self) -> Array:
        """The single environments' expert actions, stacked."""
        return np.array(self.call("expert_action"))
