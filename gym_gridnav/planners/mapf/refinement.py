"""The mix of methods that improves a first solution and its bound.

Each method gets its turn by what it has gained on this instance, for its work. Work is counted and
not timed, so runs can be repeated.
"""

from collections.abc import Iterator

from gym_gridnav.core.arrays import Array
from gym_gridnav.planners.mapf import restarts
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.incumbent import Finding, Incumbent, costs_of
from gym_gridnav.planners.mapf.lns import LONGEST_TURN, Replanner
from gym_gridnav.planners.mapf.proofs import formula, joint_search
from gym_gridnav.planners.mapf.proofs.cores import search_cores

_FIRST_TURN = 200_000  # of replanning's work
_MEMORY = 0.75  # how much of replanning's record outlasts a turn that gains
_TRIAL = 1 / 64  # Replanning is measured for this share of a restart's work, over its promise.
_MARGIN = 1.5  # A restart may take so many times its expected work, and is lost if it is cut off.
# For each unit of replanning's work, proofs get up to this many, once replanning has stalled.
_MOST_FOR_PROOFS = 8
_FOR_THE_LEADER = 4  # The prover with the best bound gets so many times the work of the other.


class Refinement:
    def __init__(
        self, board: Board, distances: Array, rng: Array, best: Incumbent, budget: Budget
    ) -> None:
        self._board, self._distances, self._rng = board, distances, rng
        self._best, self._budget = best, budget

    def of(self, plan: Array) -> Array:
        """A plan of shape (T, agents) that is no worse."""
        best, budget = self._best, self._budget
        self._adopt(plan)
        self._restarts = self._all_restarts(plan[0])
        self._provers = dict.fromkeys(self._all_provers(plan[0]), 0)  # with each one's work
        self._credit = 0.0  # of the provers
        while not best.is_settled and budget.allows_more():
            if self._provers and self._credit > 0:
                self._prove()
            elif restart := self._promising_restart():
                self._restart(restart)
            elif not self._replan():
                break
        return self._replanner.plan()

    def try_all(self, plan: Array) -> None:
        """Run every method on a small instance, which compiles it."""
        self._adopt(plan)
        self._replanner.improve(self._best.deadline, self._rng, self._budget, 1)
        self._best.note(1000 + costs_of(plan))  # Otherwise restarts would give up at once.
        for restart in self._all_restarts(plan[0]):
            restart.attempt(self._best, self._budget)
        for prover in self._all_provers(plan[0]):
            list(prover)

    def _adopt(self, plan: Array) -> None:
        costs = costs_of(plan)
        self._best.note(costs)
        self._replanner = Replanner(self._board, plan, costs, self._distances, self._best.deadline)
        self._gains, self._work = 0.0, 0.0  # of replanning, lately
        self._replanned = self._stalled = 0  # its work in all, and since it last gained

    def _offer(self, plan: Array | None) -> None:
        if plan is not None:
            costs = costs_of(plan)
            if self._best.is_beaten_by(costs.sum(), costs.max()):
                self._adopt(plan[: costs.max() + 1])

    def _replan(self) -> int:
        best, gap = self._best, self._best.gap
        turn = min(_FIRST_TURN + self._replanned // 2, LONGEST_TURN)
        work = self._replanner.improve(best.deadline, self._rng, self._budget, turn)
        best.note(self._replanner.costs)
        memory = _MEMORY if best.gap < gap else 1
        self._gains = memory * self._gains + max(0, gap - best.gap)
        self._work = memory * self._work + work
        self._replanned += work
        self._stalled = 0 if best.gap < gap else self._stalled + work
        share = self._stalled / (self._replanned - self._stalled + _FIRST_TURN)
        if best.aim.suboptimality is not None or not best.fits:
            share = 0.25 + 8 * share
        self._credit += work * min(share, _MOST_FOR_PROOFS)
        return work

    def _promising_restart(self) -> restarts.Restart | None:
        """The one that may gain most for its work, unless that leaves no room for a bolder one."""
        has_room_for = self._budget.has_room_for
        options = [x for x in self._restarts if has_room_for(x.work) and self._beats_replanning(x)]
        if not options:
            return None
        quickest = max(options, key=lambda x: x.promise / x.work)
        boldest = max(options, key=lambda x: x.promise)
        return quickest if has_room_for(_MARGIN * (quickest.work + boldest.work)) else boldest

    def _beats_replanning(self, restart: restarts.Restart) -> bool:
        """Whether it may gain more for its work than replanning does, once that has been tried."""
        if self._replanned * restart.promise < _TRIAL * restart.work:
            return False
        return restart.promise * self._best.gap * self._work > (self._gains + 1) * restart.work

    def _restart(self, restart: restarts.Restart) -> None:
        gap = self._best.gap
        self._offer(restart.attempt(self._best, self._budget))
        self._budget.spend(restart.work)
        restart.learn(1 - self._best.gap / gap)

    def _prove(self) -> None:
        prover = min(self._provers, key=self._provers.__getitem__)
        finding = next(prover, None)
        if finding is None:
            del self._provers[prover]
            return
        is_ahead = finding.bound >= self._best.bound
        self._provers[prover] += finding.work // (_FOR_THE_LEADER if is_ahead else 1)
        self._credit -= finding.work
        self._budget.spend(finding.work)
        self._offer(finding.plan)
        self._best.raise_bound(finding.bound)

    def _all_restarts(self, starts: Array) -> list[restarts.Restart]:
        board = self._board
        if board.flows.size > restarts.MOST_AGENT_CELLS:
            return []
        kinds = restarts.Spreading, restarts.Rollout
        return [kind(board, starts, self._distances, self._rng) for kind in kinds]

    def _all_provers(self, starts: Array) -> Iterator[Iterator[Finding]]:
        board, aim = self._board, self._best.aim
        if len(starts) * len(board.exits) <= formula.MOST_AGENT_CELLS:
            yield search_cores(board, starts, self._distances, aim)
        if joint_search.is_small_enough(board):
            yield joint_search.search_jointly(board, starts, self._distances, aim)
