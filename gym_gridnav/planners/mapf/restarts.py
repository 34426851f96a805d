"""Ways to plan all agents anew, for crowds in which replanning a few at a time gains little."""

import itertools
from abc import ABC, abstractmethod

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.planners.mapf import stepping
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.guidance import STEP, Guides, Tariff
from gym_gridnav.planners.mapf.incumbent import Incumbent
from gym_gridnav.planners.mapf.lacam import STEPS_PER_ITERATION, first_solution
from gym_gridnav.planners.mapf.lifelong import LifelongPlanner
from gym_gridnav.planners.mapf.pibt import Traffic

MOST_AGENT_CELLS = 200_000_000


class Restart(ABC):
    """An attempt takes about ``work``, and may gain the share ``promise`` of the gap."""

    promise = 0.5
    _WORK_PER_CELL: int  # for each agent
    _WORK_PER_STEP: int  # of the agents' shortest ways

    def __init__(self, board: Board, starts: Array, distances: Array, rng: Array) -> None:
        self._board, self._starts, self._distances, self._rng = board, starts, distances, rng
        steps = int(distances.sum())
        self.work = self._WORK_PER_CELL * board.flows.size + self._WORK_PER_STEP * steps

    @abstractmethod
    def attempt(self, best: Incumbent, budget: Budget) -> Array | None: ...

    @abstractmethod
    def learn(self, gain: float) -> None:
        """From the share of the gap that the last attempt gained."""

    def _finish(self, board: Board, cells: Array, best: Incumbent, budget: Budget) -> Array | None:
        with budget.at_most(3 * best.makespan / STEPS_PER_ITERATION):
            return first_solution(board, cells, self._distances, self._rng, budget)[1]


class Spreading(Restart):
    """The first solution again, along guides that spread the traffic better with each attempt."""

    _ONCOMING_TOLL, _CROWD_TOLL = 0.15, 0.0005  # These settings were found by trial.
    _LATENESS_TOLL, _MOST_GOAL_TOLL, _USUAL_DELAY = 0.3, 30, 20
    # In agents for each free cell. Among fewer, two routes seldom meet in time, and count less.
    _BUSY = 1 / 6
    _CRAMPED = 1 / 10  # Among more, there is no way round all goals, and each counts less.
    _WORK_PER_CELL, _WORK_PER_STEP = 35, 300
    _guides: Guides | None = None

    @property
    def _density(self) -> float:
        return len(self._starts) / int(self._board.flows.shape[1])

    def learn(self, gain: float) -> None:
        self.promise = max(gain, self.promise / (1.5 if gain else 6))

    def attempt(self, best: Incumbent, budget: Budget) -> Array | None:
        if self._guides is None:
            if not self._price_goals(budget):
                return None
            self._guides = self._first_guides()
        if not self._guides.reroute_all(self._goal_tolls, budget):
            return None
        return self._finish(self._guides.board, self._starts, best, budget)

    def _price_goals(self, budget: Budget) -> bool:
        """Whoever crosses a goal after its agent has arrived makes that one arrive again, later."""
        exits, stride, goals = self._board.exits, self._board.stride, self._board.goals
        times, queue = np.full(len(exits), UNSEEN, np.int32), np.empty(len(exits), np.uint32)
        most = self._MOST_GOAL_TOLL * min(1.0, self._CRAMPED / self._density)
        self._goal_tolls = np.empty((len(goals), len(goals)), np.uint8)
        for tolls, start in zip(self._goal_tolls, self._starts.tolist(), strict=True):
            if not budget.in_time():
                return False
            reached = flood(exits, stride, start, times, queue)
            lateness = times[goals] + self._USUAL_DELAY - self._distances
            tolls[:] = np.clip(self._LATENESS_TOLL * lateness, 0, most).round()
            times[queue[:reached]] = UNSEEN
        return True

    def _first_guides(self) -> Guides:
        board = self._board
        routes = np.arange(len(self._starts) + 2) * min(1.0, self._density / self._BUSY)
        tariff = Tariff(self._ONCOMING_TOLL * routes, self._CROWD_TOLL * routes**2, STEP // 4)
        guides = Guides.of(board._replace(flows=board.flows.copy()), tariff)
        guides.route_all(self._starts)
        return guides


class Rollout(Restart):
    """The lifelong planner steers until the agents get no nearer, and a search does the rest."""

    promise = 1.0  # Where it pays at all, it leaves very little.
    _WORK_PER_CELL, _WORK_PER_STEP = 25, 8000
    _PATIENCE = 12  # steps

    def learn(self, gain: float) -> None:
        self.promise /= 128  # Another attempt differs only by chance.

    def attempt(self, best: Incumbent, budget: Budget) -> Array | None:
        exact, goals = self._board, self._board.goals
        board = exact._replace(flows=np.zeros_like(exact.flows), goals=goals.copy())
        planner = LifelongPlanner(board, self._starts, goals, stay=True)
        traffic, everybody = Traffic.of(board), np.ones(len(goals), np.bool_)
        plan, to_go = [self._starts.astype(np.int32)], self._distances.copy()
        costs, on_goal_at = to_go.copy(), np.zeros_like(to_go)
        nearest, nearest_at = to_go.sum(), 0
        for t in itertools.count():
            if not nearest or t - nearest_at == self._PATIENCE:
                break
            may_win = best.is_beaten_by(costs.sum(), costs.max())
            if not (may_win and planner.catch_up(plan[t], goals, everybody, budget)):
                return None
            order, advice = planner.advice(t, everybody, t - on_goal_at, self._rng)
            plan.append(stepping.step(board, traffic, plan[t], order, advice, self._rng))
            exact.follow(plan[t], plan[t + 1], to_go)
            costs = np.where(to_go, t + 1 + to_go, costs)
            on_goal_at[to_go == 0] = t + 1
            if to_go.sum() < nearest:
                nearest, nearest_at = to_go.sum(), t + 1
        rest = self._finish(exact, plan[nearest_at], best, budget)
        return None if rest is None else np.vstack([*plan[:nearest_at], rest])
