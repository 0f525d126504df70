"""The search for a way through one stage, with no network: return to a cell, and play at random from there."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from arcadeq.games.game import Ending, Game
from arcadeq.games.mario.spec import SCOUTING_STYLES
from arcadeq.limits import MAX_CELLS, MAX_TRAIL_STEPS
from arcadeq.v1.learner_pb2 import Find
from arcadeq_env_server.archive import Archive, Cell, Trail, cell_key

SORTIE_FRAMES, MEAN_HOLD_FRAMES = 96, 16
FRESH_VISITS = 3
"""From a cell with more visits than this, sorties try every style."""
PAST_A_LOOP = 200
"""Pixels. A maze's loop leaves the screen as it was, so the way on may be in sight. Further on is a new lap."""


def random_actions(random: np.random.Generator, style: int, count: int) -> list[int]:
    odds = np.array(SCOUTING_STYLES[style])
    return [int(action) for action in random.choice(len(odds), count, p=odds / odds.sum())]


def retrace(game: Game, actions: bytes) -> Iterator[tuple[Trail, Ending | None]]:
    """Play a trail on a game with no randomness. Stalls do not count, since a trail is made of many sorties."""
    game.reset(0)
    trail = Trail()
    for action in actions:
        _, ending = game.step(action)
        trail, ending = trail.then(action, game.spot()), None if ending is Ending.STALL else ending
        yield trail, ending
        if ending:
            return


class Search:
    def __init__(self, game: Game, random: np.random.Generator, finds: deque[Find]) -> None:
        """`game` has no randomness, and is not a lane's. What is new goes into `finds`."""
        self._stage, self._game, self._random, self._finds = game.spec.name, game, random, finds
        self.archive = Archive(random)
        self._leads: dict[int, Find] = {}
        game.reset(0)
        self.archive.offer(cell_key(game.spot()), Trail(), game, arriving=False)

    def plan_sortie(self) -> tuple[Cell, list[int]]:
        cell, spec, random = self.archive.choose(), self._game.spec, self._random
        style = 0 if cell.visits <= FRESH_VISITS else int(random.integers(len(SCOUTING_STYLES)))
        steps = SORTIE_FRAMES // spec.frame_skip
        actions = random_actions(random, style, steps)
        return cell, np.repeat(actions, random.geometric(spec.frame_skip / MEAN_HOLD_FRAMES, steps))[:steps].tolist()

    def reach(self, game: Game, trail: Trail, ending: Ending | None, last_key: int) -> int | None:
        """Note where a scout's step led. Return its cell, or None if the scout should go no further."""
        spot = game.spot()
        if ending and ending.cleared:
            self._finds.appendleft(Find(stage=self._stage, actions=trail.actions, cleared=True))
        if ending or (spot.looped and spot.x > spot.loop_x + PAST_A_LOOP) or len(trail.actions) >= MAX_TRAIL_STEPS:
            return None
        key = cell_key(spot)
        if self.archive.offer(key, trail, game, key != last_key) and not self._leads.pop(key, None):
            self._finds.append(Find(stage=self._stage, cell=key, actions=trail.actions, gain=trail.gain))
        return key

    def hear(self, find: Find) -> None:
        """Of a cell that another env server found, or this one before a restart."""
        if find.cell not in self.archive.cells and len(self._leads) < MAX_CELLS:
            self._leads[find.cell] = find

    def follow_a_lead(self) -> None:
        """Retrace the furthest trail that was only heard of, and keep the states along it."""
        if self._leads:
            lead = max(self._leads.values(), key=lambda find: find.gain)
            for trail, ending in retrace(self._game, lead.actions):
                self.reach(self._game, trail, ending, last_key=0)
            self._leads.pop(lead.cell, None)
