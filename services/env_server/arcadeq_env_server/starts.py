"""States of one stage that the lanes have reached, for later episodes to start from, and where they fail."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcadeq.games.game import Spot

PLACE_WIDTH = 64
SNAPSHOTS_PER_PLACE = 8
HAZARD_MEMORY = 0.05
"""The weight of the latest visit."""
EVEN_SHARE = 1 / 3
"""Of the starts. The others go by the hazards just ahead."""
WALL = 0.25
"""The hazard from which a place needs a guide."""


class Place(NamedTuple):
    area: int
    column: int


def place_of(spot: Spot) -> Place:
    return Place(spot.area, spot.x // PLACE_WIDTH)


class Starts:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._snapshots: dict[Place, list[object]] = {}
        self._hazards: dict[Place, float] = {}
        """The share of recent visits to a place that got no further."""

    def keep(self, place: Place, snapshot: object) -> None:
        snapshots = self._snapshots.setdefault(place, [])
        snapshots.append(snapshot)
        del snapshots[:-SNAPSHOTS_PER_PLACE]

    def note(self, place: Place, failed: bool) -> None:
        hazard = self._hazards.get(place, 0.0)
        self._hazards[place] = hazard + HAZARD_MEMORY * (failed - hazard)

    def choose(self) -> object:
        """A snapshot, most likely from shortly before a hazard. None if there is none yet."""
        if not self._snapshots:
            return None
        hazard = self._hazards.get
        ahead = [hazard(Place(area, at + 1), 0) + hazard(Place(area, at + 2), 0) for area, at in self._snapshots]
        evenly = not any(ahead) or self._random.random() < EVEN_SHARE
        snapshots = list(self._snapshots.values())[self._draw([1] * len(ahead) if evenly else ahead)]
        return snapshots[self._random.integers(len(snapshots))]

    def choose_wall(self) -> Place | None:
        """A place where the network often fails."""
        walls = {place: hazard - WALL for place, hazard in self._hazards.items() if hazard > WALL}
        return list(walls)[self._draw(list(walls.values()))] if walls else None

    def _draw(self, odds: Sequence[float]) -> int:
        return int(self._random.choice(len(odds), p=np.divide(odds, sum(odds))))
