"""The policy's core. `eval` and `play` call it in their own process."""

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from arcadeq.agent.hardware import choose_hardware
from arcadeq.agent.network import QNetwork
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels

MERGED_OBSERVATIONS = 128
"""A batch takes no more requests once it has this many. Larger ones would be no faster, and would delay the first."""


@dataclass
class _Request:
    stacks: Pixels
    previous_actions: NDArray[np.int32]
    answer: tuple[NDArray[np.float32], int] | None = None


class Agent:
    """A network and its weights. Any thread may use it or swap them."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.version = blueprint, 0
        self._network = QNetwork(blueprint, choose_hardware(blueprint.settings.compute)).freeze()
        self._lock = threading.Lock()
        self._waiting: deque[_Request] = deque()

    def load(self, weights: bytes, version: int) -> None:
        tensors = safetensors.torch.load(weights)
        with self._lock:
            self._network.load_state_dict(tensors)
            self.version = version

    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> tuple[NDArray[np.float32], int]:
        """The Q-values (batch, actions), and the version of the weights that gave them.

        Whichever thread gets the network answers those that wait for it too, so batches form with no delay.
        """
        request = _Request(stacks, previous_actions)
        self._waiting.append(request)
        with self._lock:
            while request.answer is None:
                self._answer_waiting()
        return request.answer

    def _answer_waiting(self) -> None:
        requests = [self._waiting.popleft()]
        size = len(requests[0].stacks)
        while self._waiting and size < MERGED_OBSERVATIONS:
            requests.append(self._waiting.popleft())
            size += len(requests[-1].stacks)
        stacks = np.concatenate([request.stacks for request in requests]) if requests[1:] else requests[0].stacks
        previous_actions = np.concatenate([request.previous_actions for request in requests])
        with torch.inference_mode():
            q_values = self._network(self._network.prepare(stacks, previous_actions)).cpu().numpy()
        for request in requests:
            request.answer, q_values = (q_values[: len(request.stacks)], self.version), q_values[len(request.stacks) :]
