"""Mario as a game: an emulator, a referee, and the randomness that defeats memorized play."""

import random
from collections.abc import Hashable
from typing import Any

from arcadeq.games.game import Ending, Game, Pixels
from arcadeq.games.mario.emulators import Emulator, FastEmulator, NesPyEmulator
from arcadeq.games.mario.referee import Referee
from arcadeq.games.mario.rom import load_rom
from arcadeq.games.mario.spec import mario_spec
from arcadeq.games.screen import to_frame
from arcadeq.nes import smb
from arcadeq.settings.games import MarioSettings

PLACE_WIDTH = 64


class Mario(Game):
    _held: int
    _trace: bytearray

    def __init__(self, settings: MarioSettings) -> None:
        self.spec, self._settings = mario_spec(settings), settings
        rom, fast = load_rom(settings), settings.emulator == "fast"
        self.emulator: Emulator = FastEmulator(rom, *settings.stage) if fast else NesPyEmulator(*settings.stage)

    def reset(self, seed: int) -> None:
        self.emulator.restart()
        self._begin(seed)
        idle, _ = self.emulator.play(bytes(self._random.randint(0, self._settings.idle_frames)))
        self._trace += bytes(idle)
        self._referee = Referee(self._settings, self.emulator.ram)

    def step(self, action: int) -> tuple[float, Ending | None]:
        # Once a frame takes the new buttons, sticking changes nothing, so only the first frames can lag.
        frames, late = self.spec.frame_skip, 0
        while late < frames and self._random.random() < self._settings.sticky_buttons:
            late += 1
        buttons = bytes([self._held] * late + [self.spec.buttons[action]] * (frames - late))
        played, over = self._play(buttons)
        self._held = buttons[-1]
        self._trace += buttons[:played]
        return self._referee.judge(played, over)

    def observe(self, frame: Pixels) -> None:
        to_frame(self.emulator.gray(), frame)

    def screen(self) -> Pixels:
        return self.emulator.rgb()

    def facts(self) -> dict[str, Any]:
        return {"score": self._referee.score, "x_pos": self._referee.x, "flag_get": self._referee.cleared}

    def position(self) -> int:
        return self._referee.x

    def trace(self) -> list[int]:
        return list(self._trace)

    def place(self) -> Hashable | None:
        if self.emulator.ram[smb.MOTION] != smb.ON_GROUND:  # in the air, Mario may already be lost
            return None
        return self._referee.area, self._referee.x // PLACE_WIDTH

    def snapshot(self) -> object:
        return self.emulator.save()

    def resume(self, snapshot: Any, seed: int) -> None:
        self.emulator.load(snapshot)
        self._begin(seed)
        self._referee = Referee(self._settings, self.emulator.ram)

    def _play(self, buttons: bytes) -> tuple[int, bool]:
        if self.on_frame is None:
            return self.emulator.play(buttons)
        for frame in range(len(buttons)):
            _, over = self.emulator.play(buttons[frame : frame + 1])
            self.on_frame()
            if over:
                break
        return frame + 1, over

    def _begin(self, seed: int) -> None:
        self._random, self._held, self._trace = random.Random(seed), 0, bytearray()
