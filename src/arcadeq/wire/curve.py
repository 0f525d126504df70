"""CURVE on ZeroMQ sockets: encryption, and proof at both ends that the other has the secret."""

import hmac

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from arcadeq.secret import Secret


class Doorkeeper:
    """Admits links that have the secret. Without this check, CURVE takes anyone who knows the server's public key."""

    def __init__(self, socket: zmq.Socket[bytes], secret: Secret) -> None:
        """The socket must have a context of its own, because a context has room for one such check."""
        self._admitted, _ = _key_pair(secret, "link")
        self._authenticator = ThreadAuthenticator(socket.context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback(credentials_provider=self)
        socket.curve_publickey, socket.curve_secretkey = _key_pair(secret, "server")
        socket.curve_server = True

    def callback(self, domain: str, public_key: bytes) -> bool:
        return hmac.compare_digest(public_key, self._admitted)

    def close(self) -> None:
        self._authenticator.stop()


def identify_link(socket: zmq.Socket[bytes], secret: Secret) -> None:
    socket.curve_publickey, socket.curve_secretkey = _key_pair(secret, "link")
    socket.curve_serverkey, _ = _key_pair(secret, "server")


def _key_pair(secret: Secret, end: str) -> tuple[bytes, bytes]:
    private = z85.encode(secret.key(f"curve {end}"))
    return zmq.curve_public(private), private
