"""A way through a stage that the run itself has found."""

from typing import NamedTuple, Self

import numpy as np

from arcadeq.games.game import Game, Spot
from arcadeq_env_server.search import retrace
from arcadeq_env_server.starts import Place, place_of

TILE = 16
REACH = 3
"""Tiles to either side of the route's footprints, on the same floor, that still count as on it."""
MAX_JUMP = 20
"""Tiles. No jump is as long."""


class Waypoint(NamedTuple):
    place: Place
    steps: int
    snapshot: object


class _Tile(NamedTuple):
    area: int
    looped: bool
    x: int
    y: int

    @classmethod
    def under(cls, spot: Spot) -> Self:
        return cls(spot.area, spot.looped, spot.x // TILE, round(spot.y / TILE))


class Route:
    def __init__(self, game: Game, actions: bytes) -> None:
        """`game` has no randomness, and is not a lane's."""
        self.actions = actions
        self._floor: set[_Tile] = set()
        game.reset(0)
        self.waypoints = [Waypoint(place_of(game.spot()), 0, game.snapshot())]
        last = _Tile.under(game.spot())
        for trail, ending in retrace(game, actions):
            spot = game.spot()
            if spot.standing:
                self._add_stride(last, last := _Tile.under(spot))
            if spot.safe and not ending and place_of(spot) != self.waypoints[-1].place:
                self.waypoints.append(Waypoint(place_of(spot), len(trail.actions), game.snapshot()))

    def is_left(self, spot: Spot) -> bool:
        """Whether the player stands on a floor that the route keeps away from."""
        return spot.standing and _Tile.under(spot) not in self._floor

    def approach(self, place: Place, random: np.random.Generator) -> Waypoint | None:
        """A waypoint shortly before a place, unless the route does not pass it."""
        for index, waypoint in enumerate(self.waypoints):
            if waypoint.place.area == place.area and waypoint.place.column >= place.column:
                return self.waypoints[max(0, index - int(random.integers(1, 3)))]
        return None

    def _add_stride(self, first: _Tile, second: _Tile) -> None:
        """Whatever lies between two footprints is on the route too, unless a pipe or a loop is."""
        if first[:2] != second[:2] or abs(first.x - second.x) > MAX_JUMP:
            first = second
        (left, right), (top, bottom) = sorted((first.x, second.x)), sorted((first.y, second.y))
        columns, rows = range(left - REACH, right + REACH + 1), range(top, bottom + 1)
        self._floor.update(second._replace(x=x, y=y) for x in columns for y in rows)
