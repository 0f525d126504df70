import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.v1.wire_pb2 import Header
from arcadeq.wire import sockets
from arcadeq.wire.sockets import Link, Server
from rig import wait_for

OURS = {"name": "replay-1", "wire_format": 1, "run_id": "abc", "game": "plane"}


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ({"game": "mario-1-1"}, "plays mario-1-1"),
        ({"wire_format": 2}, "speaks wire format 2"),
        ({"run_id": "x"}, "belongs"),
    ],
)
def test_a_peer_that_disagrees_is_refused_by_name(difference, message):
    server = Server(Identity(**OURS), "127.0.0.1")
    link = Link(Identity(**OURS | {"name": "stranger"} | difference), lambda: server.address)
    link.send(Header())
    assert server.receive(5) is None
    with pytest.raises(ArcadeqError, match=f"replay-1 refused a message: stranger {message}"):
        link.receive(5)


def test_a_request_is_repeated_follows_its_server_and_takes_only_its_own_answer(monkeypatch):
    monkeypatch.setattr(sockets, "RESEND_SECONDS", 0.05)
    servers = [Server(Identity(**OURS), "127.0.0.1") for _ in range(2)]
    link = Link(Identity(**OURS), lambda: servers[0].address)

    def delivered():
        assert link.receive(0.02) is None
        return servers[0].receive(0.02)

    link.send(Header(), b"one")
    assert [wait_for(delivered).buffers[0] for _ in range(2)] == [b"one", b"one"]
    servers.pop(0).close()
    first = wait_for(delivered)
    for _ in range(2):
        servers[0].reply(first, b"answer")
    assert wait_for(lambda: link.receive(0.1)).buffers[0] == b"answer"
    link.send(Header(), b"two")
    assert link.receive(0.2) is None
    assert link.busy
