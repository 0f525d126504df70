"""The Q-function as a table: a row for each quantized state, and a column for each action."""

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from arcadeq.agent.quantizers import Indexes, choose_quantizer
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels
from arcadeq.games.observations import NO_ACTION

MAX_VALUES = 1 << 18
"""1 MiB: the table is published whole, many times a second."""


class QTable:
    def __init__(self, blueprint: Blueprint) -> None:
        actions = len(blueprint.game.actions)
        self._rows_per_cell = actions + 1 if blueprint.settings.agent.previous_action else 1
        self._quantizer = choose_quantizer(blueprint, max(1, MAX_VALUES // (actions * self._rows_per_cell)))
        self.values = np.zeros((self._quantizer.cells * self._rows_per_cell, actions), np.float32)

    def states(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> Indexes:
        """The row of each observation."""
        cells = self._quantizer(stacks)
        return cells * self._rows_per_cell + (previous_actions - NO_ACTION) if self._rows_per_cell > 1 else cells

    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> NDArray[np.float32]:
        return self.values[self.states(stacks, previous_actions)]

    def weights(self) -> bytes:
        return safetensors.numpy.save({"table": self.values})

    def load(self, weights: bytes) -> None:
        self.values[:] = safetensors.numpy.load(weights)["table"]
