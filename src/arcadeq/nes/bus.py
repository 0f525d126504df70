"""What the CPU finds between RAM and ROM: the PPU's registers and the controller."""

from arcadeq.kernel import int64, subkernel
from arcadeq.nes import picture, ppu
from arcadeq.nes.state import Cartridge, Console

CONTROL, MASK, STATUS, SCROLL, ADDRESS, DATA = 0x2000, 0x2001, 0x2002, 0x2005, 0x2006, 0x2007
OAM_DMA, CONTROLLER_1, CONTROLLER_2 = 0x4014, 0x4016, 0x4017
OPEN_BUS = 0x40
DMA_CYCLES = 513


@subkernel
def read(nes: Console, cartridge: Cartridge, cycle: int, address: int) -> int:
    if address == CONTROLLER_1:
        if nes.strobe:
            return OPEN_BUS | int64(nes.buttons) & 1
        bit = int64(nes.unread_buttons) & 1
        nes.unread_buttons >>= 1
        return OPEN_BUS | bit
    if address == CONTROLLER_2:
        return OPEN_BUS
    if address < CONTROL:
        return int64(nes.memory[address & 0x7FF])

    ppu.catch_up(nes, cartridge, cycle)
    value = 0
    if address == STATUS:
        value = int64(nes.in_vblank) << 7 | int64(nes.sprite_zero_hit) << 6
        nes.in_vblank = nes.second_write = False
    elif address == DATA:
        # Reads lag by one. The game reads only patterns here, never the palette, which would not lag.
        value, nes.read_buffer = int64(nes.read_buffer), picture.read(nes, cartridge, nes.address)
        _advance_address(nes)
    return value


@subkernel
def write(nes: Console, cartridge: Cartridge, cycle: int, address: int, value: int) -> int:
    """Write, and return the cycles for which that stalls the CPU."""
    if address < CONTROL:
        nes.memory[address & 0x7FF] = value
    elif address == CONTROLLER_1:
        nes.strobe = value & 1
        if not nes.strobe:
            nes.unread_buttons = nes.buttons
    elif address <= DATA:
        ppu.catch_up(nes, cartridge, cycle)
        _write_ppu_register(nes, address, value)
    elif address == OAM_DMA:
        ppu.catch_up(nes, cartridge, cycle)
        picture.load_sprites(nes, value << 8)
        return DMA_CYCLES + ((cycle + 1) & 1)
    return 0


@subkernel
def _write_ppu_register(nes: Console, register: int, value: int) -> None:
    # Scroll and address share `next_address`: fine y (3 bits), name table (2), tile row (5), tile column (5).
    if register == CONTROL:
        nes.control, nes.top_line_prefetched = value, False
        nes.next_address = nes.next_address & ~0x0C00 | (value & 3) << 10
    elif register == MASK:
        nes.mask, nes.top_line_prefetched = value, False
    elif register == SCROLL:
        if nes.second_write:
            nes.next_address = nes.next_address & ~0x73E0 | (value & 7) << 12 | value >> 3 << 5
        else:
            nes.next_address, nes.fine_x = nes.next_address & ~0x001F | value >> 3, value & 7
        nes.second_write = not nes.second_write
    elif register == ADDRESS:
        if nes.second_write:
            nes.address = nes.next_address = nes.next_address & 0xFF00 | value
        else:
            nes.next_address = nes.next_address & 0x00FF | (value & 0x3F) << 8
        nes.second_write = not nes.second_write
    elif register == DATA:
        picture.write(nes, nes.address, value)
        _advance_address(nes)


@subkernel
def _advance_address(nes: Console) -> None:
    nes.address = (nes.address + (32 if nes.control & picture.STEP_DOWN else 1)) & 0xFFFF
