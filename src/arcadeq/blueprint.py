"""All that is needed to rebuild a run's game and network."""

from pydantic import BaseModel

from arcadeq.games.game import GameSpec
from arcadeq.settings.schema import Settings


class Blueprint(BaseModel, frozen=True):
    settings: Settings
    game: GameSpec

    @property
    def stack_shape(self) -> tuple[int, int, int]:
        return self.settings.agent.frame_stack, self.game.frame_size, self.game.frame_size

    @property
    def frame_bytes(self) -> int:
        return self.game.frame_size**2
