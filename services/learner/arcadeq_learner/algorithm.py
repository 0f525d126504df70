"""What the trainer needs from a Q-function and its update, whichever kind they are."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels


class Update(NamedTuple):
    loss: float
    mean_q: float
    td_errors: NDArray[np.float32]


class Algorithm[Batch](Protocol):
    updates: int

    @property
    def hardware(self) -> object:
        """For the log."""

    def prepare(self, transitions: NDArray[Any], stacks: Pixels) -> Batch:
        """From TRANSITION records, and their first and last stacks. It runs on the feed's thread."""

    def update(self, batch: Batch, learning_rate: float) -> Update | None:
        """None if the batch was left out, in which case nothing changes."""

    def weights(self) -> bytes:
        """What a `Predictor` loads."""

    def training_state(self) -> bytes:
        """Whatever else it takes to go on."""

    def adopt(self, weights: bytes) -> None:
        """Start from another run's weights."""

    def restore(self, weights: bytes, training_state: bytes, updates: int) -> None: ...


def open_algorithm(blueprint: Blueprint) -> Algorithm[Any]:
    """Each kind is imported on demand, so that a table never waits for torch."""
    if blueprint.settings.agent.is_table:
        from arcadeq_learner.tabular import TabularQ

        return TabularQ(blueprint)
    from arcadeq_learner.dqn import DQN

    return DQN(blueprint)
