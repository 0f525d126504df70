"""What a policy needs from a Q-function, whichever kind it is."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels


class Predictor(Protocol):
    def load(self, weights: bytes) -> None: ...

    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> NDArray[np.float32]:
        """A new array, (batch, actions)."""


def open_predictor(blueprint: Blueprint) -> Predictor:
    """Each kind is imported on demand, so that a table never waits for torch."""
    if blueprint.settings.agent.is_table:
        from arcadeq.agent.table import QTable

        return QTable(blueprint)
    from arcadeq.agent.network import FrozenNetwork

    return FrozenNetwork(blueprint)
