"""Batches from every replay, fetched and unpacked while the last one is being learned from."""

import queue
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import zmq
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels
from arcadeq.service.waits import Waits
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.v1.wire_pb2 import KIND_SAMPLE, Header
from arcadeq.wire import frames
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import PRIORITY, TRANSITION, records
from arcadeq.wire.sockets import Link, Message, count_refusal
from arcadeq_learner.checks import check_batch

READY_BATCHES = 4


class Receipt:
    """Where a batch came from, so that its TD errors can go back there."""

    def __init__(self, keys: NDArray[np.int64], outbox: deque[bytes]) -> None:
        self._keys, self._outbox = keys, outbox

    def send_errors(self, td_errors: NDArray[np.float32]) -> None:
        errors = np.empty(len(self._keys), PRIORITY)
        errors["key"], errors["error"] = self._keys, td_errors
        self._outbox.append(errors.tobytes())


class Feed[Prepared]:
    """Each replay has its own request in flight, so an empty or dead one holds up no other."""

    def __init__(
        self,
        blueprint: Blueprint,
        identity: Identity,
        find_replays: Callable[[], list[str]],
        prepare: Callable[[NDArray[Any], Pixels], Prepared],
        waits: Waits,
    ) -> None:
        self._blueprint, self._identity, self._waits = blueprint, identity, waits
        self._find_replays, self._prepare = find_replays, prepare
        self._replays: dict[str, tuple[Link, deque[bytes]]] = {}
        self._ready: queue.Queue[tuple[Prepared, Receipt]] = queue.Queue(READY_BATCHES)
        self._thread = waits.in_background(self._fetch)

    def take(self, seconds: float) -> tuple[Prepared, Receipt] | None:
        try:
            return self._ready.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._waits.stop.set()
        self.take(0)  # the thread may be waiting for room
        self._thread.join()

    def _fetch(self) -> None:
        while not self._waits.stop.is_set():
            self._follow_roster()
            for link, outbox in self._replays.values():
                if not link.busy:
                    self._request(link, outbox)
            if not self._replays:
                self._waits.pause(0.05)
                continue
            zmq.select([link.socket for link, _ in self._replays.values()], [], [], 0.1)
            for link, outbox in self._replays.values():
                if not self._waits.stop.is_set() and (reply := link.receive(0)):
                    self._request(link, outbox)
                    try:
                        self._ready.put(self._unpack(reply, outbox))
                    except WireError as error:
                        count_refusal(error)

    def _follow_roster(self) -> None:
        addresses = set(self._find_replays())
        for gone in self._replays.keys() - addresses:
            self._replays.pop(gone)[0].close()
        for new in addresses - self._replays.keys():
            self._replays[new] = Link(self._identity, new.__str__), deque()

    def _request(self, link: Link, outbox: deque[bytes]) -> None:
        link.send(Header(kind=KIND_SAMPLE), b"".join([outbox.popleft() for _ in range(len(outbox))]))

    def _unpack(self, reply: Message, outbox: deque[bytes]) -> tuple[Prepared, Receipt]:
        if len(reply.buffers) != 2:
            raise WireError("A batch has transitions and frames.")
        transitions = records(reply.buffers[0], TRANSITION)
        check_batch(transitions, self._blueprint)
        shape = (2, len(transitions), *self._blueprint.stack_shape)
        stacks = np.frombuffer(frames.unpack(reply.buffers[1], int(np.prod(shape))), np.uint8).reshape(shape)
        return self._prepare(transitions, stacks), Receipt(transitions["key"], outbox)
