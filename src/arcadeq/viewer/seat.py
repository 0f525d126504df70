"""One player at one game, drawn frame by frame."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.evaluation import describe_episode
from arcadeq.games.catalog import open_game
from arcadeq.games.game import Pixels
from arcadeq.games.lanes import Lanes
from arcadeq.viewer.dashboard import Dashboard, captions

type Choice = tuple[int, NDArray[np.float32] | None]
"""An action, and the Q-values behind it if there are any."""


class Seat:
    def __init__(self, blueprint: Blueprint, title: str = "") -> None:
        self.game, self.dashboard = open_game(blueprint.settings.game), Dashboard(blueprint.game, title)
        self._lanes = Lanes(blueprint, [self.game])
        self.observations = self._lanes.observations
        self.result: dict[str, Any] = {}
        """The latest whole episode, as `eval` describes it."""

    def start(self, seed: int, note: str = "") -> None:
        self._lanes.start(0, seed)
        self._draw(self.game.screen(), (self.game.idle_action, None), note)

    def play(self, choose: Callable[[], Choice]) -> Iterator[bool]:
        """Play the episode that was started, and yield each time that the dashboard holds its next frame."""
        screens: list[Pixels] = []
        self.game.on_frame = lambda: screens.append(self.game.screen())
        ending = None
        while ending is None:
            choice = choose()
            _, ending = self._lanes.step(0, choice[0])
            while screens:
                self._draw(screens.pop(0), choice, ending.value if ending and not screens else "")
                yield True
        self.result = describe_episode(self._lanes, 0, ending)

    def _draw(self, screen: Pixels, choice: Choice, note: str) -> None:
        text = captions(self.game.facts()["score"], self._lanes.returns[0], self._lanes.steps[0], note)
        self.dashboard.draw(screen, text, *choice)
