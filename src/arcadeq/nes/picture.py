"""The PPU's memory, and drawing from it. A pixel is a NES colour (6 bits) and two flags."""

import numpy as np
from numba import uint64

from arcadeq.kernel import int64, subkernel
from arcadeq.nes.state import HEIGHT, SPRITES_PER_LINE, Cartridge, Console

STEP_DOWN, SPRITE_PAGE, BACKGROUND_PAGE, NMI_ENABLED = 0x04, 0x08, 0x10, 0x80  # the control register
BACKGROUND_AT_EDGE, SPRITES_AT_EDGE, SHOW_BACKGROUND, SHOW_SPRITES = 0x02, 0x04, 0x08, 0x10  # the mask
SHOW_BOTH = SHOW_BACKGROUND | SHOW_SPRITES
BEHIND, FLIP_X, FLIP_Y = 0x20, 0x40, 0x80  # a sprite's attributes
SOLID_BACKGROUND, HAS_SPRITE = 0x40, 0x80  # a pixel's flags

# A tile's row is drawn as one 64-bit word. This widens each bit of a pattern byte to a whole byte.
_WIDENED = (np.unpackbits(np.arange(256, dtype=np.uint8)) * np.uint8(0xFF)).view(np.uint64)
_EVERY_BYTE = np.uint64(0x0101010101010101)


@subkernel
def read(nes: Console, cartridge: Cartridge, address: int) -> int:
    address &= 0x3FFF
    if address < 0x2000:
        return int64(cartridge.patterns[address])
    if address < 0x3F00:
        return int64(nes.name_tables[address & 0x7FF])
    return int64(nes.palette[_palette_slot(address)])


@subkernel
def write(nes: Console, address: int, value: int) -> None:
    address &= 0x3FFF
    if address >= 0x3F00:
        nes.palette[_palette_slot(address)] = value & 0x3F
    elif address >= 0x2000:
        nes.name_tables[address & 0x7FF] = value
        nes.top_line_prefetched = False


@subkernel
def _palette_slot(address: int) -> int:
    # Each sprite palette shares its first slot with a background palette.
    return address & (0x1F if address & 3 else 0x0F)


@subkernel
def load_sprites(nes: Console, source: int) -> None:
    """Copy the sprite table from RAM, and list the first eight sprites of each line."""
    page = nes.memory[source & 0x700 :]
    for offset in range(256):
        nes.oam[offset] = page[offset]
    nes.top_line_prefetched = False
    nes.sprite_counts[1:] = 0
    for sprite in range(64):
        top = int64(nes.oam[4 * sprite]) + 1
        for line in range(top, min(top + 8, HEIGHT + 1)):
            count = nes.sprite_counts[line]
            if count < SPRITES_PER_LINE:
                nes.line_sprites[line, count] = sprite
                nes.sprite_counts[line] = count + 1


@subkernel
def carry_sprites_to_top(nes: Console) -> None:
    """nes-py draws line 0 with the sprites that it found for line 240, and prefetches two or more."""
    nes.sprite_counts[0] = nes.sprite_counts[HEIGHT]
    for slot in range(SPRITES_PER_LINE):
        nes.line_sprites[0, slot] = nes.line_sprites[HEIGHT, slot]
    nes.top_line_prefetched = nes.sprite_counts[0] >= 2 and nes.mask & SHOW_SPRITES != 0


@subkernel
def scan(nes: Console, cartridge: Cartridge, left: int, right: int) -> None:
    """Pass over pixels `left` up to `right` of the current line."""
    # The game waits for sprite 0 to touch the background, so its lines are drawn even when nobody looks.
    if nes.drawing or (not nes.sprite_zero_hit and 0 < nes.line - nes.oam[0] <= 8):
        _draw_background(nes, cartridge, left, right)
        if nes.mask & SHOW_SPRITES:
            _draw_sprites(nes, cartridge, left if nes.mask & SPRITES_AT_EDGE else max(left, 8), right)
    if nes.mask & SHOW_BACKGROUND:
        nes.address = _move_right(nes.address, (((nes.fine_x + left) & 7) + right - left) >> 3)


@subkernel
def _move_right(address: int, tiles: int) -> int:
    column = (address & 31) + tiles
    return (address & ~31 | column & 31) ^ (column & 32) << 5


