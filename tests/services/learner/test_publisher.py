from arcadeq.settings.resolve import resolve
from arcadeq_learner.publisher import Publisher


def test_a_slow_watcher_gets_the_newest_weights_in_pieces_that_grpc_takes():
    publisher, weights = Publisher(resolve("mario", {})), bytes(range(256)) * 30_000
    publisher.publish(b"old", 1)
    publisher.publish(weights, 2)
    pieces = []
    for piece in publisher.watch(lambda: not pieces):
        pieces.append(piece)
    assert b"".join(piece.data for piece in pieces) == weights
    assert [piece.last for piece in pieces] == [False] * (len(pieces) - 1) + [True]
    assert all(piece.version == 2 and piece.ByteSize() < 4 << 20 for piece in pieces)


def test_weights_may_lag_by_the_setting_but_not_from_before_this_start():
    publisher = Publisher(resolve("mario", {"actor.max_weight_lag": 50, "learner.publish_interval": 25}))
    usable = []
    for version in range(1000, 1125, 25):
        publisher.publish(b"weights", version)
        usable.append(publisher.oldest_usable_version)
    assert usable == [1000, 1000, 1000, 1025, 1050]
