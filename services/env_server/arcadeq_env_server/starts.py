"""States that the lanes have reached, for later episodes to start from."""

from collections.abc import Hashable

import numpy as np

from arcadeq.games.game import Game

SNAPSHOTS_PER_PLACE = 8


class Starts:
    """It favours no place, so the end of a stage is practised as much as its start."""

    def __init__(self, share: float, random: np.random.Generator) -> None:
        self._share, self._random = share, random
        self._snapshots: dict[Hashable, list[object]] = {}
        self._last_places: dict[int, Hashable] = {}

    def visit(self, lane: int, game: Game) -> None:
        """Keep a snapshot when a lane comes to another place."""
        if not self._share or (place := game.place()) is None or place == self._last_places.get(lane):
            return
        self._last_places[lane] = place
        snapshots = self._snapshots.setdefault(place, [])
        snapshots.append(game.snapshot())
        del snapshots[:-SNAPSHOTS_PER_PLACE]

    def choose(self, lane: int) -> object:
        """A snapshot for the lane's next episode, or None for the game's own start."""
        if not self._snapshots or self._random.random() >= self._share:
            return None
        place = self._last_places[lane] = list(self._snapshots)[self._random.integers(len(self._snapshots))]
        return self._snapshots[place][self._random.integers(len(self._snapshots[place]))]
