"""Super Mario Bros. on the console: its RAM map, and the start and cut-scene skipping of the stock environment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.kernel import int64, kernel, subkernel
from arcadeq.nes.console import run_frame
from arcadeq.nes.state import SNAPSHOT_SIZE, Cartridge, Console

START_BUTTON = 0x08
MAX_CUT_SCENE = 3600
"""Frames. The game's own take seconds, but damaged RAM could make one last for ever."""

PLAYER_STATE = 0x000E
ENEMY_TYPES = 0x0016  # five slots
MOTION = 0x001D
X_PAGE, X_IN_PAGE, Y_PAGE, Y_IN_PAGE = 0x006D, 0x0086, 0x00B5, 0x00CE
AREA_DATA = 0x00E7  # a pointer into the ROM, different for each area
CHANGE_AREA_TIMER = 0x06DE
SWIMMING = 0x0704
CLOCK_EXPIRED = 0x0759
STAGE, WORLD, AREA = 0x075C, 0x075F, 0x0760  # all from 0
GAME_MODE = 0x0770
SCREEN_TIMER = 0x07A0
SCORE, CLOCK = 0x07DE, 0x07F8  # six and three decimal digits

DEAD, DYING = 0x06, 0x0B  # player states; the others below PLAYING are cut-scenes
PLAYING = 0x08
ON_GROUND, ON_POLE = 0, 3  # motions
BOWSER, CASTLE_FLAG = 0x2D, 0x31
VICTORY = 2  # a game mode


@kernel
def is_cleared(ram: NDArray[np.uint8]) -> bool:
    if ram[MOTION] == ON_POLE:  # vines count as poles, so the end of the stage must be in sight too
        for enemy in ram[ENEMY_TYPES : ENEMY_TYPES + 5]:
            if enemy in (BOWSER, CASTLE_FLAG):
                return True
    return bool(ram[GAME_MODE] == VICTORY)


@subkernel
def _is_over(ram: NDArray[np.uint8]) -> bool:
    return ram[PLAYER_STATE] in (DEAD, DYING) or ram[Y_PAGE] > 1 or is_cleared(ram)


@subkernel
def _clock(ram: NDArray[np.uint8]) -> int:
    return int(100 * ram[CLOCK] + 10 * ram[CLOCK + 1] + ram[CLOCK + 2])


@kernel
def start_stage(consoles: NDArray[Any], cartridges: NDArray[Any], world: int, stage: int) -> None:
    """Take a console from power-on to the first tick of a stage's clock."""
    nes, cartridge = consoles[0], cartridges[0]
    ram = nes.memory
    # These worlds have a walk to a pipe before their second stage, which counts as an area.
    area = stage + 1 if world in (1, 2, 4, 7) and stage > 1 else stage
    start, nothing = (int64(START_BUTTON), int64(0))
    nes.drawing = True
    run_frame(nes, cartridge, start)
    run_frame(nes, cartridge, nothing)
    while _clock(ram) == 0:
        run_frame(nes, cartridge, start)
        ram[WORLD], ram[STAGE], ram[AREA] = world - 1, stage - 1, area - 1
        run_frame(nes, cartridge, nothing)
        ram[SCREEN_TIMER] = 0
    before = _clock(ram)
    while _clock(ram) >= before:
        before = _clock(ram)
        run_frame(nes, cartridge, start)
        run_frame(nes, cartridge, nothing)


@kernel
def play(consoles: NDArray[Any], cartridges: NDArray[Any], buttons: bytes, undo: NDArray[np.uint8]) -> tuple[int, bool]:
    """Play a frame for each byte, up to the end of the life or the stage, and draw the last.

    Returns the frames played and whether it is over. `undo` is scratch space for a snapshot.
    """
    state = consoles.view(np.uint8)
    for offset in range(SNAPSHOT_SIZE):
        undo[offset] = state[offset]
    played, over = _play(consoles[0], cartridges[0], buttons, len(buttons))
    if played < len(buttons):  # the last frame came early and was not drawn, so play again
        for offset in range(SNAPSHOT_SIZE):
            state[offset] = undo[offset]
        _play(consoles[0], cartridges[0], buttons, played)
    return played, over


@subkernel
def _play(nes: Console, cartridge: Cartridge, buttons: bytes, frames: int) -> tuple[int, bool]:
    ram = nes.memory
    for frame in range(frames):
        nes.drawing = frame == frames - 1
        run_frame(nes, cartridge, int64(buttons[frame]))
        if _is_over(ram):
            return frame + 1, True
        if 1 < ram[CHANGE_AREA_TIMER] < 255:
            ram[CHANGE_AREA_TIMER] = 1
        for _ in range(MAX_CUT_SCENE):
            if (ram[PLAYER_STATE] >= PLAYING or ram[PLAYER_STATE] == DEAD) and ram[GAME_MODE] != VICTORY:
                break
            ram[SCREEN_TIMER] = 0
            run_frame(nes, cartridge, int64(0))
    return frames, False
