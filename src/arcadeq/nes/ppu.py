"""The PPU's timing. It lags behind the CPU, and catches up a line at a time when someone looks."""

from arcadeq.kernel import int64, subkernel
from arcadeq.nes import picture
from arcadeq.nes.picture import NMI_ENABLED, SHOW_BACKGROUND, SHOW_BOTH
from arcadeq.nes.state import HEIGHT, WIDTH, Cartridge, Console

DOTS = 341  # numbered from 1; pixel x is dot x + 1
LINES = 262
VBLANK_LINE, PRE_RENDER_LINE = 241, 261
HORIZONTAL_BITS, VERTICAL_BITS = 0x041F, 0x7BE0


@subkernel
def catch_up(nes: Console, cartridge: Cartridge, cycle: int) -> None:
    """Run through this CPU cycle's three dots, which come before its instruction."""
    target = 3 * (cycle + 1)
    while nes.ppu_time < target:
        rendering = nes.mask & SHOW_BOTH == SHOW_BOTH
        if rendering and nes.dot == 0 and nes.sprite_zero_hit and not nes.drawing:
            _skip_lines(nes, min(HEIGHT - 1 - nes.line, (target - nes.ppu_time - 1) // DOTS))
        line, done = nes.line, nes.dot
        # Odd frames drop the last dot before the picture.
        short = line == PRE_RENDER_LINE and nes.odd_frame and rendering and done < DOTS - 1
        last = DOTS - 1 if short else DOTS
        reach = min(last, done + target - nes.ppu_time)

        if line < HEIGHT:
            if done < WIDTH:
                picture.scan(nes, cartridge, done, min(reach, WIDTH))
            if done < 257 <= reach and nes.mask & SHOW_BACKGROUND:
                _move_down(nes, int64(1))
        elif line == VBLANK_LINE and done < 1 <= reach:
            nes.in_vblank = True
            nes.nmi_pending = nes.control & NMI_ENABLED != 0
        elif line == PRE_RENDER_LINE:
            if done < 1 <= reach:
                nes.in_vblank = nes.sprite_zero_hit = False
            if rendering and done < 304 and reach > 280:
                nes.address = nes.address & ~VERTICAL_BITS | nes.next_address & VERTICAL_BITS
        if rendering and done < 258 <= reach and (line < HEIGHT or line == PRE_RENDER_LINE):
            nes.address = nes.address & ~HORIZONTAL_BITS | nes.next_address & HORIZONTAL_BITS

        nes.ppu_time += reach - done
        nes.dot = reach
        if reach == last:
            nes.line, nes.dot = (line + 1 if line < PRE_RENDER_LINE else 0), 0
            if nes.line == HEIGHT:
                picture.carry_sprites_to_top(nes)
            elif nes.line == PRE_RENDER_LINE:
                nes.odd_frame = not nes.odd_frame


@subkernel
def _skip_lines(nes: Console, lines: int) -> None:
    """Whole lines that nobody sees change only the scroll."""
    if lines > 0:
        _move_down(nes, lines)
        nes.address = nes.address & ~HORIZONTAL_BITS | nes.next_address & HORIZONTAL_BITS
        nes.line += lines
        nes.ppu_time += lines * DOTS


@subkernel
def _move_down(nes: Console, lines: int) -> None:
    """By at most a screen."""
    before = nes.address >> 2 & 0xF8 | nes.address >> 12 & 7
    y = before + lines
    if before < HEIGHT <= y:  # the last two rows of tiles hold attributes, so the next name table starts here
        y -= HEIGHT
        nes.address ^= 0x0800
    nes.address = nes.address & ~0x73E0 | (y & 0xF8) << 2 | (y & 7) << 12


@subkernel
def next_vblank(nes: Console) -> int:
    return _earliest_cycle(nes, VBLANK_LINE, 1)


@subkernel
def next_status_change(nes: Console) -> int:
    """A cycle before which the status register keeps its value."""
    cycle = min(next_vblank(nes), _earliest_cycle(nes, PRE_RENDER_LINE, 1))
    if nes.sprite_zero_hit:
        return cycle
    top, left = int64(nes.oam[0]) + 1, int64(nes.oam[3])
    line = nes.line if nes.dot < left + 8 else nes.line + 1
    if not top <= line < top + 8:
        line = top
    dot = max(left, nes.dot) + 1 if line == nes.line else left + 1
    return min(cycle, _earliest_cycle(nes, line, dot))


@subkernel
def _earliest_cycle(nes: Console, line: int, dot: int) -> int:
    """The CPU cycle that next runs this dot, or one before it if a dot on the way might be dropped."""
    dots = (line - nes.line) * DOTS + dot - nes.dot
    if dots <= 0:
        dots += LINES * DOTS - 1
    return int64(nes.ppu_time + dots - 1) // 3
