"""A service's gRPC server, health, reflection and metrics."""

import contextlib
import gc
import logging
import os
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import Histogram, start_http_server

from arcadeq.channel import SHARED_OPTIONS
from arcadeq.errors import ArcadeqError
from arcadeq.service.health import Health
from arcadeq.service.waits import Stopped, Waits
from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq.wire.identity import WIRE_FORMAT
from arcadeq.wire.sockets import Server

LOOPBACK, EVERY_INTERFACE = "127.0.0.1", "0.0.0.0"
MAX_CALLS = 512

LATENCY = Histogram(
    "arcadeq_latency_seconds",
    "The time that one operation took.",
    ["operation"],
    buckets=[1e-4 * 2**power for power in range(16)],
)
log = logging.getLogger(__name__)

Api = tuple[Callable[[Any, Any], None], object]
"""A generated `add_..._to_server` function, and the servicer to add."""


@dataclass(frozen=True)
class Endpoint:
    """Where a service listens. Port 0 is any free one."""

    grpc_port: int = 0
    metrics_port: int = 0
    public_host: str | None = None
    """The address by which other machines reach this one. Without it, only this machine can."""


class Shell:
    def __init__(self, role: str, endpoint: Endpoint, waits: Waits) -> None:
        self.waits, self._role, self._endpoint = waits, role, endpoint
        self._host = endpoint.public_host or LOOPBACK
        self._interface = EVERY_INTERFACE if endpoint.public_host else LOOPBACK
        self.identity = Identity(name=f"{role}@{socket.gethostname()}:{os.getpid()}", wire_format=WIRE_FORMAT)
        self.seat = self.grpc_address = self.metrics_address = self._data_address = ""
        self._health = Health(waits)

    @contextlib.contextmanager
    def serving(self, apis: Mapping[str, Api]) -> Iterator[None]:
        """Serve APIs, by their names in protos/, until the block ends or one of its waits is stopped."""
        # Without so_reuseport = 0, a second server would silently share the port.
        options = [*SHARED_OPTIONS, ("grpc.so_reuseport", 0)]
        server = grpc.server(ThreadPoolExecutor(MAX_CALLS), options=options, maximum_concurrent_rpcs=MAX_CALLS)
        for register, servicer in [*apis.values(), (health_pb2_grpc.add_HealthServicer_to_server, self._health)]:
            register(servicer, server)
        names = [f"arcadeq.v1.{name}" for name in apis]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        with _listening_on(self._endpoint.metrics_port) as port:
            metrics, _ = start_http_server(port, self._interface)
        with _listening_on(self._endpoint.grpc_port) as port:
            socket.create_server((self._interface, port)).close()  # gRPC's own failure gives no reason
            self.grpc_address = f"{self._host}:{server.add_insecure_port(f'{self._interface}:{port}')}"
        self.metrics_address = f"{self._host}:{metrics.server_port}"
        server.start()
        log.info("Listening on %s, with metrics on http://%s/metrics", self.grpc_address, self.metrics_address)
        try:
            with contextlib.suppress(Stopped):
                yield
        finally:
            self.waits.stop.set()
            self._health.enter_graceful_shutdown()
            server.stop(grace=0.2).wait()

    def open_data_socket(self) -> "contextlib.closing[Server]":
        return contextlib.closing(Server(self.identity, self._interface))

    def ready(self, data_socket: Server | None = None) -> None:
        """Pass the health check, and let peers know of the socket."""
        if data_socket:
            self._data_address = data_socket.address.replace(self._interface, self._host)
        gc.freeze()  # the libraries' objects are here to stay, and scanning them would stall requests
        self._health.set("", health_pb2.HealthCheckResponse.SERVING)

    def member(self) -> Member:
        return Member(
            identity=self.identity,
            role=self._role,
            seat=self.seat,
            grpc_address=self.grpc_address,
            metrics_address=self.metrics_address,
            data_address=self._data_address,
            waiting_for=self.waits.waiting_for,
            waiting_shares=self.waits.shares(),
        )


@contextlib.contextmanager
def refusing(
    context: grpc.ServicerContext,
    fault: type[ArcadeqError] = ArcadeqError,
    status: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT,
) -> Iterator[None]:
    """Answer a caller's fault with a status and its message."""
    try:
        yield
    except fault as error:
        context.abort(status, str(error)[:1000])  # it may quote the caller, and gRPC drops long trailers


@contextlib.contextmanager
def _listening_on(port: int) -> Iterator[int]:
    try:
        yield port
    except OSError as error:
        raise ArcadeqError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None
