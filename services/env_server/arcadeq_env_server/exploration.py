"""Epsilon-greedy, with random actions held for a while: one step of A is no jump worth trying."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class Explorer:
    def __init__(self, lanes: int, actions: int, mean_hold: float, random: np.random.Generator) -> None:
        self._actions, self._mean_hold, self._random = actions, mean_hold, random
        self._held, self._steps_left = np.zeros(lanes, np.int32), np.zeros(lanes, np.int64)

    def choose(self, greedy: NDArray[np.int32], epsilons: Sequence[float]) -> NDArray[np.int32]:
        starting = (self._steps_left <= 0) & (self._random.random(len(greedy)) < epsilons)
        if count := np.count_nonzero(starting):
            self._held[starting] = self._random.integers(self._actions, size=count)
            self._steps_left[starting] = self._random.geometric(1 / self._mean_hold, count)
        self._steps_left -= 1
        return np.where(self._steps_left >= 0, self._held, greedy)

    def release(self, lane: int) -> None:
        self._steps_left[lane] = 0
