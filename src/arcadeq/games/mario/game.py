"""Mario as a game: an emulator, a referee, and the randomness that defeats memorized play."""

import random
from typing import Any

from arcadeq.games.game import Ending, Game, Pixels, Spot
from arcadeq.games.mario.emulators import Emulator, FastEmulator, NesPyEmulator
from arcadeq.games.mario.referee import Referee
from arcadeq.games.mario.rom import load_rom
from arcadeq.games.mario.spec import mario_spec
from arcadeq.games.screen import to_frame
from arcadeq.settings.games import MarioSettings


class Mario(Game):
    """Given several stages, it plays the one that an episode's seed picks."""

    emulator: Emulator
    _held: int
    _trace: bytearray

    def __init__(self, settings: MarioSettings) -> None:
        self.spec, self._settings = mario_spec(settings), settings
        self._rom, self._stages = load_rom(settings), [one.stage for one in settings.each_stage()]
        self._enter(self._stages[0])

    def reset(self, seed: int) -> None:
        if self._stages[1:]:
            self._enter(random.Random(seed).choice(self._stages))
        self.emulator.restart()
        self._begin(seed)
        idle, _ = self.emulator.play(bytes(self._random.randint(0, self._settings.idle_frames)))
        self._trace += bytes(idle)
        self._referee = Referee(self._settings, self.emulator.ram)

    def step(self, action: int) -> tuple[float, Ending | None]:
        # Once a frame takes the new buttons, sticking changes nothing, so only the first frames can lag.
        frames, late = self.spec.frame_skip, 0
        while late < frames and self._random.random() < self._stickiness:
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

    def spot(self) -> Spot:
        return self._referee.spot()

    def snapshot(self) -> object:
        return self.emulator.save(), self._referee.loop_x

    def resume(self, snapshot: Any, seed: int | None) -> None:
        console, loop_x = snapshot
        self.emulator.load(console)
        self._begin(seed)
        self._referee = Referee(self._settings, self.emulator.ram, loop_x)

    def _enter(self, stage: tuple[int, int]) -> None:
        self.emulator = FastEmulator(self._rom, *stage) if self._settings.emulator == "fast" else NesPyEmulator(*stage)

    def _play(self, buttons: bytes) -> tuple[int, bool]:
        if self.on_frame is None:
            return self.emulator.play(buttons)
        for frame in range(len(buttons)):
            _, over = self.emulator.play(buttons[frame : frame + 1])
            self.on_frame()
            if over:
                break
        return frame + 1, over

    def _begin(self, seed: int | None) -> None:
        self._random, self._held, self._trace = random.Random(seed or 0), 0, bytearray()
        self._stickiness = 0 if seed is None else self._settings.sticky_buttons
