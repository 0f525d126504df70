import contextlib
import threading

import numpy as np

from arcadeq.service.waits import Waits
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.wire.layouts import PRIORITY, records
from arcadeq.wire.sockets import Server
from arcadeq_learner.feed import Feed
from arcadeq_replay.store import Store
from rig import NUMBERED, blueprint, chunks, wait_for


def test_an_empty_or_dead_shard_blocks_no_other_and_errors_go_home():
    plan, identity, waits = blueprint(NUMBERED), Identity(name="test"), Waits()
    dead, empty, live = (Server(identity, "127.0.0.1") for _ in range(3))
    addresses = [server.address for server in (dead, empty, live)]
    dead.close()
    store, returned = Store(plan, np.random.default_rng(0)), []
    store.insert(next(chunks(plan)))

    def serve():
        while not waits.stop.is_set():
            if request := live.receive(0.05):
                returned.extend(records(request.buffers[0], PRIORITY).tolist())
                batch, frames = store.sample()
                live.reply(request, batch.tobytes(), frames)

    server = threading.Thread(target=serve)
    server.start()
    with contextlib.closing(Feed(plan, identity, lambda: addresses, lambda batch, _: batch["key"], waits)) as feed:
        for _ in range(30):
            keys, receipt = wait_for(lambda: feed.take(0.1), seconds=10)
            receipt.send_errors(keys.astype(np.float32) + 0.5)
    server.join()
    assert waits.failure is None
    assert len(returned) >= 20 * 32
    assert all(error == key + 0.5 for key, error in returned)
