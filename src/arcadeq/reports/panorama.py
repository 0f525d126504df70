"""A picture of a whole Mario stage, taken by flying Mario along it above the top of the screen."""

import numpy as np

from arcadeq.games.game import Pixels
from arcadeq.games.mario.emulators import FastEmulator
from arcadeq.games.mario.rom import load_rom
from arcadeq.games.mario.spec import BUTTONS
from arcadeq.nes import smb
from arcadeq.nes.state import WIDTH
from arcadeq.settings.games import MarioSettings

X_SPEED, Y_SPEED = 0x0057, 0x009F
SCREEN_PAGE, SCREEN_X = 0x071A, 0x071C
MAZE_LOOP = 0x0745  # set when a castle's maze is about to send Mario back
UNHURT_TIMER = 0x079E
POLE_SLOT, POLE = smb.ENEMY_TYPES + 5, 0x30
FLIGHT = {smb.Y_PAGE: 0, smb.Y_IN_PAGE: 128, Y_SPEED: 0, X_SPEED: 40, MAZE_LOOP: 0, UNHURT_TIMER: 8}

STATUS_BAR = 32
STRIP = 96
"""The picture grows by this much at a time: thinner strips would slice up more of the moving enemies."""
PAST_POLE = 272
"""The scenery goes on for ever, so stop once the castle is in view."""
MAX_WIDTH, PATIENCE_FRAMES = 8192, 60


def panorama(settings: MarioSettings) -> Pixels:
    """RGB, with one column for each `x_pos` of the area in which the stage starts."""
    emulator = FastEmulator(load_rom(settings), *settings.stage)
    ram, strips = emulator.ram, [emulator.rgb()]
    drawn, left, last_left, still = WIDTH, 0, MAX_WIDTH, 0
    while still < PATIENCE_FRAMES and left < last_left:
        # A frame shows where the frame before it scrolled to.
        before, left = left, int(ram[SCREEN_PAGE]) << 8 | int(ram[SCREEN_X])
        still = 0 if left > before else still + 1
        if ram[POLE_SLOT] == POLE:
            last_left = min(last_left, left + PAST_POLE)
        ram[list(FLIGHT)] = list(FLIGHT.values())
        emulator.play(bytes([BUTTONS["right"] | BUTTONS["B"]]))
        if left + WIDTH - drawn >= STRIP or still == PATIENCE_FRAMES or left >= last_left:
            strips.append(emulator.rgb()[:, drawn - left :])
            drawn = left + WIDTH
    return np.hstack(strips)[STATUS_BAR:]
