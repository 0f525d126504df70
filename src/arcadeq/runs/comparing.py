"""Which settings make two runs different, and which only say where or how a run is played."""

from pathlib import Path

from arcadeq.settings.games import MarioSettings
from arcadeq.settings.resolve import Values
from arcadeq.settings.schema import Settings

_INCIDENTAL = ("run.seed", "run.checkpoint_seconds", "run.milestones", "compute.", "game.rom", "game.emulator")


def recipe(settings: Settings) -> Values:
    """The settings that decide what a run learns, apart from its seed."""
    return {key: value for key, value in settings.flat().items() if not key.startswith(_INCIDENTAL)}


def rewards(settings: Settings) -> Values:
    """The settings that decide what an episode's return is."""
    return {key: value for key, value in settings.flat().items() if key.startswith("game.reward_")}


def local_rom(settings: Settings, rom: Path | None) -> Values:
    """The change that finds Mario's ROM here, for a run that may be from another machine. All copies are equal."""
    if not isinstance(settings.game, MarioSettings):
        return {}
    return {"game.rom": str(rom or (settings.game.rom if Path(settings.game.rom).is_file() else ""))}
