"""TLS for gRPC, from the PEM files that the environment names."""

import os
import ssl
from pathlib import Path

import grpc

from arcadeq.errors import ArcadeqError

CERTIFICATE, KEY, AUTHORITY = "ARCADEQ_TLS_CERT", "ARCADEQ_TLS_KEY", "ARCADEQ_TLS_CA"
SCHEME = "tls://"
"""An address that starts with this is called over TLS."""


def server_credentials() -> grpc.ServerCredentials | None:
    certificate, key = os.environ.get(CERTIFICATE), os.environ.get(KEY)
    if not (certificate or key):
        return None
    if not (certificate and key):
        raise ArcadeqError(f"TLS needs both {CERTIFICATE} and {KEY}.")
    pair = _read(KEY), _read(CERTIFICATE)
    try:  # gRPC's own failure gives no reason
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise ArcadeqError(f"{certificate} and {key} are not a certificate and its unencrypted key, in PEM.") from None
    return grpc.ssl_server_credentials([pair])


def channel_credentials() -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(_read(AUTHORITY) if os.environ.get(AUTHORITY) else None)


def _read(variable: str) -> bytes:
    try:
        return Path(os.environ[variable]).read_bytes()
    except OSError as error:
        raise ArcadeqError(f"Cannot read {error.filename}, which {variable} names: {error.strerror}.") from None
