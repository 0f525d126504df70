"""Asking a served agent what to do. It loads neither torch nor Numba."""

import contextlib
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import grpc
import numpy as np
from numpy.typing import ArrayLike

from arcadeq.channel import open_channel
from arcadeq.errors import ArcadeqError
from arcadeq.v1.policy_pb2 import DescribeRequest, Model, Screen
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


class PolicyClient:
    """A connection to `arcadeq serve`. A call that fails, or takes over `timeout` seconds, raises ArcadeqError."""

    def __init__(self, address: str, timeout: float = 10.0) -> None:
        self.address, self.timeout = address, timeout
        self._channel = open_channel(address)
        self._stub = PolicyStub(self._channel)

    def describe(self) -> Model:
        """The game, its actions, the screen's size and the model's version."""
        with _explained(self):
            model: Model = self._stub.Describe(DescribeRequest(), timeout=self.timeout)
        return model

    @contextlib.contextmanager
    def episode(self) -> Iterator["Episode"]:
        """The server remembers an episode's recent frames, so open a new one each time the game restarts."""
        with contextlib.closing(Episode(self, self._stub)) as episode:
            yield episode

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Episode:
    def __init__(self, client: PolicyClient, stub: PolicyStub) -> None:
        self._client = client
        self._screens: queue.SimpleQueue[Screen | None] = queue.SimpleQueue()
        self._decisions = stub.Play(iter(self._screens.get, None))
        self._reader = ThreadPoolExecutor(1)  # gRPC has deadlines for whole streams only

    def act(self, rgb_frame: ArrayLike) -> Action:
        """The action for the whole screen, as uint8 (height, width, RGB)."""
        frame = np.asarray(rgb_frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ArcadeqError(f"A frame is uint8 (height, width, 3), not {frame.dtype} {frame.shape}.")
        self._screens.put(Screen(height=frame.shape[0], width=frame.shape[1], rgb=frame.tobytes()))
        with _explained(self._client):
            try:
                decision = self._reader.submit(next, self._decisions).result(self._client.timeout)
            except TimeoutError:
                self._decisions.cancel()  # or the late answer would pass for the next frame's
                raise
        buttons = decision.buttons if decision.HasField("buttons") else None
        return Action(decision.action, buttons, decision.repeat, tuple(decision.q_values), decision.model_version)

    def close(self) -> None:
        self._screens.put(None)
        self._decisions.cancel()
        self._reader.shutdown()


@contextlib.contextmanager
def _explained(client: PolicyClient) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ArcadeqError(f"The policy at {client.address} gave no answer in {client.timeout} s.") from None
    except grpc.RpcError as error:
        raise ArcadeqError(f"The policy at {client.address}: {error.code().name}: {error.details()}") from error
