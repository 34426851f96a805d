"""What the viewer of plans shows, and what its user can do."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array
from gym_gridnav.io.video import save_picture
from gym_gridnav.play.camera import Camera
from gym_gridnav.render.renderer import Renderer, room_in
from gym_gridnav.sim.mapf.review import PlanReview

_TRAFFIC_IN_TURN = [None, "visits", "waits"]
_FAULT_SCALE = 22  # pixels for each cell, at which a fault can be made out
_MOST_DIGITS = 9
_REACH = 12  # pixels from a click to the agent that it means


class PlanViewer:
    def __init__(self, plan: PlanReview, name: str, size: tuple[int, int], speed: float) -> None:
        """``size`` is the picture's height and width, and ``speed`` is in steps per second."""
        self.plan, self.name, self.speed = plan, name, speed
        self.last, self.faults = len(plan.paths) - 1, plan.faults()
        self.fault_times = np.unique(self.faults.times)
        self.is_playing = self.shows_paths = self.is_dragged = False
        self.agents: list[int] = []
        self.typed = self.notice = ""
        self._time, self._traffic = 0.0, 0
        self._fault: int | None = None  # the one that was jumped to, until the time changes
        self.camera = Camera(plan.grid.shape, room_in(size))
        self.resize(size)

    @property
    def t(self) -> int:
        return int(self._time)

    def resize(self, size: tuple[int, int]) -> None:
        self._renderer, self.camera.room = Renderer(size, caption=False), room_in(size)

    def frame(self) -> Array:
        scene = self.plan.scene(
            self.t,
            agents=self.agents,
            paths=self.shows_paths and not self.is_dragged,  # Thousands of them would lag.
            traffic=_TRAFFIC_IN_TURN[self._traffic],
        )
        self._caption = scene.caption
        if scene.ramp is not None:
            self._caption += f"    {scene.ramp.label}: 1 to {scene.ramp.highest} on a cell"
        return self._renderer.draw(replace(scene, window=self.camera.window))

    def status(self) -> tuple[str, str]:
        """Two lines on the latest frame."""
        pace = f"{self.speed:g} steps/s" + " (paused)" * (not self.is_playing)
        about_agent = self.plan.describe(self.agents[0], self.t) if self.agents else ""
        typing = self.typed and f"agent {self.typed}_ and Enter"
        overall = f"{self._caption}    {len(self.faults)} fault(s)    {pace}"
        return overall, typing or self.notice or about_agent

    def pass_time(self, seconds: float) -> None:
        if self.is_playing:
            self._time = min(self._time + seconds * self.speed, self.last)
            self.is_playing = self._time < self.last

    def play_or_pause(self) -> None:
        is_playing = self.is_playing
        self.go_to(0 if self.t == self.last else self.t)
        self.is_playing = not is_playing

    def go_to(self, t: int) -> None:
        self._time, self.is_playing, self._fault = min(max(0, t), self.last), False, None

    def change_speed(self, factor: float) -> None:
        self.speed = min(max(0.25, self.speed * factor), 1000)

    def toggle_paths(self) -> None:
        self.shows_paths = not self.shows_paths

    def next_traffic(self) -> None:
        self._traffic = (self._traffic + 1) % len(_TRAFFIC_IN_TURN)

    def next_fault(self, way: int) -> None:
        """Forwards for 1 and backwards for -1, round and round."""
        if not len(self.faults):
            self.notice = "The plan has no fault."
            return
        if self._fault is None:
            index = int(np.searchsorted(self.faults.times, self.t)) + min(way, 0)
        else:
            index = self._fault + way
        fault = self.faults[index % len(self.faults)]
        self.go_to(fault["time"])
        self.camera.look_at(fault["cells"][0], _FAULT_SCALE)
        self._fault, self.agents = index % len(self.faults), fault["agents"]
        self.notice = f"fault {self._fault + 1}: {fault['message']}"

    def pick_at(self, point: ArrayLike) -> None:
        """The agent nearest to a point, or none. Another click takes the next on that cell."""
        apart = np.abs(self.plan.paths[self.t] - self.camera.place_at(point)).max(axis=1)
        apart[~self.plan.visible_at(self.t)] = np.inf
        if apart.min() > max(0.5, _REACH / self.camera.scale):
            self.agents = []
            return
        nearest = np.flatnonzero(apart == apart.min()).tolist()
        self.agents = [next((x for x in nearest if [x] > self.agents), nearest[0])]

    def type(self, digit: str) -> None:
        """Of an agent's number. Without one, the last is taken back."""
        self.typed = (self.typed + digit)[:_MOST_DIGITS] if digit else self.typed[:-1]

    def let_go(self) -> None:
        self.agents, self.typed = [], ""

    def pick_typed(self) -> None:
        typed, self.typed, count = self.typed, "", len(self.plan.costs)
        if typed and int(typed) >= count:
            self.notice = f"There is no agent {typed}; they go from 0 to {count - 1}."
        elif typed:
            self.agents = [int(typed)]
            if not self.camera.shows(place := self.plan.paths[self.t, int(typed)]):
                self.camera.look_at(place)

    def save(self) -> None:
        """Under a new name in the current folder."""
        endings = itertools.chain([""], (f"-{x}" for x in itertools.count(2)))
        files = (Path(f"{self.name}-step{self.t}{ending}.png") for ending in endings)
        try:
            save_picture(file := next(x for x in files if not x.exists()), self.frame())
            self.notice = f"Wrote {file}"
        except OSError as error:
            self.notice = f"Could not save the picture: {error.strerror}"
