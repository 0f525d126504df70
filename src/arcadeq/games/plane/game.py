"""The plane shooter as a game."""

import functools
from typing import Any

from arcadeq.games.game import Ending, Game, Pixels
from arcadeq.games.plane.painter import Painter
from arcadeq.games.plane.rules import DIRECTIONS, Sortie, plane_spec
from arcadeq.games.screen import to_frame
from arcadeq.settings.games import PlaneSettings

_shared_painter = functools.lru_cache(maxsize=8)(Painter)


class Plane(Game):
    idle_action = list(DIRECTIONS).index("down")

    def __init__(self, settings: PlaneSettings) -> None:
        self.spec, self._settings = plane_spec(settings), settings
        self._gray_painter = _shared_painter(settings, gray=True)

    def reset(self, seed: int) -> None:
        self.sortie = Sortie(self._settings, seed)

    def step(self, action: int) -> tuple[float, Ending | None]:
        total, direction = 0.0, DIRECTIONS[self.spec.actions[action]]
        for _ in range(self.spec.frame_skip):
            reward, ending = self.sortie.advance(direction)
            total += reward
            if self.on_frame:
                self.on_frame()
            if ending:
                break
        return total, ending

    def observe(self, frame: Pixels) -> None:
        with self._gray_painter.painted(self.sortie) as picture:
            to_frame(picture, frame)

    def screen(self) -> Pixels:
        with _shared_painter(self._settings, gray=False).painted(self.sortie) as picture:
            return picture.copy()

    def facts(self) -> dict[str, Any]:
        return {"score": self.sortie.kills}

    def position(self) -> int:
        return self.sortie.x
