"""The latest weights, for any number of policies to follow."""

import threading
from collections import deque
from collections.abc import Callable, Iterator

from prometheus_client import Gauge

from arcadeq.settings.schema import Settings
from arcadeq.v1.learner_pb2 import WeightsPiece

PIECE_BYTES = 1 << 20  # gRPC clients refuse messages over 4 MiB by default
VERSION = Gauge("arcadeq_weights_version", "The newest weights that the learner has published.")


class Publisher:
    def __init__(self, settings: Settings) -> None:
        self._weights, self._changed = b"", threading.Condition()
        self._versions = deque([0], 1 + settings.actor.max_weight_lag // settings.learner.publish_interval)

    @property
    def oldest_usable_version(self) -> int:
        return self._versions[0]

    def publish(self, weights: bytes, version: int) -> None:
        with self._changed:
            if not self._weights:  # whatever a policy has from before this start is too old
                self._versions.clear()
            self._weights = weights
            self._versions.append(version)
            self._changed.notify_all()
        VERSION.set(version)

    def watch(self, is_wanted: Callable[[], bool]) -> Iterator[WeightsPiece]:
        sent = 0
        while is_wanted():
            with self._changed:
                if self._versions[-1] == sent:
                    self._changed.wait(0.2)
                    continue
                weights, sent = self._weights, self._versions[-1]
            for start in range(0, len(weights), PIECE_BYTES):
                stop = start + PIECE_BYTES
                yield WeightsPiece(version=sent, data=weights[start:stop], last=stop >= len(weights))
