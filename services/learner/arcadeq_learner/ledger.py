"""The run's accounts: leases, grants of steps, episodes and budgets."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from prometheus_client import Counter

from arcadeq.runs.progress import Progress, StageProgress
from arcadeq.settings.schema import Settings
from arcadeq.v1.learner_pb2 import Episode, Orders, Results
from arcadeq_learner import schedules
from arcadeq_learner.roster import Roster

LAST_REPORT_SECONDS = 3.0
"""How long a spent budget waits for steps that are still being played. A game may have hung."""
LOST = Counter("arcadeq_lost_steps", "The run's steps that no replay acknowledged.")


@dataclass
class _Lease:
    member: str
    sequence: int = 0
    granted: int = 0
    steps: int = 0
    delivered: int = 0
    lost: int = 0

    @property
    def in_flight(self) -> int:
        return self.steps - self.delivered - self.lost


class Ledger:
    """Env servers play only the steps that they are granted, so a budget of steps is met exactly."""

    def __init__(
        self,
        settings: Settings,
        progress: Progress,
        roster: Roster,
        first_lease: int,
        started_at: float,
        on_episode: Callable[[Episode, Progress], None],
    ) -> None:
        self._settings, self._progress, self._roster, self._on_episode = (settings, progress, roster, on_episode)
        if (stages := settings.game.each_stage())[1:]:
            progress.stages = {stage.name: progress.stages.get(stage.name) or StageProgress() for stage in stages}
        self._leases: dict[int, _Lease] = {}
        self._next_lease = first_lease
        # A monotonic clock, so that neither a change of time nor a laptop's sleep spends the budget.
        self._clock_zero = time.monotonic() - (time.time() - started_at) - progress.seconds
        self._closed = progress.budget_spent(settings.run) >= 1
        self._last_call = math.inf
        self.lock = threading.RLock()
        """Held while an episode is recorded, so that the log and the counters agree under it."""
        LOST.inc(progress.lost_steps)
        self._lose(progress.steps_in_flight)  # their leases ended with the last learner

    def lease(self, member: str) -> Orders:
        with self.lock:
            self._end_leases(lambda lease: lease.member == member)
            self._next_lease += 1
            self._leases[self._next_lease] = _Lease(member)
            return self._grant(self._next_lease)

    def report(self, results: Results) -> Orders | None:
        """The next orders, or None if the lease has expired."""
        with self.lock:
            self._refresh()
            if (lease := self._leases.get(results.lease)) is None:
                return None
            if results.sequence > lease.sequence and not self._closed:
                lease.sequence = results.sequence
                self._settle(lease, results.delivered - lease.delivered, results.lost - lease.lost)
                lease.steps += results.steps
                self._progress.steps += results.steps
                for episode in results.episodes:
                    self._record(episode)
            if results.leaving:
                self._end_leases(lambda other: other is lease)
                return Orders(lease=results.lease)
            return self._grant(results.lease)

    def progress(self) -> Progress:
        with self.lock:
            self._refresh()
            self._progress.steps_in_flight = sum(lease.in_flight for lease in self._leases.values())
            return self._progress.model_copy(deep=True)

    def note_update(self) -> float:
        """Count an update, and return the share of the budget that is spent."""
        with self.lock:
            self._progress.updates += 1
            return self._progress.budget_spent(self._settings.run)

    def is_closed(self) -> bool:
        """Whether the budget is spent and the last steps are in."""
        with self.lock:
            self._refresh()
            return self._closed

    def _refresh(self) -> None:
        if self._closed:
            return
        members = self._roster.members()
        self._end_leases(lambda lease: lease.member not in members)
        self._progress.seconds = time.monotonic() - self._clock_zero
        if self._is_spent():
            self._last_call = min(self._last_call, time.monotonic() + LAST_REPORT_SECONDS)
            awaited = any(lease.granted or lease.in_flight for lease in self._leases.values())
            self._closed = not awaited or time.monotonic() >= self._last_call
            for lease in self._leases.values() if self._closed else ():
                self._settle(lease, 0, lease.in_flight)

    def _end_leases(self, is_over: Callable[[_Lease], bool]) -> None:
        for number in [number for number, lease in self._leases.items() if is_over(lease)]:
            self._lose(self._leases.pop(number).in_flight)

    def _settle(self, lease: _Lease, delivered: int, lost: int) -> None:
        lease.delivered += max(0, min(delivered, lease.in_flight))
        lost = max(0, min(lost, lease.in_flight))
        lease.lost += lost
        self._lose(lost)

    def _lose(self, steps: int) -> None:
        self._progress.lost_steps += steps
        LOST.inc(steps)

    def _is_spent(self) -> bool:
        return self._progress.budget_spent(self._settings.run) >= 1

    def _grant(self, number: int) -> Orders:
        actor, budget = self._settings.actor, self._settings.run.steps
        lease = self._leases[number]
        lease.granted = 0
        if not self._is_spent():
            promised = self._progress.steps + sum(other.granted for other in self._leases.values())
            chunk = actor.lanes * actor.chunk_steps
            lease.granted = max(0, min(chunk, budget - promised)) if budget else chunk
        rank = list(self._leases).index(number)
        rates = schedules.epsilons(actor, self._progress.steps, rank, len(self._leases))
        shares = schedules.stage_shares(self._progress)
        return Orders(lease=number, steps=lease.granted, epsilons=rates, stage_shares=shares)

    def _record(self, episode: Episode) -> None:
        progress = self._progress
        result = episode.game_return, episode.cleared, episode.x_pos if episode.HasField("x_pos") else None
        tallies: list[Progress | StageProgress] = [progress]
        if episode.stage:
            tallies.append(progress.stages[episode.stage])
        if episode.greedy:
            for tally in tallies:
                tally.greedy.add(*result)
        elif not episode.from_snapshot:
            if 0 < self._settings.run.episodes <= progress.episodes:
                return  # it ended in the same chunk as the budget's last
            progress.episodes += 1
            for tally in tallies:
                tally.training.add(*result)
        self._on_episode(episode, progress)
