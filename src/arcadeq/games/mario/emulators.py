"""The two emulators, which play the same frames."""

import functools
from typing import Any, Protocol

import lz4.block
import numpy as np

from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Pixels
from arcadeq.games.screen import recolour, to_gray
from arcadeq.nes import smb
from arcadeq.nes.colours import COLOURS
from arcadeq.nes.console import is_sound, load_cartridge, power_on
from arcadeq.nes.state import RAM_SIZE, SNAPSHOT_SIZE

_GRAYS = to_gray(COLOURS[None])[0]


class Emulator(Protocol):
    """One stage, with the start state and the skipped cut-scenes of the stock environment."""

    ram: Pixels

    def restart(self) -> None: ...

    def play(self, buttons: bytes) -> tuple[int, bool]:
        """Play a frame for each byte, until the life or the stage is over. Return how many, and whether it is."""

    def rgb(self) -> Pixels: ...

    def gray(self) -> Pixels: ...

    def save(self) -> Any: ...

    def load(self, snapshot: Any) -> None: ...


class FastEmulator:
    def __init__(self, rom: bytes, world: int, stage: int) -> None:
        self._cartridge, self._console = load_cartridge(rom), _stage_start(rom, world, stage).copy()
        self.ram: Pixels = self._console["memory"][0, :RAM_SIZE]
        self._screen = self._console["screen"][0]
        self._screen_words = self._screen.ravel().view(np.uint64)
        self._state = self._console.view(np.uint8)[:SNAPSHOT_SIZE]
        self._undo = self._state.copy()
        self._start = self.save()

    def restart(self) -> None:
        self.load(self._start)

    def play(self, buttons: bytes) -> tuple[int, bool]:
        return smb.play(self._console, self._cartridge, buttons, self._undo)

    def rgb(self) -> Pixels:
        return np.asarray(COLOURS.take(self._screen, axis=0))

    def gray(self) -> Pixels:
        gray: Pixels = np.empty_like(self._screen)
        recolour(self._screen_words, _GRAYS, gray.ravel().view(np.uint64))
        return gray

    def save(self) -> tuple[Pixels, bytes]:
        """The screen is nine tenths of it unless packed, and a run keeps thousands."""
        return self._state.copy(), lz4.block.compress(self._screen)

    def load(self, snapshot: tuple[Pixels, bytes]) -> None:
        state, screen = snapshot[0], np.frombuffer(lz4.block.decompress(snapshot[1]), np.uint8)
        if (state.shape, screen.size) != (self._state.shape, self._screen.size):
            raise ArcadeqError("The emulator's snapshot has the wrong size.")
        self._undo[:], self._state[:] = self._state, state
        if not is_sound(self._console):
            self._state[:] = self._undo
            raise ArcadeqError("The emulator's snapshot is damaged.")
        self._screen[:] = screen.reshape(self._screen.shape)


@functools.cache
def _stage_start(rom: bytes, world: int, stage: int) -> Any:
    console = power_on(rom)
    smb.start_stage(console, load_cartridge(rom), world, stage)
    return console


class NesPyEmulator:
    def __init__(self, world: int, stage: int) -> None:
        from gym_super_mario_bros import SuperMarioBrosEnv

        self._env = SuperMarioBrosEnv(target=(world, stage))
        self._env.reset()
        self.ram: Pixels = self._env.ram

    def restart(self) -> None:
        self._env.reset()

    def play(self, buttons: bytes) -> tuple[int, bool]:
        for played, byte in enumerate(buttons, 1):
            if self._env.step(byte)[2]:
                return played, True
        return len(buttons), False

    def rgb(self) -> Pixels:
        return np.asarray(self._env.observation("rgb_array_contiguous"))

    def gray(self) -> Pixels:
        return to_gray(self.rgb())

    def save(self) -> object:
        return self._env.dump_state()

    def load(self, snapshot: object) -> None:
        self._env.load_state(snapshot)
