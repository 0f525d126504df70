"""Who may call what over gRPC, and a count of the calls that were refused."""

import hmac
from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from prometheus_client import Counter

from arcadeq.secret import SECRET, TOKEN, Secret

OPEN_TO_ALL = ("/grpc.health.v1.Health/Check",)
OPEN_TO_CLIENTS = ("/arcadeq.v1.Policy/", "/arcadeq.v1.Arcade/", "/grpc.reflection.", "/grpc.health.")
"""Every other call, and any that is added later, is for the services alone."""

REFUSED_CALLS = Counter("arcadeq_refused_calls", "gRPC calls that were refused.", ["reason"])
_UNREADABLE = REFUSED_CALLS.labels("unreadable")


class Gate(grpc.ServerInterceptor):
    def __init__(self, secret: Secret | None) -> None:
        self._tokens = secret and [f"Bearer {token}".encode() for token in (secret.service_token, secret.client_token)]

    def intercept_service(self, continuation: Callable[[Any], Any], details: grpc.HandlerCallDetails) -> Any:
        if self._tokens and details.method not in OPEN_TO_ALL:
            shown = str(dict(details.invocation_metadata).get("authorization")).encode(errors="replace")
            is_service, is_client = (hmac.compare_digest(shown, token) for token in self._tokens)
            if not (is_service or is_client):
                advice = f"The token is missing or wrong. Clients set {TOKEN}, and services share {SECRET}."
                return _refusal(grpc.StatusCode.UNAUTHENTICATED, advice)
            if is_client and not details.method.startswith(OPEN_TO_CLIENTS):
                return _refusal(grpc.StatusCode.PERMISSION_DENIED, "A client's token can only query and play.")
        handler = continuation(details)
        return handler and handler._replace(request_deserializer=_Reader(handler.request_deserializer))


def _refusal(status: grpc.StatusCode, reason: str) -> Any:
    REFUSED_CALLS.labels(status.name.lower()).inc()
    # As a stream, whatever the call is, so that the answer does not wait for its request.
    return grpc.stream_stream_rpc_method_handler(lambda _, context: context.abort(status, reason))


class _Reader:
    """Parses one call's messages. gRPC drops an oversized or truncated one unseen, so a call with none counts too."""

    def __init__(self, parse: Callable[[bytes], object]) -> None:
        self._parse, self._heard = parse, False

    def __call__(self, data: bytes) -> object:
        self._heard = True
        try:
            return self._parse(data)
        except DecodeError:
            _UNREADABLE.inc()
            return None  # gRPC refuses the call, without the traceback that it would log for an exception

    def __del__(self) -> None:
        if not self._heard:
            _UNREADABLE.inc()
