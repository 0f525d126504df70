"""The services as separate commands, without `train`."""

import signal

import grpc
import psutil
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from prometheus_client.parser import text_string_to_metric_families

import arcadeq
from arcadeq.channel import open_channel
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from arcadeq.v1.env_server_pb2 import EnvServerStatusRequest, WatchRequest
from arcadeq.v1.env_server_pb2_grpc import EnvServerStub
from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq.v1.learner_pb2_grpc import LearnerStub
from arcadeq.v1.replay_pb2 import ReplayStatusRequest
from arcadeq.v1.replay_pb2_grpc import ReplayStub
from arcadeq.wire.identity import WIRE_FORMAT
from monitoring import fetch
from rig import CORRIDOR, TINY, assignments, free_port, is_serving, wait_for

APIS = {"learner": "Learner", "replay": "Replay", "policy": "Policy", "env-server": "EnvServer"}
METRICS = {
    "learner": ["arcadeq_steps_total", "arcadeq_updates_total", "arcadeq_loss", "arcadeq_return"],
    "replay": ["arcadeq_replay_size", "arcadeq_replay_transitions_total", "arcadeq_replay_weights_version"],
    "policy": ["arcadeq_policy_actions_total", "arcadeq_policy_weights_version"],
    "env-server": ["arcadeq_env_steps_total"],
}


def metrics(url):
    families = text_string_to_metric_families(fetch(url))
    return {sample.name for family in families for sample in family.samples if sample.value > 0}


def test_services_start_in_any_order_say_what_they_wait_for_and_idle_when_finished(tmp_path, start):
    port, policy_port, folder = free_port(), free_port(), RunFolder(tmp_path)
    learner = f"--learner=127.0.0.1:{port}"
    env_servers = [start("service", "env-server", learner) for _ in range(2)]
    others = [start("service", "policy", learner, "--port", policy_port)]
    policy = f"127.0.0.1:{policy_port}"
    assert (is_serving(policy, "liveness"), is_serving(policy)) == (True, False)
    with arcadeq.PolicyClient(policy) as client, pytest.raises(arcadeq.ArcadeqError, match=r"UNAVAILABLE.*no weights"):
        client.describe()

    values = assignments(TINY | {"run.steps": 3003})
    others.append(start("service", "learner", CORRIDOR, "--run", tmp_path, "--port", port, *values))
    wait_for(folder.learner_address.exists)

    def waits():
        return sorted((service["role"], service["waiting_for"] or "") for service in run_status(folder)["services"])

    stuck = [("env-server", "the replay")] * 2 + [("learner", "the replay"), ("policy", "env servers")]
    wait_for(lambda: waits() == stuck)
    others.append(start("service", "replay", learner))
    wait_for(lambda: run_status(folder)["state"] == "finished")
    status = run_status(folder)
    assert status["steps"] == 3003

    env_statuses = []
    for service in status["services"]:
        channel, role = open_channel(service["address"]), service["role"]
        assert is_serving(service["address"])
        assert f"arcadeq.v1.{APIS[role]}" in ProtoReflectionDescriptorDatabase(channel).get_services()
        shared = ["arcadeq_latency_seconds_count", "arcadeq_waiting_seconds_total"]
        assert {*METRICS[role], *shared} <= metrics(service["metrics"])
        if role == "env-server":
            env_statuses.append(EnvServerStub(channel).GetStatus(EnvServerStatusRequest()))
        elif role == "replay":
            stub = ReplayStub(channel)
            wait_for(lambda stub=stub: stub.GetStatus(ReplayStatusRequest()).inserted == 3003)
    assert sum(server.steps for server in env_statuses) == 3003
    assert env_statuses[0].lease != env_statuses[1].lease
    with arcadeq.PolicyClient(policy) as client:
        wait_for(lambda: client.describe().version == folder.checkpoint("latest").state.weights_version)

    idle = next(service["address"] for service in status["services"] if service["role"] == "env-server")
    with pytest.raises(grpc.RpcError, match="not playing"):
        next(EnvServerStub(open_channel(idle)).Watch(WatchRequest()))
    stranger = Member(identity=Identity(name="stranger", wire_format=WIRE_FORMAT, game="plane"))
    with pytest.raises(grpc.RpcError, match="stranger plays plane"):
        LearnerStub(open_channel(f"127.0.0.1:{port}")).CheckIn(stranger)
    assert not any("libtorch" in area.path for area in psutil.Process(env_servers[0].pid).memory_maps())

    for process in env_servers + others:
        process.send_signal(signal.SIGTERM)
    assert [process.wait(30) for process in env_servers + others] == [0] * 5
    assert "Waiting for the replay." in env_servers[0].stderr.read()
