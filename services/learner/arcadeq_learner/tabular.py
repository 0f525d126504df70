"""Tabular Q-learning: each transition moves one value a step toward its reward plus the best value after it."""

from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from arcadeq.agent.quantizers import Indexes
from arcadeq.agent.table import QTable
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels
from arcadeq.kernel import kernel
from arcadeq_learner.algorithm import Update

Values = NDArray[np.float32]


class Batch(NamedTuple):
    transitions: NDArray[Any]
    states: Indexes
    last_states: Indexes


class TabularQ:
    hardware = "cpu, in a table"

    def __init__(self, blueprint: Blueprint) -> None:
        self.table, self._reward_scale = QTable(blueprint), blueprint.settings.learner.reward_scale
        self.updates = 0

    def prepare(self, transitions: NDArray[Any], stacks: Pixels) -> Batch:
        states = self.table.states(stacks[0], transitions["previous_action"])
        return Batch(transitions, states, self.table.states(stacks[1], transitions["last_action"]))

    def update(self, batch: Batch, learning_rate: float) -> Update:
        q, errors = self.table.values, np.empty(len(batch.states), np.float32)
        mean_q = q[batch.states, batch.transitions["action"]].mean()
        _learn(q, *batch, learning_rate, self._reward_scale, errors)
        self.updates += 1
        return Update(float(np.square(errors).mean()), float(mean_q), errors)

    def weights(self) -> bytes:
        return self.table.weights()

    def training_state(self) -> bytes:
        """A table has no target network and no optimizer."""
        return safetensors.numpy.save({})

    def adopt(self, weights: bytes) -> None:
        self.table.load(weights)

    def restore(self, weights: bytes, training_state: bytes, updates: int) -> None:
        self.adopt(weights)
        self.updates = updates


@kernel
def _learn(
    q: Values,
    transitions: NDArray[Any],
    states: Indexes,
    last_states: Indexes,
    alpha: float,
    scale: float,
    errors: Values,
) -> None:
    """One after another, so that a state that fills a batch takes many small steps, and never overshoots."""
    for index in range(len(transitions)):
        transition, state, best = transitions[index], states[index], -np.inf
        for value in q[last_states[index]]:
            best = max(best, value)
        errors[index] = scale * transition.reward + transition.discount * best - q[state, transition.action]
        q[state, transition.action] += min(1.0, alpha * transition.weight) * errors[index]
