"""Takes a lease's chunks to the replay, one at a time, so that none is stored twice."""

import logging
from collections.abc import Callable

from arcadeq.v1.learner_pb2 import Welcome
from arcadeq.v1.wire_pb2 import KIND_INSERT, Header
from arcadeq.wire.sockets import Link

log = logging.getLogger(__name__)


class Courier:
    """A chunk goes to one shard only, which knows a repeat even after a restart. Another shard would not."""

    def __init__(self, open_link: Callable[[Callable[[], str]], Link], lease: int, news: Callable[[], Welcome]) -> None:
        self._link, self._lease, self._news = open_link(self._find_shard), lease, news
        self._header, self._shard, self._steps = Header(), "", 0
        self.delivered = self.lost = 0
        """The steps that a shard acknowledged, and those whose shard went away before it did."""

    def ship(self, chunk: tuple[bytes, bytes], steps: int, weights_version: int) -> None:
        """The chunk before must be settled."""
        self._header = Header(kind=KIND_INSERT, lease=self._lease, weights_version=weights_version)
        self._shard, self._steps = "", steps
        self._link.send(self._header, *chunk)

    def hurry(self) -> None:
        """No chunk will follow soon, so there is no point in the shard holding its acknowledgement back."""
        if self._link.busy and not self._header.urgent:
            self._header.urgent = True
            self._link.amend(self._header)

    def settle(self, seconds: float) -> bool | None:
        """True once the chunk has been delivered or given up."""
        if not self._link.busy:
            return True
        if self._link.receive(seconds):
            self.delivered += self._steps
            return True
        news = self._news()
        if self._shard and self._shard not in news.replays and news.replay_address:
            log.warning("%s went away with %d steps unacknowledged. They count as lost.", self._shard, self._steps)
            self._link.abandon()
            self.lost += self._steps
            return True
        return None

    def close(self) -> None:
        self._link.close()

    def _find_shard(self) -> str:
        news = self._news()
        if not self._shard and news.replay_address:
            self._shard = next((seat for seat, address in news.replays.items() if address == news.replay_address), "")
        return news.replays.get(self._shard, "")
