"""All that is needed to rebuild a run's game and network."""

from pydantic import BaseModel

from arcadeq.games.game import GameSpec
from arcadeq.settings.schema import Settings


class Blueprint(BaseModel, frozen=True):
    settings: Settings
    game: GameSpec

    @property
    def pictures_shape(self) -> tuple[int, int, int]:
        """A stack of gray pictures, as clients send it."""
        return self.settings.agent.frame_stack, self.game.frame_size, self.game.frame_size

    @property
    def stack_shape(self) -> tuple[int, int, int]:
        """A stack of frames. Each is a picture and, with `agent.position`, a footer: see `games.position`."""
        frames, height, width = self.pictures_shape
        return frames, height + self.settings.agent.position, width

    @property
    def frame_bytes(self) -> int:
        _, height, width = self.stack_shape
        return height * width
