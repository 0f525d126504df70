"""A service's gRPC server, health, reflection and metrics."""

import contextlib
import logging
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import FileDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import Histogram, start_http_server

from arcadeq.errors import ArcadeqError
from arcadeq.service.waits import Stopped, Waits
from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq.wire.identity import WIRE_FORMAT

HOST = "127.0.0.1"  # nothing authenticates callers, so nothing listens beyond this machine
MAX_CALLS = 128
LIVENESS = "liveness"
"""The health check that passes while the process runs. The unnamed one passes only while it can do its job."""

LATENCY = Histogram(
    "arcadeq_latency_seconds",
    "The time that one operation took.",
    ["operation"],
    buckets=[1e-4 * 2**power for power in range(16)],
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ports:
    """0 is any free port."""

    grpc: int = 0
    metrics: int = 0


class Shell:
    def __init__(self, role: str, ports: Ports, waits: Waits) -> None:
        self.waits, self._role, self._ports = waits, role, ports
        self.identity = Identity(name=f"{role}-{socket.gethostname()}-{os.getpid()}", wire_format=WIRE_FORMAT)
        self.grpc_address = self.metrics_address = self._data_address = ""
        self._health = health.HealthServicer()

    @contextlib.contextmanager
    def serving(self, proto: FileDescriptor, register: Callable[[Any, Any], None], api: object) -> Iterator[None]:
        """Serve the API until the block ends, or one of its waits is stopped."""
        # Without so_reuseport = 0, a second server would silently share the port.
        options = [("grpc.so_reuseport", 0)]
        server = grpc.server(ThreadPoolExecutor(MAX_CALLS), options=options, maximum_concurrent_rpcs=MAX_CALLS)
        register(api, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = [service.full_name for service in proto.services_by_name.values()]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        self._health.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        with _listening_on(self._ports.metrics):
            metrics, _ = start_http_server(self._ports.metrics, HOST)
        with _listening_on(self._ports.grpc):
            socket.create_server((HOST, self._ports.grpc)).close()  # gRPC's own failure gives no reason
            self.grpc_address = f"{HOST}:{server.add_insecure_port(f'{HOST}:{self._ports.grpc}')}"
        self.metrics_address = f"{HOST}:{metrics.server_port}"
        server.start()
        log.info("Listening on %s, with metrics on http://%s/metrics", self.grpc_address, self.metrics_address)
        try:
            with contextlib.suppress(Stopped):
                yield
        finally:
            self.waits.stop.set()
            self._health.enter_graceful_shutdown()
            server.stop(grace=0.2).wait()

    def ready(self, data_address: str = "") -> None:
        self._data_address = data_address
        self._health.set("", health_pb2.HealthCheckResponse.SERVING)

    def member(self) -> Member:
        return Member(
            identity=self.identity,
            role=self._role,
            grpc_address=self.grpc_address,
            metrics_address=self.metrics_address,
            data_address=self._data_address,
            waiting_for=self.waits.waiting_for,
        )


@contextlib.contextmanager
def _listening_on(port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArcadeqError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None
