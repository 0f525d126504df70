"""Requests and replies over ZeroMQ. It loses messages silently, so callers number and repeat them."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import zmq
from google.protobuf.message import DecodeError
from prometheus_client import Counter
from zmq.utils.monitor import recv_monitor_message

from arcadeq.errors import ArcadeqError
from arcadeq.secret import shared_secret
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.v1.wire_pb2 import Header
from arcadeq.wire.curve import Doorkeeper, identify_link
from arcadeq.wire.identity import WireError, check_peer

MAX_MESSAGE_BYTES = 256 << 20
MAX_HEADER_BYTES = 4096
QUEUED_MESSAGES = 8
RESEND_SECONDS = 2.0

REFUSED = Counter("arcadeq_refused_messages", "Malformed or foreign ZeroMQ messages.")
CONNECTIONS = Counter("arcadeq_data_connections", "ZeroMQ connections that were refused, or that ended.", ["event"])
_ENDINGS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "refused",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "refused",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "refused",
    zmq.EVENT_DISCONNECTED: "ended",
}
log = logging.getLogger(__name__)


class Message(NamedTuple):
    header: Header
    buffers: list[memoryview]
    peer: bytes = b""


def count_refusal(error: Exception) -> None:
    REFUSED.inc()
    log.warning("Refused a message: %s", error)


def _open(context: zmq.Context[Any], kind: int) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = context.socket(kind)
    socket.linger, socket.maxmsgsize, socket.hwm = 0, MAX_MESSAGE_BYTES, QUEUED_MESSAGES
    # ZeroMQ's own heartbeats drop connections under back-pressure.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 10, 5
    # TCP backs off for minutes during a partition, and would notice as late that it is over.
    socket.tcp_maxrt, socket.connect_timeout = 10_000, 3_000
    return socket


def _send(socket: zmq.Socket[bytes], parts: Sequence[Any]) -> None:
    with contextlib.suppress(zmq.Again):  # a full queue is one more way to lose a message
        socket.send_multipart(parts, zmq.NOBLOCK, copy=False)


def _count_endings(monitor: zmq.Socket[bytes]) -> None:
    """ZeroMQ itself hangs up on a stranger, on garbage and on an oversized message. This is the only trace."""
    with monitor:
        while (event := recv_monitor_message(monitor)["event"]) != zmq.EVENT_MONITOR_STOPPED:
            CONNECTIONS.labels(_ENDINGS[event]).inc()


class Server:
    """Takes requests from any number of links, and answers in any order."""

    def __init__(self, identity: Identity, host: str) -> None:
        self._identity, self._socket = identity, _open(zmq.Context(), zmq.ROUTER)
        self._doorkeeper = Doorkeeper(self._socket, secret) if (secret := shared_secret()) else None
        monitor = self._socket.get_monitor_socket(sum(_ENDINGS) | zmq.EVENT_MONITOR_STOPPED)
        threading.Thread(target=_count_endings, args=[monitor], daemon=True).start()
        self._socket.bind(f"tcp://{host}:*")
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive(self, seconds: float) -> Message | None:
        """The next request from a service of this run, or None."""
        if not self._socket.poll(int(seconds * 1000)):
            return None
        peer, header, *buffers = self._socket.recv_multipart(copy=False)
        request = Message(Header(), [buffer.buffer for buffer in buffers], peer.bytes)
        with self.refusing(request):
            if len(header) > MAX_HEADER_BYTES:
                raise WireError(f"A header has at most {MAX_HEADER_BYTES} bytes.")
            request.header.ParseFromString(header.bytes)
            check_peer(self._identity, request.header.identity)
            return request
        return None

    def reply(self, request: Message, *buffers: Any, **fields: Any) -> None:
        header = Header(sequence=request.header.sequence, **fields)
        _send(self._socket, [request.peer, header.SerializeToString(), *buffers])

    @contextlib.contextmanager
    def refusing(self, request: Message) -> Iterator[None]:
        """If the block finds fault with the request, tell its sender and go on."""
        try:
            yield
        except (ArcadeqError, DecodeError) as error:
            count_refusal(error)
            self.reply(request, refusal=f"{self._identity.name} refused a message: {error}")

    def close(self) -> None:
        self._socket.close()
        if self._doorkeeper:
            self._doorkeeper.close()


class Link:
    """One request at a time to a server, repeated until it is answered."""

    def __init__(self, identity: Identity, find_server: Callable[[], str]) -> None:
        """`find_server` gives the server's address now, which may change or be empty."""
        self._identity, self._find_server = identity, find_server
        self.socket, self._address = _open(zmq.Context.instance(), zmq.DEALER), ""
        if secret := shared_secret():
            identify_link(self.socket, secret)
        self._request: list[Any] = []
        self._sequence, self._sent_at = 0, 0.0

    @property
    def busy(self) -> bool:
        return bool(self._request)

    def send(self, header: Header, *buffers: Any) -> None:
        """Number a request and send it. The buffers must not change until it is answered."""
        self._sequence += 1
        header.sequence = self._sequence
        header.identity.CopyFrom(self._identity)
        self._request, self._sent_at = [header.SerializeToString(), *buffers], -RESEND_SECONDS
        self._transmit_if_due()

    def amend(self, header: Header) -> None:
        """Send the request again now, with a change to the header that `send` was given."""
        self._request[0], self._sent_at = header.SerializeToString(), -RESEND_SECONDS
        self._transmit_if_due()

    def abandon(self) -> None:
        self._request = []

    def receive(self, seconds: float) -> Message | None:
        """The answer to the latest request, or None if it has not come."""
        if self.socket.poll(int(seconds * 1000)):
            header, *buffers = self.socket.recv_multipart(copy=False)
            reply = Message(Header(), [buffer.buffer for buffer in buffers])
            try:
                reply.header.ParseFromString(header.bytes)
            except DecodeError as error:
                count_refusal(error)
                return None
            if reply.header.refusal:
                raise ArcadeqError(reply.header.refusal)
            if self.busy and reply.header.sequence == self._sequence:
                self._request = []
                return reply
        self._transmit_if_due()
        return None

    def close(self) -> None:
        self.socket.close()

    def _transmit_if_due(self) -> None:
        if not (self.busy and (address := self._find_server())):
            return
        if address != self._address:
            if self._address:
                self.socket.disconnect(self._address)
            self.socket.connect(address)
        if address != self._address or time.monotonic() - self._sent_at >= RESEND_SECONDS:
            self._address, self._sent_at = address, time.monotonic()
            _send(self.socket, self._request)
