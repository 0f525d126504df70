"""A real env server and learner API, with a policy whose weights the test controls."""

import contextlib

import numpy as np

from arcadeq.service import waits
from arcadeq.service.shell import Endpoint, Shell
from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq.wire.sockets import Server
from arcadeq_env_server import service
from rig import NUMBERED, blueprint, learner_api, wait_for


def test_lanes_wait_for_fresh_weights_and_chunks_carry_their_version(monkeypatch):
    monkeypatch.setattr(waits, "LONG_SECONDS", 0.3)
    env_server = Shell("env-server", Endpoint(), waits.Waits())
    with contextlib.ExitStack() as stack:
        learner, api = stack.enter_context(learner_api(blueprint(NUMBERED)))
        api.publisher.publish(b"weights", 500)
        servers = {role: Server(learner.identity, "127.0.0.1") for role in ("policy", "replay")}

        def answer(version):
            for role, server in servers.items():
                api.roster.check_in(Member(identity=Identity(name=role), role=role, data_address=server.address))
            if request := servers["policy"].receive(0.01):
                servers["policy"].reply(request, np.zeros(5, np.int32), weights_version=version)

        thread = env_server.waits.in_background(lambda: service.run(env_server, learner.grpc_address, (), ""))
        stack.callback(thread.join)
        stack.callback(env_server.waits.stop.set)
        wait_for(lambda: answer(499) or env_server.waits.waiting_for == "newer weights")
        assert servers["replay"].receive(0) is None
        chunk = wait_for(lambda: answer(500) or servers["replay"].receive(0))
        servers["replay"].reply(chunk)
        assert chunk.header.weights_version == 500
    assert env_server.waits.failure is None