@subkernel
def _is_empty_line(nes: Console, cartridge: Cartridge, pattern_row: int) -> bool:
    """Whether one blank tile fills this row of both name tables, as in much of the sky."""
    start = nes.address & 0x3E0
    first, differences = int64(nes.name_tables[start]), uint64(0)
    eights = nes.name_tables.view(np.uint64)
    for eight in range(start >> 3, (start >> 3) + 4):
        differences |= eights[eight] ^ uint64(first) * _EVERY_BYTE | eights[eight] ^ eights[eight | 0x400 >> 3]
    pattern = pattern_row | first << 4
    return not (differences or cartridge.patterns[pattern] or cartridge.patterns[pattern | 8])


@subkernel
def _draw_background(nes: Console, cartridge: Cartridge, left: int, right: int) -> None:
    backdrop = nes.palette[0]
    pixels = nes.screen[nes.line]
    pattern_row = (nes.control & BACKGROUND_PAGE) << 8 | nes.address >> 12 & 7
    if not nes.mask & SHOW_BACKGROUND or _is_empty_line(nes, cartridge, pattern_row):
        pixels[left:right] = backdrop
        return

    skipped = (nes.fine_x + left) & 7
    address, blank = nes.address, uint64(backdrop) * _EVERY_BYTE
    for tile in range((skipped + right - left + 7) >> 3):
        at = _move_right(address, tile)
        pattern = pattern_row | int64(nes.name_tables[at & 0x7FF]) << 4
        low_bits, high_bits = cartridge.patterns[pattern], cartridge.patterns[pattern | 8]
        row = blank
        if low_bits | high_bits:
            attribute = int64(nes.name_tables[0x3C0 | at & 0x400 | at >> 4 & 0x38 | at >> 2 & 7])
            colours = (attribute >> (at >> 4 & 4 | at & 2) & 3) << 2
            first = uint64(nes.palette[colours | 1] | SOLID_BACKGROUND) * _EVERY_BYTE
            second = uint64(nes.palette[colours | 2] | SOLID_BACKGROUND) * _EVERY_BYTE
            third = uint64(nes.palette[colours | 3] | SOLID_BACKGROUND) * _EVERY_BYTE
            low, high = _WIDENED[low_bits], _WIDENED[high_bits]
            row = (blank & ~low | first & low) & ~high | (second & ~low | third & low) & high
        nes.tile_rows[tile] = row

    drawn, span = nes.tile_rows.view(np.uint8)[skipped:], pixels[left:right]
    for x in range(len(span)):
        span[x] = drawn[x]
    if not nes.mask & BACKGROUND_AT_EDGE:
        pixels[left : min(right, 8)] = backdrop


@subkernel
def _draw_sprites(nes: Console, cartridge: Cartridge, left: int, right: int) -> None:
    line = nes.line
    pixels = nes.screen[line]
    for slot in range(nes.sprite_counts[line]):
        sprite = int64(nes.line_sprites[line, slot])
        top = (int64(nes.oam[4 * sprite]) + 1) & 0xFF
        tile, attributes = int64(nes.oam[4 * sprite + 1]), int64(nes.oam[4 * sprite + 2])
        start = int64(nes.oam[4 * sprite + 3])
        row = line - top
        if line == 0:  # carried over from the bottom; without a prefetch, nes-py's row goes negative
            row = HEIGHT - top if nes.top_line_prefetched else -(top & 7)
        if attributes & FLIP_Y:
            row ^= 7
        pattern = ((nes.control & SPRITE_PAGE) << 9) + 16 * tile + row
        low, high = read(nes, cartridge, pattern), read(nes, cartridge, pattern + 8)

        for x in range(max(left, start), min(right, start + 8)):
            bit = x - start if attributes & FLIP_X else 7 - (x - start)
            colour = low >> bit & 1 | (high >> bit & 1) << 1
            under = pixels[x]
            if colour == 0 or under & HAS_SPRITE:
                continue
            if sprite == 0 and under & SOLID_BACKGROUND:
                nes.sprite_zero_hit = True
            # A sprite behind the background still hides later sprites.
            hidden = attributes & BEHIND and under & SOLID_BACKGROUND
            pixels[x] = HAS_SPRITE | (under if hidden else nes.palette[16 | (attributes & 3) << 2 | colour])
