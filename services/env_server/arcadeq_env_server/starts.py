"""States of one stage that the lanes have reached, for later episodes to start from, and where they fail."""

import math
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
RUN_UP_ODDS = 0.35, 0.3, 0.2, 0.15
"""For starting one, two or more places before a hazard. A dead end is entered well before it ends."""
RISK, WALL = 0.15, 0.25
"""The hazards from which a place is worth a dare, and needs a guide."""


class Place(NamedTuple):
    area: int
    column: int


def place_of(spot: Spot) -> Place:
    return Place(spot.area, spot.x // PLACE_WIDTH)


class Starts:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._snapshots: dict[Place, list[object]] = {}
        self._hazards: dict[tuple[int, int], float] = {}
        """The share of recent visits to a place that got no further."""

    def keep(self, place: Place, snapshot: object) -> None:
        snapshots = self._snapshots.setdefault(place, [])
        snapshots.append(snapshot)
        del snapshots[:-SNAPSHOTS_PER_PLACE]

    def note(self, place: Place, failed: bool) -> None:
        hazard = self._hazards.get(place, 0.0)
        self._hazards[place] = hazard + HAZARD_MEMORY * (failed - hazard)

    def note_move(self, old: Place, new: Place) -> None:
        """Places that were jumped over are passed too, or one that the network now avoids would stay a hazard."""
        for column in range(old.column, new.column if new.area == old.area else old.column + 1):
            self.note(Place(old.area, column), failed=False)

    def choose(self) -> tuple[Place, object] | None:
        """A place, most likely shortly before a hazard, and a snapshot from there. None if there is none yet."""
        if not self._snapshots:
            return None
        ahead = [math.sumprod(RUN_UP_ODDS, self._ahead(place)) for place in self._snapshots]
        evenly = not any(ahead) or self._random.random() < EVEN_SHARE
        place, snapshots = list(self._snapshots.items())[self._draw([1] * len(ahead) if evenly else ahead)]
        return place, snapshots[self._random.integers(len(snapshots))]

    def choose_run_up(self) -> Place | None:
        """A place shortly before one where the network often fails."""
        walls = {place: hazard - WALL for place, hazard in self._hazards.items() if hazard > WALL}
        if not walls:
            return None
        area, column = list(walls)[self._draw(list(walls.values()))]
        return Place(area, max(0, column - 1 - self._draw(RUN_UP_ODDS)))

    def is_before_a_risk(self, place: Place) -> bool:
        return max(self._ahead(place)) > RISK

    def _ahead(self, place: Place) -> list[float]:
        return [self._hazards.get((place.area, place.column + 1 + gap), 0) for gap in range(len(RUN_UP_ODDS))]

    def _draw(self, odds: Sequence[float]) -> int:
        return int(self._random.choice(len(odds), p=np.divide(odds, sum(odds))))
