"""Asking a served agent what to do. It loads neither torch nor Numba."""

import contextlib
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from arcadeq.channel import explained, open_channel
from arcadeq.errors import ArcadeqError
from arcadeq.images import to_image
from arcadeq.secret import client_token
from arcadeq.v1.policy_pb2 import Decision, DescribeRequest, Image, Model, Observation, Observations
from arcadeq.v1.policy_pb2_grpc import PolicyStub


@dataclass(frozen=True)
class Action:
    index: int
    buttons: int | None
    """nes-py's controller byte, for games that have a controller."""
    repeat: int
    """Frames for which to hold it."""
    q_values: tuple[float, ...]
    model_version: int


def _action(decision: Decision) -> Action:
    buttons = decision.buttons if decision.HasField("buttons") else None
    return Action(decision.action, buttons, decision.repeat, tuple(decision.q_values[:]), decision.model_version)


class PolicyClient:
    """A connection to a policy. A call that fails, or takes over `timeout` seconds, raises ArcadeqError."""

    def __init__(self, address: str, timeout: float = 10.0, token: str | None = None) -> None:
        """The token is ARCADEQ_TOKEN unless it is given. An address that starts with tls:// is called over TLS."""
        self._name, self._timeout = f"The policy at {address}", timeout
        self._channel = open_channel(address, client_token(token))
        self._stub = PolicyStub(self._channel)

    def describe(self) -> Model:
        """The game, its actions, the shapes of the inputs, whether it `needs_position`, and the model's version."""
        with explained(self._name):
            model: Model = self._stub.Describe(DescribeRequest(), timeout=self._timeout)
        return model

    @contextlib.contextmanager
    def episode(self) -> Iterator[Episode]:
        """The server remembers an episode's recent frames, so open a new one each time the game restarts."""
        with contextlib.closing(Episode(self._stub, self._name, self._timeout)) as episode:
            yield episode

    def act(self, frames: ArrayLike, previous_action: int | None = None, position: int | None = None) -> Action:
        """The action for a prepared stack of gray frames, oldest first. None marks an episode's start."""
        request = Observation(previous_action=previous_action, position=position)
        to_image(frames, request.frames)
        with explained(self._name):
            return _action(self._stub.Act(request, timeout=self._timeout))

    def act_batch(
        self, stacks: ArrayLike, previous_actions: Iterable[int] = (), positions: Iterable[int] = ()
    ) -> list[Action]:
        """`act` for many stacks at once. A previous action of -1 marks an episode's start."""
        request = Observations(previous_actions=previous_actions, positions=positions)
        to_image(stacks, request.frames)
        with explained(self._name):
            return [_action(decision) for decision in self._stub.ActBatch(request, timeout=self._timeout).decisions]

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Episode:
    def __init__(self, stub: PolicyStub, name: str, timeout: float) -> None:
        self._name, self._timeout = name, timeout
        self._screens: queue.SimpleQueue[Image | None] = queue.SimpleQueue()
        self._decisions = stub.Play(iter(self._screens.get, None))
        self._asked_at: float | None = None
        self._ended, self._why_ended = threading.Event(), "This episode is closed."
        threading.Thread(target=self._enforce_timeout, daemon=True).start()

    def act(self, rgb_frame: ArrayLike, position: int | None = None) -> Action:
        """The action for the whole screen, as uint8 (height, width, RGB). `position` is the player's x in pixels."""
        self._screens.put(to_image(rgb_frame, Image(position=position)))
        self._asked_at = time.monotonic()
        try:
            with explained(self._name):
                return _action(next(self._decisions))
        except ArcadeqError:
            if self._ended.is_set():
                raise ArcadeqError(self._why_ended) from None
            raise
        finally:
            self._asked_at = None

    def close(self) -> None:
        self._ended.set()
        self._screens.put(None)
        self._decisions.cancel()

    def _enforce_timeout(self) -> None:
        """gRPC has deadlines for whole streams only."""
        seconds_left = self._timeout
        while not self._ended.wait(seconds_left):
            asked_at = self._asked_at
            seconds_left = self._timeout - (0 if asked_at is None else time.monotonic() - asked_at)
            if seconds_left <= 0:
                self._why_ended = f"{self._name} gave no answer in {self._timeout} s."
                self.close()
