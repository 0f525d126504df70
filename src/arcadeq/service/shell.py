"""A service's gRPC server, health, reflection and metrics."""

import contextlib
import gc
import logging
import os
import socket
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import Histogram, start_http_server

from arcadeq import tls
from arcadeq.channel import SHARED_OPTIONS
from arcadeq.errors import ArcadeqError
from arcadeq.secret import HOW_TO_MAKE, shared_secret
from arcadeq.service.gate import REFUSED_CALLS, Gate
from arcadeq.service.health import Health
from arcadeq.service.waits import Stopped, Waits
from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq.wire.identity import WIRE_FORMAT
from arcadeq.wire.sockets import Server

LOOPBACK, EVERY_INTERFACE = "127.0.0.1", "0.0.0.0"
MAX_CALLS = 512
HEALTH_PORT = "ARCADEQ_HEALTH_PORT"
"""A further port, for health alone and never with TLS, which Kubernetes' probes do not speak."""
_SERVER_OPTIONS = [
    *SHARED_OPTIONS,
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.compression_enabled_algorithms_bitset", 1),  # none, so no small message unpacks into a large one
]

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

    def __post_init__(self) -> None:
        if not shared_secret() and self.is_public:
            raise ArcadeqError(
                f"Listening beyond this machine needs a secret, the same for every service. {HOW_TO_MAKE}"
            )

    @property
    def is_public(self) -> bool:
        return bool(self.public_host) and self.public_host not in (LOOPBACK, "localhost")


class Shell:
    def __init__(self, role: str, endpoint: Endpoint, waits: Waits) -> None:
        self.waits, self._role, self._endpoint = waits, role, endpoint
        self._host = endpoint.public_host or LOOPBACK
        self._interface = EVERY_INTERFACE if endpoint.is_public else LOOPBACK
        self._tls = tls.server_credentials()
        self.identity = Identity(name=f"{role}@{socket.gethostname()}:{os.getpid()}", wire_format=WIRE_FORMAT)
        self.seat = self.grpc_address = self.metrics_address = self._data_address = ""
        self._health = Health(waits)

    @contextlib.contextmanager
    def serving(self, apis: Mapping[str, Api]) -> Iterator[None]:
        """Serve APIs, by their names in protos/, until the block ends or one of its waits is stopped."""
        server = self._server(apis.values())
        names = [f"arcadeq.v1.{name}" for name in apis]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        with _listening_on(self._endpoint.metrics_port) as port:
            metrics, _ = start_http_server(port, self._interface)
        port = self._listen(server, self._endpoint.grpc_port, self._tls)
        self.grpc_address = f"{tls.SCHEME if self._tls else ''}{self._host}:{port}"
        self.metrics_address = f"{self._host}:{metrics.server_port}"
        servers = [server]
        if health_port := os.environ.get(HEALTH_PORT):
            if not (health_port.isdecimal() and int(health_port) < 1 << 16):
                raise ArcadeqError(f"{HEALTH_PORT} must be a port number, not {health_port!r}.")
            servers.append(self._server([]))
            self._listen(servers[-1], int(health_port), None)
        for server in servers:
            server.start()
        log.info("Listening on %s, with metrics on http://%s/metrics", self.grpc_address, self.metrics_address)
        try:
            with contextlib.suppress(Stopped):
                yield
        finally:
            self.waits.stop.set()
            self._health.enter_graceful_shutdown()
            for server in servers:
                server.stop(grace=0.2).wait()

    def _server(self, apis: Iterable[Api]) -> grpc.Server:
        server = grpc.server(
            ThreadPoolExecutor(MAX_CALLS),
            interceptors=[Gate(shared_secret())],
            options=_SERVER_OPTIONS,
            maximum_concurrent_rpcs=MAX_CALLS,
        )
        for register, servicer in [*apis, (health_pb2_grpc.add_HealthServicer_to_server, self._health)]:
            register(servicer, server)
        return server

    def _listen(self, server: grpc.Server, port: int, credentials: grpc.ServerCredentials | None) -> int:
        with _listening_on(port):
            socket.create_server((self._interface, port)).close()  # gRPC's own failure gives no reason
        address = f"{self._interface}:{port}"
        return server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)

    def open_data_socket(self) -> contextlib.closing[Server]:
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
        REFUSED_CALLS.labels(status.name.lower()).inc()
        context.abort(status, str(error)[:1000])  # it may quote the caller, and gRPC drops long trailers


@contextlib.contextmanager
def _listening_on(port: int) -> Iterator[int]:
    try:
        yield port
    except OSError as error:
        raise ArcadeqError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None
