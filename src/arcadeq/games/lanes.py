"""Several games played side by side, so that the network can decide for all at once."""

from collections.abc import Sequence

import numpy as np

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Ending, Game, Pixels
from arcadeq.games.observations import NO_ACTION, Observations
from arcadeq.games.position import pictures, write_positions
from arcadeq.games.simplify import simplify


class Lanes:
    def __init__(self, blueprint: Blueprint, games: Sequence[Game]) -> None:
        self.games = list(games)
        self.observations = Observations(blueprint, len(games))
        self.returns, self.steps = [0.0] * len(games), [0] * len(games)
        self.frame: Pixels = np.zeros(blueprint.stack_shape[1:], np.uint8)
        """The frame of the latest `start` or `step`. The next one overwrites it."""
        self._agent, self._stored = blueprint.settings.agent, pictures(self.frame[None])
        self._seen = np.empty((1, *blueprint.pictures_shape[1:]), np.uint8)

    def start(self, lane: int, seed: int) -> None:
        self.games[lane].reset(seed)
        self._begin(lane)

    def resume(self, lane: int, snapshot: object, seed: int | None) -> None:
        self.games[lane].resume(snapshot, seed)
        self._begin(lane)

    def _begin(self, lane: int) -> None:
        self.returns[lane], self.steps[lane] = 0.0, 0
        self._observe(lane, NO_ACTION)

    def step(self, lane: int, action: int) -> tuple[float, Ending | None]:
        reward, ending = self.games[lane].step(action)
        self.returns[lane] += reward
        self.steps[lane] += 1
        self._observe(lane, action)
        return reward, ending

    def _observe(self, lane: int, after_action: int) -> None:
        self.games[lane].observe(self._seen[0])
        self._stored[:] = simplify(self._agent, self._seen)
        if self._agent.position:
            write_positions(self.frame, self.games[lane].position())
        self.observations.add(lane, self.frame, after_action)
