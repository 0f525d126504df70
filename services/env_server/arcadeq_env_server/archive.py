"""The states of one stage that scouts have reached, and which of them to explore on from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arcadeq.games.game import Game, Spot
from arcadeq.limits import MAX_CELLS

CELL_SIZE = 32
FRONTIER_SHARE, BACKGROUND_ODDS = 0.06, 0.03
"""A cell's odds fall by e for each such share of the best gain that it lacks, down to a floor."""
PASSING_VISIT = 0.1
"""Passing through a cell counts as this much of starting there."""
WORN_VISITS, MAX_DETOUR = 8, 30
MAX_STRIDE = 64
"""Pixels in a step. More is a pipe or a loop."""


def stride(old_x: int, new_x: int) -> int:
    return new_x - old_x if abs(new_x - old_x) <= MAX_STRIDE else 0


class Trail(NamedTuple):
    """A way from the stage's start, with no randomness added."""

    actions: bytes = b""
    gain: int = 0
    """The pixels that it moves right on foot, whatever the run's rewards are."""
    x: int = 0

    def then(self, action: int, spot: Spot) -> Trail:
        return Trail(self.actions + bytes([action]), self.gain + stride(self.x, spot.x), spot.x)


@dataclass
class Cell:
    trail: Trail
    snapshot: object
    score: int
    shortest: int
    """The fewest steps that it was ever reached in."""
    visits: float = 0
    min_score: int = 0


def cell_key(spot: Spot) -> int:
    return spot.area << 24 | spot.x // CELL_SIZE << 8 | spot.y // CELL_SIZE << 2 | spot.looped << 1 | spot.standing


class Archive:
    """One state for each cell. That hides all else in a state, so a cell that leads nowhere takes other states too."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self.cells: dict[int, Cell] = {}

    def choose(self) -> Cell:
        """Rarely visited cells most of all, and of those the furthest."""
        cells = list(self.cells.values())
        gains, visits = np.array([cell.trail.gain for cell in cells]), np.array([cell.visits for cell in cells])
        nearness = np.exp((gains - gains.max()) / (FRONTIER_SHARE * np.ptp(gains) or 1))
        odds = (BACKGROUND_ODDS + nearness) / (1 + visits) ** 2
        cell = cells[self._random.choice(len(cells), p=odds / odds.sum())]
        cell.visits += 1
        return cell

    def offer(self, key: int, trail: Trail, game: Game, arriving: bool) -> bool:
        """Keep the game's state if it is of use. Return whether its cell is new."""
        steps, score = len(trail.actions), game.facts()["score"]
        if (cell := self.cells.get(key)) is None:
            if len(self.cells) < MAX_CELLS:
                self.cells[key] = Cell(trail, game.snapshot(), score, steps)
            return key in self.cells
        cell.visits += PASSING_VISIT * arriving
        detour = steps - cell.shortest
        if cell.visits > WORN_VISITS and score > cell.score and detour < 2 * MAX_DETOUR:
            # Points mean that something changed, such as a hidden block that now can be stood on.
            self.cells[key] = Cell(trail, game.snapshot(), score, steps, min_score=score)
        elif score >= cell.min_score and (detour < 0 or (arriving and self._tries_another(cell, detour))):
            cell.trail, cell.snapshot, cell.score = trail, game.snapshot(), score
            cell.shortest = min(cell.shortest, steps)
        return False

    def _tries_another(self, cell: Cell, detour: int) -> bool:
        return detour < min(cell.visits - WORN_VISITS / 2, MAX_DETOUR) and self._random.random() < 0.3
