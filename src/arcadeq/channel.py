"""gRPC channels."""

import grpc

_OPTIONS = [
    # Peers start in any order, and gRPC's own back-off grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
]


def open_channel(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, _OPTIONS)
