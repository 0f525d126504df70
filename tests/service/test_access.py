"""Secrets, tokens and TLS, on real sockets. tests/slow/test_secured_run.py has a whole run."""

import contextlib

import grpc
import pytest
from prometheus_client import REGISTRY

from arcadeq import ArcadeqError, PolicyClient
from arcadeq.channel import MAX_MESSAGE_BYTES, open_channel
from arcadeq.secret import client_token, shared_secret
from arcadeq.service.membership import Membership
from arcadeq.service.shell import Endpoint, Shell
from arcadeq.service.waits import Waits
from arcadeq.v1 import env_server_pb2, learner_pb2, policy_pb2, replay_pb2
from arcadeq.v1.learner_pb2 import Identity, LearnerStatusRequest
from arcadeq.v1.learner_pb2_grpc import LearnerStub
from arcadeq.v1.wire_pb2 import Header
from arcadeq.wire import curve, sockets
from arcadeq.wire.sockets import Link, Server
from monitoring import fetch
from rig import NUMBERED, SECRET, blueprint, certify, free_port, is_serving, learner_api, wait_for

PLAN, IDENTITY = blueprint(NUMBERED), Identity(name="test")
METHODS = [
    f"/{service.full_name}/{method.name}"
    for module in (env_server_pb2, learner_pb2, policy_pb2, replay_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]


@pytest.fixture
def secret(monkeypatch):
    monkeypatch.setenv("ARCADEQ_SECRET", SECRET)
    return shared_secret()


def counted(name, **labels):
    return REGISTRY.get_sample_value(f"arcadeq_{name}_total", labels) or 0


def outcome(address, method, token="", message=b"", **options):
    with open_channel(address, token) as channel:
        call = channel.stream_stream(method)(iter([message]), timeout=30, **options)
        with contextlib.suppress(grpc.RpcError):
            list(call)
        return call.code().name


def test_no_address_but_loopback_without_a_good_secret(monkeypatch):
    assert not Endpoint(public_host="localhost").is_public
    with pytest.raises(ArcadeqError, match=r"needs a secret.*ARCADEQ_SECRET"):
        Endpoint(public_host="trainer.example.org")
    monkeypatch.setenv("ARCADEQ_SECRET", "hunter2")
    with pytest.raises(ArcadeqError, match="at least 16 characters"):
        Endpoint(public_host="trainer.example.org")


def test_a_client_s_token_can_only_query_and_play(secret):
    before = counted("refused_calls", reason="unauthenticated")
    with learner_api(PLAN) as (shell, _):
        address = shell.grpc_address
        for token in ("", "wrong", SECRET):
            assert {outcome(address, method, token) for method in METHODS} == {"UNAUTHENTICATED"}
        admitted = {method for method in METHODS if outcome(address, method, client_token(None)) != "PERMISSION_DENIED"}
        assert admitted == {method for method in METHODS if ".Policy/" in method or ".Arcade/" in method}
        assert outcome(address, "/arcadeq.v1.Learner/GetStatus", secret.service_token) == "OK"
        assert outcome(address, "/grpc.health.v1.Health/Check") == "OK"
        metrics = fetch(f"http://{shell.metrics_address}/metrics")
    assert counted("refused_calls", reason="unauthenticated") - before == 3 * len(METHODS)
    assert not any(text in metrics + repr(secret) for text in (SECRET, secret.service_token, secret.client_token))


def test_a_service_with_another_secret_is_told_so(secret, monkeypatch):
    with learner_api(PLAN) as (shell, _):
        monkeypatch.setenv("ARCADEQ_SECRET", SECRET[::-1])
        with pytest.raises(ArcadeqError, match="services share ARCADEQ_SECRET"):
            Membership(Shell("replay", Endpoint(), Waits()), shell.grpc_address)


def test_a_client_finds_its_token(monkeypatch):
    monkeypatch.setenv("ARCADEQ_TOKEN", "from-the-environment\r\n")
    assert (client_token(None), client_token("given")) == ("from-the-environment", "given")
    with pytest.raises(ArcadeqError, match="characters that no token has"):
        PolicyClient("localhost:1", token="two\nlines")


@pytest.mark.parametrize("stranger_has", ["no secret", "another secret", "the server's public key"])
def test_a_data_socket_admits_only_links_with_the_secret(secret, monkeypatch, stranger_has):
    with contextlib.closing(Server(IDENTITY, "127.0.0.1")) as server:
        friend = Link(IDENTITY, lambda: server.address)
        monkeypatch.setenv("ARCADEQ_SECRET", "" if stranger_has == "no secret" else SECRET[::-1])
        stranger, before = Link(IDENTITY, lambda: server.address), counted("data_connections", event="refused")
        if stranger_has == "the server's public key":
            stranger.socket.curve_serverkey = curve._key_pair(secret, "server")[0]
        stranger.send(Header(), b"stranger")
        wait_for(lambda: counted("data_connections", event="refused") > before, seconds=10)
        stranger.close()
        friend.send(Header(), b"friend")
        assert server.receive(10).buffers == [b"friend"]
        assert server.receive(0.05) is None


def test_tls_with_a_plain_port_for_health(secret, monkeypatch, tmp_path):
    port = free_port()
    for name, value in (certify(tmp_path) | {"ARCADEQ_HEALTH_PORT": str(port)}).items():
        monkeypatch.setenv(name, value)
    status = "/arcadeq.v1.Learner/GetStatus"
    with learner_api(PLAN) as (shell, _):
        assert LearnerStub(open_channel(shell.grpc_address)).GetStatus(LearnerStatusRequest()).blueprint_json
        assert outcome(shell.grpc_address, status) == "UNAUTHENTICATED"
        assert outcome(shell.grpc_address.removeprefix("tls://"), status, None) == "UNAVAILABLE"
        assert is_serving(f"127.0.0.1:{port}", "liveness")
        assert outcome(f"127.0.0.1:{port}", status, None) == "UNIMPLEMENTED"
        monkeypatch.delenv("ARCADEQ_TLS_CA")
        assert outcome(shell.grpc_address, status, None) == "UNAVAILABLE"
    monkeypatch.setenv("ARCADEQ_TLS_KEY", __file__)
    with pytest.raises(ArcadeqError, match="not a certificate and its unencrypted key"):
        Shell("policy", Endpoint(), Waits())


@pytest.mark.parametrize(
    ("size", "compression", "status"),
    [(7, None, "INTERNAL"), (MAX_MESSAGE_BYTES + 1, None, "RESOURCE_EXHAUSTED"), (1 << 20, "Gzip", "UNIMPLEMENTED")],
)
def test_a_garbled_oversized_or_compressed_call_is_refused_and_counted(size, compression, status):
    with learner_api(PLAN) as (shell, api):
        before, options = counted("refused_calls", reason="unreadable"), {}
        if compression:
            options["compression"] = grpc.Compression[compression]
        assert outcome(shell.grpc_address, "/arcadeq.v1.Learner/CheckIn", "", b"\xff" * size, **options) == status
        wait_for(lambda: counted("refused_calls", reason="unreadable") > before, seconds=10)
        assert not api.roster.members()


def test_an_oversized_data_message_ends_its_connection_and_no_other(monkeypatch):
    monkeypatch.setattr(sockets, "MAX_MESSAGE_BYTES", 1000)
    with contextlib.closing(Server(IDENTITY, "127.0.0.1")) as server:
        (greedy, modest), before = (
            (Link(IDENTITY, lambda: server.address) for _ in "12"),
            counted("data_connections", event="ended"),
        )
        greedy.send(Header(), bytes(1001))
        wait_for(lambda: counted("data_connections", event="ended") > before, seconds=10)
        modest.send(Header(), bytes(1000))
        assert len(server.receive(10).buffers[0]) == 1000
