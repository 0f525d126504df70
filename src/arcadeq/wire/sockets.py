"""Requests and replies over ZeroMQ. It loses messages silently, so callers number and repeat them."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import zmq
from google.protobuf.message import DecodeError
from prometheus_client import Counter

from arcadeq.errors import ArcadeqError
from arcadeq.v1.learner_pb2 import Identity
from arcadeq.v1.wire_pb2 import Header
from arcadeq.wire.identity import check_peer

MAX_MESSAGE_BYTES = 256 << 20
QUEUED_MESSAGES = 8
RESEND_SECONDS = 2.0

REFUSED = Counter("arcadeq_refused_messages", "Malformed or foreign ZeroMQ messages.")
log = logging.getLogger(__name__)


class Message(NamedTuple):
    header: Header
    buffers: list[memoryview]
    peer: bytes = b""


def _open(kind: int) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger, socket.maxmsgsize, socket.hwm = 0, MAX_MESSAGE_BYTES, QUEUED_MESSAGES
    # ZeroMQ's own heartbeats drop connections under back-pressure.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 10, 5
    # TCP backs off for minutes during a partition, and would notice as late that it is over.
    socket.tcp_maxrt, socket.connect_timeout = 10_000, 3_000
    return socket


def _send(socket: zmq.Socket[bytes], parts: Sequence[Any]) -> None:
    with contextlib.suppress(zmq.Again):  # a full queue is one more way to lose a message
        socket.send_multipart(parts, zmq.NOBLOCK, copy=False)


class Server:
    """Takes requests from any number of links, and answers in any order."""

    def __init__(self, identity: Identity, host: str) -> None:
        self._identity, self._socket = identity, _open(zmq.ROUTER)
        self._socket.bind(f"tcp://{host}:*")
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive(self, seconds: float) -> Message | None:
        """The next request from a service of this run, or None."""
        if not self._socket.poll(int(seconds * 1000)):
            return None
        peer, header, *buffers = self._socket.recv_multipart(copy=False)
        request = Message(Header(), [buffer.buffer for buffer in buffers], peer.bytes)
        with self.refusing(request):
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
            REFUSED.inc()
            log.warning("Refused a message: %s", error)
            self.reply(request, refusal=f"{self._identity.name} refused a message: {error}")

    def close(self) -> None:
        self._socket.close()


class Link:
    """One request at a time to a server, repeated until it is answered."""

    def __init__(self, identity: Identity, find_server: Callable[[], str]) -> None:
        """`find_server` gives the server's address now, which may change or be empty."""
        self._identity, self._find_server = identity, find_server
        self.socket, self._address = _open(zmq.DEALER), ""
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
            reply = Message(Header.FromString(header.bytes), [buffer.buffer for buffer in buffers])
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
