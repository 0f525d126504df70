"""Holds the ratio of samples to inserts, by making either side wait for the other."""

from arcadeq.settings.schema import Settings


class Limiter:
    """Inserts earn credit and samples spend it. A new limiter has none, so a resumed run owes nothing."""

    def __init__(self, settings: Settings) -> None:
        self._ratio, self._min_size = settings.replay.samples_per_insert, settings.replay.min_size
        self._batch = settings.learner.batch_size
        # Well over a chunk plus a batch, so that both sides can always work at once.
        self._slack = 3 * (settings.actor.lanes * settings.actor.chunk_steps * self._ratio + self._batch)
        self._credit = 0.0

    def inserted(self, transitions: int, size: int) -> None:
        self._credit += self._ratio * min(transitions, max(0, size - self._min_size + 1))

    def sampled(self) -> None:
        self._credit -= self._batch

    def may_insert(self, size: int) -> bool:
        return size < self._min_size or self._credit <= self._slack

    def may_sample(self, size: int) -> bool:
        return size >= self._min_size and self._credit >= self._batch
