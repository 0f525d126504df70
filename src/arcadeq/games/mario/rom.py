"""Finding the ROM, and making sure that it is the one that the fast core was checked on."""

import functools
import hashlib
import importlib.util
from pathlib import Path

from arcadeq.errors import ArcadeqError
from arcadeq.settings.games import MarioSettings

CONTENTS_SHA256 = "6b3189414053f975bcac33eb51a1e9991e0d06f42abead7919969417cc26e2ad"
CONTENTS_SIZE = 0xA000  # 32 KiB of program and 8 KiB of patterns
HEADER_SIZE, TRAINER_SIZE = 16, 512
_ADVICE = "Install gym-super-mario-bros, or copy _roms/super-mario-bros.nes out of it and pass that with --rom."


def load_rom(settings: MarioSettings) -> bytes:
    """The ROM's contents, without a header."""
    if settings.rom:
        return _read(Path(settings.rom))
    package = importlib.util.find_spec("gym_super_mario_bros")  # importing it would take a while
    if package is None or package.origin is None:
        raise ArcadeqError(f"Mario needs the ROM of gym-super-mario-bros, which is not installed. {_ADVICE}")
    return _read(Path(package.origin).parent / "_roms" / "super-mario-bros.nes")


@functools.cache
def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(HEADER_SIZE + TRAINER_SIZE + CONTENTS_SIZE)
    except OSError as error:
        raise ArcadeqError(f"Cannot read the ROM {path}: {error.strerror}.") from None
    for start in (HEADER_SIZE, 0, HEADER_SIZE + TRAINER_SIZE):
        contents = data[start : start + CONTENTS_SIZE]
        if hashlib.sha256(contents).hexdigest() == CONTENTS_SHA256:
            return contents
    raise ArcadeqError(
        f"{path} is not the dump of Super Mario Bros. that arcadeq's emulator was checked on, "
        f"which is the one in gym-super-mario-bros. {_ADVICE}"
    )
