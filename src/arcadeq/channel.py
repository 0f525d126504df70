"""gRPC channels, and their failures in our terms."""

import contextlib
from collections.abc import Iterator
from typing import Any

import grpc

from arcadeq import tls
from arcadeq.errors import ArcadeqError
from arcadeq.secret import shared_secret

MAX_MESSAGE_BYTES = 64 << 20
SHARED_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Pings find a peer that vanished without closing. Both ends must allow them, or the server hangs up.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
]
_CLIENT_OPTIONS = [
    # Peers start in any order, and gRPC's own back-off grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
    # Each channel makes its own connection, so that a load balancer can spread them.
    ("grpc.use_local_subchannel_pool", 1),
]


def open_channel(address: str, token: str | None = None) -> grpc.Channel:
    """With no token given, it calls as one of the services, if this process has their secret."""
    if token is None and (secret := shared_secret()):
        token = secret.service_token
    options = SHARED_OPTIONS + _CLIENT_OPTIONS
    if address.startswith(tls.SCHEME):
        channel = grpc.secure_channel(address.removeprefix(tls.SCHEME), tls.channel_credentials(), options)
    else:
        channel = grpc.insecure_channel(address, options)
    return grpc.intercept_channel(channel, _Bearer(token)) if token else channel


class _Bearer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor, grpc.StreamStreamClientInterceptor):
    """Shows a token with each call. gRPC's own call credentials work only over TLS."""

    def __init__(self, token: str) -> None:
        self._metadata = [("authorization", f"Bearer {token}")]

    def _call(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return continuation(client_call_details._replace(metadata=self._metadata), request)

    intercept_unary_unary = intercept_unary_stream = intercept_stream_stream = _call  # type: ignore[assignment]


@contextlib.contextmanager
def explained(server: str) -> Iterator[None]:
    """Turn a failed call into an ArcadeqError that names the server. gRPC's own error is its cause."""
    try:
        yield
    except grpc.RpcError as error:
        raise ArcadeqError(f"{server} answered {error.code().name}: {error.details()}") from error
