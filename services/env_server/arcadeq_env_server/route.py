"""A way through a stage that the run itself has found."""

import itertools
from typing import NamedTuple, Self

from arcadeq.games.game import Game, Spot
from arcadeq_env_server.search import retrace
from arcadeq_env_server.starts import Place, place_of

TILE = 16
REACH = 3
"""Tiles to either side of the route's footprints, on the same floor, that still count as on it."""
MAX_JUMP = 20
"""Tiles. Footprints that are further apart have a pipe or a loop between them."""
LEFT, RIGHT = -1, 1


class Waypoint(NamedTuple):
    place: Place
    steps: int
    snapshot: object


class _Tile(NamedTuple):
    area: int
    looped: bool
    y: int
    x: int

    @classmethod
    def under(cls, spot: Spot) -> Self:
        return cls(spot.area, spot.looped, round(spot.y / TILE), spot.x // TILE)


class Route:
    def __init__(self, game: Game, actions: bytes) -> None:
        """`game` has no randomness, and is not a lane's."""
        game.reset(0)
        self.actions, self.waypoints = actions, [Waypoint(place_of(game.spot()), 0, game.snapshot())]
        footprints = [_Tile.under(game.spot())]
        self._furthest: dict[int, int] = {}
        for trail, ending in retrace(game, actions):
            spot = game.spot()
            self._furthest[spot.area] = max(spot.x, self._furthest.get(spot.area, 0))
            if spot.standing:
                footprints.append(_Tile.under(spot))
            goes_on = not ending and len(trail.actions) < len(actions)
            if goes_on and spot.safe and place_of(spot) != self.waypoints[-1].place:
                self.waypoints.append(Waypoint(place_of(spot), len(trail.actions), game.snapshot()))
        self._headings = _chart(footprints)

    def heading(self, spot: Spot) -> int | None:
        """Which way the route goes along the floor that the player stands on. None if it keeps away from there."""
        return self._headings.get(_Tile.under(spot))

    def is_astray(self, spot: Spot, in_maze: bool) -> bool:
        """Whether the player has passed the route's exit from an area, or stands on a wrong floor of a maze."""
        is_past_exit = spot.x > self._furthest.get(spot.area, spot.x) + REACH * TILE
        return is_past_exit or (in_maze and spot.standing and self.heading(spot) is None)

    def approach(self, place: Place) -> Waypoint | None:
        """The last waypoint that is not beyond a place, unless the route keeps out of that area."""
        before = [one for one in self.waypoints if one.place.area == place.area and one.place.column <= place.column]
        return max(before, key=lambda waypoint: waypoint.place, default=None)


def _chart(footprints: list[_Tile]) -> dict[_Tile, int]:
    """The heading of each tile near a footprint, or between two. Where the route passes twice, the later counts."""
    headings, last = {}, footprints[0]
    for _, on_one_floor in itertools.groupby(footprints, lambda tile: tile[:3]):
        walk = list(on_one_floor)
        heading = LEFT if 1 < walk[0].x - walk[-1].x <= MAX_JUMP else RIGHT
        for tile in walk:
            if tile[:2] != last[:2] or abs(tile.x - last.x) > MAX_JUMP:
                last = tile
            (left, right), (top, bottom) = sorted((last.x, tile.x)), sorted((last.y, tile.y))
            for x, y in itertools.product(range(left - REACH, right + REACH + 1), range(top, bottom + 1)):
                if y == tile.y:
                    headings[tile._replace(x=x)] = heading
                else:  # the floors that a jump leaves or passes
                    headings.setdefault(tile._replace(x=x, y=y), RIGHT)
            last = tile
    return headings
