"""The policy's core. `eval` and `play` call it in their own process."""

import threading

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from arcadeq.agent.hardware import choose_hardware
from arcadeq.agent.network import QNetwork
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels


class Agent:
    """A network and its weights. Any thread may use it or swap them."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.version = blueprint, 0
        self._network = QNetwork(blueprint, choose_hardware(blueprint.settings.compute))
        self._lock = threading.Lock()

    def load(self, weights: bytes, version: int) -> None:
        tensors = safetensors.torch.load(weights)
        with self._lock:
            self._network.load_state_dict(tensors)
            self.version = version

    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> tuple[NDArray[np.float32], int]:
        """The Q-values (batch, actions), and the version of the weights that gave them."""
        with self._lock, torch.inference_mode():
            return self._network(self._network.prepare(stacks, previous_actions)).cpu().numpy(), self.version
