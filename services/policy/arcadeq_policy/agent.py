"""The policy's core. `eval` and `play` call it in their own process."""

import threading
import time
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arcadeq.agent.predictor import open_predictor
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels

MERGED_OBSERVATIONS = 64
"""Requests share a batch up to this size. Beyond it, copying them together costs more than it saves."""
GATHERED_REQUESTS, GATHER_SECONDS = 12, 0.001


@dataclass
class _Request:
    stacks: Pixels
    previous_actions: NDArray[np.int32]
    answer: tuple[NDArray[np.float32], int] | None = None


class Agent:
    """A Q-function and its weights. Any thread may use it or swap them."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.version = blueprint, 0
        self._predictor = open_predictor(blueprint)
        self._weights_lock, self._turn = threading.Lock(), threading.Condition(threading.Lock())
        self._waiting: deque[_Request] = deque()
        self._answering = self._crowded = False

    def load(self, weights: bytes, version: int) -> None:
        with self._weights_lock:
            self._predictor.load(weights)
            self.version = version

    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> tuple[NDArray[np.float32], int]:
        """The Q-values (batch, actions), and the version of the weights that gave them.

        One caller at a time answers all those who are waiting, so concurrent requests share a batch.
        """
        request = _Request(stacks, previous_actions)
        self._waiting.append(request)
        while True:
            with self._turn:
                while request.answer is None and self._answering:
                    self._turn.wait()
                if request.answer is not None:
                    return request.answer
                self._answering = True
            try:
                self._answer(self._gather())
            finally:
                with self._turn:
                    self._answering = False
                    self._turn.notify_all()

    def _gather(self) -> list[_Request]:
        """If the last batch was crowded, let those on their way join this one. Otherwise nobody waits."""
        arrived = 0 if self._crowded else len(self._waiting)
        while arrived < len(self._waiting) < GATHERED_REQUESTS:
            arrived = len(self._waiting)
            time.sleep(GATHER_SECONDS)
        requests = [self._waiting.popleft()]
        size = len(requests[0].stacks)
        while self._waiting and (size := size + len(self._waiting[0].stacks)) <= MERGED_OBSERVATIONS:
            requests.append(self._waiting.popleft())
        self._crowded = len(requests) > 2
        return requests

    def _answer(self, requests: list[_Request]) -> None:
        stacks = np.concatenate([request.stacks for request in requests]) if requests[1:] else requests[0].stacks
        previous_actions = np.concatenate([request.previous_actions for request in requests])
        with self._weights_lock:
            q_values = self._predictor.q_values(stacks, previous_actions)
            for request in requests:
                count = len(request.stacks)
                request.answer, q_values = (q_values[:count], self.version), q_values[count:]
