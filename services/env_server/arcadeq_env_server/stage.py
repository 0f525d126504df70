"""What an env server knows about one of Mario's stages."""

from collections import deque

import numpy as np

from arcadeq.games.catalog import open_game
from arcadeq.settings.games import MarioSettings
from arcadeq.settings.schema import ActorSettings
from arcadeq.v1.learner_pb2 import Find
from arcadeq_env_server.route import Route
from arcadeq_env_server.search import Search
from arcadeq_env_server.starts import Starts


class Stage:
    """It has a search until the run has a route."""

    def __init__(self, settings: MarioSettings, actor: ActorSettings, random: np.random.Generator) -> None:
        self.settings, self.starts = settings, Starts(random)
        self.refunds_falls = actor.refund_falls
        self.finds: deque[Find] = deque()
        """What the run has not been told yet."""
        self.search = Search(open_game(settings.without_randomness()), random, self.finds) if actor.scouts else None
        self.route: Route | None = None
        self.is_maze = False
        """Whether it has ever sent a player back. Then moving right is no proof of progress."""

    def note_loop(self) -> None:
        if not self.is_maze:
            self.is_maze = True
            self.finds.append(Find(stage=self.settings.name, maze=True))

    def hear(self, find: Find) -> None:
        if find.maze:
            self.is_maze = True
        elif find.cleared and not self.route:
            self.search, self.route = None, Route(open_game(self.settings.without_randomness()), find.actions)
            for waypoint in self.route.waypoints:
                self.starts.keep(waypoint.place, waypoint.snapshot)
        elif self.search:
            self.search.hear(find)
