import functools

from arcadeq.v1.learner_pb2 import Identity, Welcome
from arcadeq.wire.sockets import Link, Server
from arcadeq_env_server.courier import Courier
from rig import wait_for


def test_a_chunk_follows_its_shard_and_is_never_sent_to_another():
    identity, news = Identity(name="test"), Welcome()
    first, restarted, other = (Server(identity, "127.0.0.1") for _ in range(3))
    courier = Courier(functools.partial(Link, identity), 7, lambda: news)

    def announce(assigned, **replays):
        news.CopyFrom(Welcome(replay_address=assigned.address, replays=replays))

    def arrival(server):
        return wait_for(lambda: courier.settle(0) or server.receive(0.02))

    courier.ship((b"one", b""), 32, 1)
    announce(first, a=first.address, b=other.address)
    assert arrival(first).buffers[0] == b"one"
    announce(other, a="", b=other.address)  # the shard is starting again
    assert courier.settle(0.05) is None
    announce(other, a=restarted.address, b=other.address)
    restarted.reply(arrival(restarted))
    assert wait_for(lambda: courier.settle(0.1))
    assert (courier.delivered, courier.lost) == (32, 0)

    courier.ship((b"two", b""), 16, 1)
    assert arrival(other).buffers[0] == b"two"
    announce(restarted, a=restarted.address)  # it may have stored the chunk before it went
    assert courier.settle(0)
    assert (courier.delivered, courier.lost) == (32, 16)
    courier.ship((b"three", b""), 8, 1)
    assert arrival(restarted).buffers[0] == b"three"
