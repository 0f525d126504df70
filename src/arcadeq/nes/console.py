"""The whole console: power it on, and run it a frame at a time."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.kernel import kernel, subkernel
from arcadeq.nes import bus, cpu, picture, ppu
from arcadeq.nes.decode import decode
from arcadeq.nes.state import CARTRIDGE, CONSOLE, ROM_START, SPRITES_PER_LINE, Cartridge, Console

FRAME_CYCLES = 29781
"""nes-py's frame. It is a little longer than the PPU's, so its edge drifts down the picture."""

PROGRAM_SIZE = 0x8000


@functools.cache
def load_cartridge(rom: bytes) -> NDArray[Any]:
    """An array of one cartridge, from a ROM without its header."""
    cartridge = np.zeros(1, CARTRIDGE)
    # Twice, so that a damaged program counter finds an instruction too.
    cartridge["instructions"] = np.tile(decode(rom[:PROGRAM_SIZE]), 2)
    cartridge["patterns"] = np.frombuffer(rom[PROGRAM_SIZE:], np.uint8)
    return cartridge


def power_on(rom: bytes) -> NDArray[Any]:
    """An array of one console, about to run its first instruction."""
    console = np.zeros(1, CONSOLE)
    memory = console["memory"][0]
    memory[ROM_START:] = np.frombuffer(rom[:PROGRAM_SIZE], np.uint8)
    console["pc"] = memory[cpu.RESET_VECTOR : cpu.RESET_VECTOR + 2].view("<u2")
    console["sp"], console["status"], console["strobe"] = 0xFD, cpu.NO_IRQ | cpu.ALWAYS_SET, True
    console["mask"] = picture.SHOW_BOTH | picture.BACKGROUND_AT_EDGE | picture.SPRITES_AT_EDGE
    console["line"], console["dot"] = ppu.PRE_RENDER_LINE, -1  # nes-py's very first line has a dot 0
    return console


@kernel
def is_sound(consoles: NDArray[Any]) -> bool:
    """Whether a state is safe to run: every field that is used as an index is in range, and its clocks agree."""
    nes = consoles[0]
    for line in range(len(nes.sprite_counts)):
        for slot in range(SPRITES_PER_LINE):
            if nes.sprite_counts[line] > SPRITES_PER_LINE or nes.line_sprites[line, slot] >= len(nes.oam) // 4:
                return False
    return bool(
        0 <= nes.frame_end < 1 << 56
        and nes.ppu_time == 3 * nes.frame_end
        and nes.frame_end <= nes.next_instruction <= nes.frame_end + 2 * bus.DMA_CYCLES
        and 0 <= nes.line < ppu.LINES
        and 0 <= nes.dot < ppu.DOTS
        and 0 <= nes.fine_x < 8
    )


@subkernel
def run_frame(nes: Console, cartridge: Cartridge, buttons: int) -> None:
    """Run one frame. If `nes.drawing` is set, it paints every pixel of the screen."""
    nes.buttons = buttons
    nes.frame_end += FRAME_CYCLES
    while nes.ppu_time < 3 * nes.frame_end:
        until = min(nes.frame_end, ppu.next_vblank(nes))
        cpu.run(nes, cartridge, until)
        ppu.catch_up(nes, cartridge, min(until, nes.frame_end - 1))
        if nes.nmi_pending:
            nes.nmi_pending = False
            cpu.take_nmi(nes)
