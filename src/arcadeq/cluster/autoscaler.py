"""How many env servers the learner can keep up with."""

import math
from collections import deque

from arcadeq.runs.load import Load

SPARE = 1.2
"""A server is given up only if the rest would still have this much more than is needed."""


class Autoscaler:
    """It acts only when every reading in a full window agrees, and then starts a new window."""

    def __init__(self, least: int, most: int, window: int) -> None:
        self._least, self._most = least, most
        self._wishes: deque[int] = deque(maxlen=window)
        self._current = -1

    def decide(self, current: int, load: Load | None, finished: bool) -> int:
        if current != self._current:
            self._current = current
            self._wishes.clear()
        self._wishes.append(self._least if finished else _wish(current, load))
        wanted = current
        if len(self._wishes) == self._wishes.maxlen:
            wanted = min(max(current, min(self._wishes)), max(self._wishes))
        return min(max(wanted, self._least), self._most)


def _wish(current: int, load: Load | None) -> int:
    if load is None or load.env_servers != current:  # pods are starting, or the cluster has no room for them
        return current
    # This many servers' worth of work keeps the learner busy for `load.learner` of its time.
    needed = current * load.unheld / max(load.learner, 0.01)
    if load.bottleneck == "env-server":
        return min(math.ceil(needed), 2 * current)
    return min(current, math.ceil(needed * SPARE))
