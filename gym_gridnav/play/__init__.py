"""Playing any environment by keyboard."""

import gym_gridnav.render  # noqa: F401  (It configures pygame, so it must come first.)
from gym_gridnav.play.loop import play_discrete

__all__ = ["play_discrete"]
