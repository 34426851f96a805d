"""Recording whatever an environment is made to do."""

import os
import weakref
from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium

from gym_gridnav.io.files import PathLike
from gym_gridnav.io.video import VideoWriter
from gym_gridnav.recording import Size, frame_rate, frame_source

_EPISODE = "{episode}"


class RecordGif(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Writes every frame to a GIF or MP4 as it comes, in flat memory.

    Args:
        env: one of ours, or any with ``render_mode="rgb_array"``.
        out: the file, complete on ``close()``. With ``{episode}`` in the name, each episode gets
            its own, numbered from 0 and complete when the episode ends.
        fps: by default the environment's.
        episode_trigger: given an episode's number, whether to record it; by default all.
        size: a frame's longer side in pixels, or its height and width.
        caption: write the step and the score above the map.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        out: PathLike,
        fps: float | None = None,
        episode_trigger: Callable[[int], bool] | None = None,
        size: Size = None,
        caption: bool = True,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, out=out, fps=fps, episode_trigger=episode_trigger, size=size, caption=caption
        )
        self._draw = frame_source(env, size, caption)
        gymnasium.Wrapper.__init__(self, env)
        self._out, self._fps, self._trigger = os.fspath(out), frame_rate(env, fps), episode_trigger
        self._episode = -1
        self._recording = False
        self._open(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._episode += 1
        if _EPISODE in self._out:
            self._finish()
            self._open(self._episode)
        self._recording = self._finish.alive and (not self._trigger or self._trigger(self._episode))
        self._capture()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._capture()
        if _EPISODE in self._out and (result[2] or result[3]):
            self._stop()
        return result

    def close(self) -> None:
        self._stop()
        super().close()

    def _open(self, episode: int) -> None:
        self._video = VideoWriter(self._out.replace(_EPISODE, str(episode)), self._fps)
        # Forgetting close() must not lose the recording.
        self._finish = weakref.finalize(self, self._video.close)

    def _capture(self) -> None:
        if self._recording:
            self._video.add(self._draw())

    def _stop(self) -> None:
        self._recording = False
        self._finish()
