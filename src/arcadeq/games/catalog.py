"""From settings to a game. Each game is imported on demand, because each loads heavy libraries."""

from arcadeq.games.game import Game, GameSpec
from arcadeq.games.mario.rom import load_rom
from arcadeq.games.mario.spec import mario_spec
from arcadeq.games.plane.rules import plane_spec
from arcadeq.settings.games import GameSettings, GymSettings, MarioSettings, PlaneSettings


def open_game(settings: GameSettings) -> Game:
    if isinstance(settings, PlaneSettings):
        from arcadeq.games.plane.game import Plane

        return Plane(settings)
    if isinstance(settings, MarioSettings):
        from arcadeq.games.mario.game import Mario

        return Mario(settings)
    from arcadeq.games.foreign import ForeignGame

    assert isinstance(settings, GymSettings)
    return ForeignGame(settings)


def describe(settings: GameSettings) -> GameSpec:
    """The game's spec, quickly, after checking that it can be played here."""
    if isinstance(settings, PlaneSettings):
        return plane_spec(settings)
    if isinstance(settings, MarioSettings):
        load_rom(settings)
        return mario_spec(settings)
    return open_game(settings).spec
