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
        """Each frame is a picture, halved for some networks, and perhaps a footer: see `games.position`."""
        agent = self.settings.agent
        side = self.game.frame_size // (2 if agent.halves_pictures else 1)
        return agent.frame_stack, side + agent.position, side

    @property
    def frame_bytes(self) -> int:
        _, height, width = self.stack_shape
        return height * width
