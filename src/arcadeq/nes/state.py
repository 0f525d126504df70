"""The console as one flat record, so that a snapshot is a copy of its first bytes."""

from typing import Any

import numpy as np

type Console = Any
"""One `CONSOLE` record. Kernels reach its fields as attributes, which no type checker can follow."""

type Cartridge = Any
"""One `CARTRIDGE` record, shared by all consoles."""

WIDTH, HEIGHT = 256, 240
RAM_SIZE = 0x800
ROM_START = 0x8000
ADDRESSES = 0x10000

SPRITES_PER_LINE = 8
LINE_TILES = 33  # a line scrolled by part of a tile touches one more than 32

CONSOLE = np.dtype(
    [
        # Time, in CPU cycles and PPU dots since power-on. A cycle is three dots.
        ("frame_end", "i8"),
        ("next_instruction", "i8"),
        ("ppu_time", "i8"),
        # CPU
        *[(register, "i8") for register in ("pc", "a", "x", "y", "sp", "status")],
        ("nmi_pending", "?"),
        # Controller
        ("strobe", "?"),
        ("buttons", "u1"),
        ("unread_buttons", "u1"),
        # PPU
        ("line", "i8"),
        ("dot", "i8"),  # the last dot done on this line
        ("control", "i8"),
        ("mask", "i8"),
        ("address", "i8"),
        ("next_address", "i8"),
        ("fine_x", "i8"),
        ("read_buffer", "u1"),
        ("second_write", "?"),
        ("odd_frame", "?"),
        ("in_vblank", "?"),
        ("sprite_zero_hit", "?"),
        ("top_line_prefetched", "?"),
        ("palette", "u1", 32),
        ("oam", "u1", 256),
        ("name_tables", "u1", 0x800),
        ("sprite_counts", "u1", HEIGHT + 1),
        ("line_sprites", "u1", (HEIGHT + 1, SPRITES_PER_LINE)),
        # RAM comes first in memory, and a snapshot ends with it. A copy of the ROM follows.
        ("memory", "u1", ADDRESSES),
        ("drawing", "?"),
        ("screen", "u1", (HEIGHT, WIDTH)),
        ("tile_rows", "u8", LINE_TILES),
    ],
    align=True,
)
assert CONSOLE.fields is not None
SNAPSHOT_SIZE: int = CONSOLE.fields["memory"][1] + RAM_SIZE

INSTRUCTION = np.dtype([("op", "u2"), ("mode", "u2"), ("following", "u2"), ("operand", "u2")])
"""See `decode`."""
CARTRIDGE = np.dtype([("instructions", INSTRUCTION, ADDRESSES), ("patterns", "u1", 0x2000)])
