"""The replay's shell. It stores a chunk at once, and holds back its acknowledgement to slow the sender."""

import contextlib
import logging
import socket
import time
from collections import deque
from pathlib import Path
from typing import Any

import grpc
from numpy.typing import NDArray
from prometheus_client import Counter, Gauge

from arcadeq.blueprint import Blueprint
from arcadeq.limits import check_replay_fits
from arcadeq.runs.files import locked
from arcadeq.seeds import Stream, generator
from arcadeq.service.disk import until_written
from arcadeq.service.membership import Membership
from arcadeq.service.shell import LATENCY, Shell
from arcadeq.service.waits import Waits
from arcadeq.v1 import replay_pb2, replay_pb2_grpc
from arcadeq.v1.wire_pb2 import KIND_INSERT, KIND_SAMPLE
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import PRIORITY, records
from arcadeq.wire.sockets import Message, Server
from arcadeq_replay.journal import Journal
from arcadeq_replay.limiter import Limiter
from arcadeq_replay.store import Chunk, Store

MAX_RECORD_BYTES = 1 << 20
"""Over twice the rows of the largest chunk that settings allow. It bounds what a request can make us unpack."""

SIZE = Gauge("arcadeq_replay_size", "Transitions that can be sampled.")
TRANSITIONS = Counter("arcadeq_replay_transitions", "Transitions inserted, sampled or lost.", ["event"])
CAPACITY = Gauge("arcadeq_replay_capacity", "The frames that fit.")
AGE = Gauge("arcadeq_replay_age_seconds", "About how long ago the oldest transition came, at most since this start.")
WEIGHTS_VERSION = Gauge("arcadeq_replay_weights_version", "The weights that played the latest chunk.")
log = logging.getLogger(__name__)


class ReplayApi(replay_pb2_grpc.ReplayServicer):
    def __init__(self) -> None:
        self.status = replay_pb2.ReplayStatus()

    def GetStatus(
        self, request: replay_pb2.ReplayStatusRequest, context: grpc.ServicerContext
    ) -> replay_pb2.ReplayStatus:
        return self.status


class Desk:
    """Serves inserts and samples as the limiter allows."""

    def __init__(
        self, blueprint: Blueprint, server: Server, folder: Path | None, api: ReplayApi, shard: int, waits: Waits
    ) -> None:
        settings = blueprint.settings
        self._server, self._status, self._waits = server, api.status, waits
        self._prioritized = settings.replay.prioritized
        self._store, self._limiter = (
            Store(blueprint, generator(settings.run.seed, Stream.SAMPLING, shard)),
            Limiter(settings),
        )
        self._journal = Journal(folder, settings.replay.capacity) if folder else None
        # One for each peer, so a repeated request replaces the one that waits.
        self._acknowledgements: dict[bytes, Message] = {}
        self._sample_requests: dict[bytes, Message] = {}
        if self._journal:
            restoring = self._journal.restore(self._store)
            waits.until("its journal", lambda _: next(restoring, True))
        self._note_size()
        CAPACITY.set(settings.replay.capacity)
        self._arrivals = deque(
            [time.monotonic()], 1 + settings.replay.capacity // (settings.actor.lanes * settings.actor.chunk_steps)
        )
        AGE.set_function(lambda: time.monotonic() - self._arrivals[0])
        log.info("Starting with %d transitions.", self._store.size)

    @property
    def waiting_for(self) -> str:
        return "the learner" if self._acknowledgements else "env servers"

    def serve(self, request: Message) -> None:
        with self._server.refusing(request):
            if request.buffers and len(request.buffers[0]) > MAX_RECORD_BYTES:
                raise WireError(f"A request has at most {MAX_RECORD_BYTES:,} bytes of records.")
            if request.header.kind == KIND_INSERT and request.header.sequence and len(request.buffers) == 2:
                self._insert(request)
                self._acknowledgements[request.peer] = request._replace(buffers=[])
                if request.header.urgent:
                    self._server.reply(self._acknowledgements.pop(request.peer))
            elif request.header.kind == KIND_SAMPLE and len(request.buffers) == 1:
                self._reprioritize(records(request.buffers[0], PRIORITY))
                self._sample_requests[request.peer] = request._replace(buffers=[])
            else:
                raise WireError("A replay takes only inserts and samples.")
        while self._sample_requests and self._limiter.may_sample(self._store.size):
            self._sample(self._sample_requests.pop(next(iter(self._sample_requests))))
        while self._acknowledgements and self._limiter.may_insert(self._store.size):
            self._server.reply(self._acknowledgements.pop(next(iter(self._acknowledgements))))

    def close(self) -> None:
        if self._journal:
            self._journal.flush()

    def _reprioritize(self, errors: NDArray[Any]) -> None:
        self._store.reprioritize(errors)
        if self._journal and self._prioritized:
            self._journal.note_errors(errors)

    @LATENCY.labels("insert").time()
    def _insert(self, request: Message) -> None:
        chunk = Chunk(request.header.lease, request.header.sequence, *request.buffers)
        if self._store.has(chunk):
            return
        stored, lost = self._store.insert(chunk)
        if journal := self._journal:
            until_written(self._waits, lambda: journal.append(chunk))
        self._limiter.inserted(stored, self._store.size)
        self._count("inserted", stored)
        self._count("lost", lost)
        self._note_size()
        self._arrivals.append(time.monotonic())
        WEIGHTS_VERSION.set(request.header.weights_version)

    @LATENCY.labels("sample").time()
    def _sample(self, request: Message) -> None:
        batch, frames = self._store.sample()
        self._server.reply(request, batch.tobytes(), frames)
        self._limiter.sampled()
        self._count("sampled", len(batch))

    def _count(self, event: str, transitions: int) -> None:
        TRANSITIONS.labels(event).inc(transitions)
        setattr(self._status, event, getattr(self._status, event) + transitions)

    def _note_size(self) -> None:
        self._status.size = self._store.size
        SIZE.set(self._store.size)


def run(shell: Shell, learner_address: str, folder: Path | None, shard: int) -> None:
    api = ReplayApi()
    if folder:
        shell.seat = f"{socket.gethostname()}:{folder.resolve()}"
    with (
        shell.serving({"Replay": (replay_pb2_grpc.add_ReplayServicer_to_server, api)}),
        Membership(shell, learner_address) as membership,
        shell.open_data_socket() as server,
    ):
        blueprint = membership.blueprint
        check_replay_fits(blueprint)
        # By run, so that a volume that outlives its run never feeds the next one.
        journal = folder / shell.identity.run_id if folder else None
        with (
            locked(journal, "another replay keeps its journal there") if journal else contextlib.nullcontext(),
            contextlib.closing(Desk(blueprint, server, journal, api, shard, shell.waits)) as desk,
        ):
            shell.ready(server)
            while True:
                desk.serve(shell.waits.until(desk.waiting_for, server.receive))
