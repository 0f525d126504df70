import itertools

import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.service.waits import Waits
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.v1.wire_pb2 import KIND_ACT, KIND_INSERT, KIND_SAMPLE, Header
from arcadeq.wire import sockets
from arcadeq.wire.sockets import Link, Server
from arcadeq_replay.service import Desk, ReplayApi
from rig import NUMBERED, blueprint, chunks

IDENTITY = Identity(name="test", wire_format=1)
PLAN = blueprint(NUMBERED, {"replay.samples_per_insert": 2})


class Replay:
    def __init__(self, folder=None):
        self.server, self.api = Server(IDENTITY, "127.0.0.1"), ReplayApi()
        self.desk = Desk(PLAN, self.server, folder, self.api, 0, Waits())

    def link(self):
        return Link(IDENTITY, lambda: self.server.address)

    def ask(self, link, header, *buffers):
        link.send(header, *buffers)
        self.desk.serve(self.server.receive(5))
        return link.receive(0.2)

    def insert(self, link, chunk):
        return self.ask(link, Header(kind=KIND_INSERT, lease=chunk.lease), chunk.rows, chunk.packed_frames)


def test_a_paused_learner_stops_the_sender_and_repeats_are_stored_once(monkeypatch):
    replay = Replay()
    actor, learner = replay.link(), replay.link()
    taken = len(
        list(itertools.takewhile(lambda chunk: replay.insert(actor, chunk), itertools.islice(chunks(PLAN), 50)))
    )
    assert 100 / 32 < taken < 12
    assert replay.desk.waiting_for == "the learner"

    with monkeypatch.context() as patch:
        patch.setattr(sockets, "RESEND_SECONDS", 0)
        for _ in range(5):
            assert actor.receive(0) is None
            replay.desk.serve(replay.server.receive(5))
    assert replay.api.status.inserted == 32 * (taken + 1)

    while replay.ask(learner, Header(kind=KIND_SAMPLE), b""):
        pass
    assert actor.receive(5)
    assert replay.api.status.sampled == pytest.approx(2 * (replay.api.status.inserted - 100), abs=32)


def test_a_restarted_replay_goes_on_from_its_journal(tmp_path):
    replay, source = Replay(tmp_path), chunks(PLAN)
    actor = Link(IDENTITY, lambda: replay.server.address)
    for _ in range(2):
        assert replay.insert(actor, next(source))
    replay = Replay(tmp_path)
    assert replay.insert(actor, next(source))
    assert (replay.api.status.size, replay.api.status.lost) == (96, 0)


def test_a_request_of_the_wrong_kind_is_refused():
    replay = Replay()
    with pytest.raises(ArcadeqError, match="only inserts and samples"):
        replay.ask(replay.link(), Header(kind=KIND_ACT), b"")
