"""The 6502. As in nes-py, an instruction does all its work on its first cycle."""

from arcadeq.kernel import int64, subkernel
from arcadeq.nes import bus, ppu
from arcadeq.nes.decode import CYCLES, INDIRECT, PLUS_X, PLUS_Y, ZERO_PAGE, Op
from arcadeq.nes.state import RAM_SIZE, ROM_START, Cartridge, Console

CARRY, ZERO, NO_IRQ, DECIMAL, BREAK, ALWAYS_SET, OVERFLOW, NEGATIVE = (1 << bit for bit in range(8))
STACK = 0x100
NMI_VECTOR, RESET_VECTOR = 0xFFFA, 0xFFFC
NMI_CYCLES = 7
POLL_CYCLES = 9  # one turn of LDA, AND and a taken branch


@subkernel
def read_word(nes: Console, address: int) -> int:
    """Read a pointer. Its high byte comes from the same page: the 6502 does not carry."""
    high = address & 0xFF00 | (address + 1) & 0xFF
    return int64(nes.memory[address & 0xFFFF]) | int64(nes.memory[high]) << 8


@subkernel
def _push(nes: Console, value: int) -> None:
    nes.memory[STACK | nes.sp & 0xFF] = value
    nes.sp -= 1


@subkernel
def _pull(nes: Console) -> int:
    nes.sp += 1
    return int64(nes.memory[STACK | nes.sp & 0xFF])


@subkernel
def _store(nes: Console, address: int, value: int) -> None:
    if address < RAM_SIZE:
        nes.memory[address & 0x7FF] = value


@subkernel
def _pack_status(status: int, carry: int, result: int) -> int:
    zero = ZERO if result & 0xFF == 0 else 0
    negative = NEGATIVE if result & 0x180 else 0
    return status & (NO_IRQ | DECIMAL | OVERFLOW) | ALWAYS_SET | carry | zero | negative


@subkernel
def _unpack_result(status: int) -> int:
    return (status & NEGATIVE) << 1 | ~status & ZERO


@subkernel
def take_nmi(nes: Console) -> None:
    _push(nes, nes.pc >> 8)
    _push(nes, nes.pc)
    _push(nes, nes.status)
    nes.status |= NO_IRQ
    nes.pc = read_word(nes, NMI_VECTOR)
    nes.next_instruction += NMI_CYCLES


@subkernel
def run(nes: Console, cartridge: Cartridge, until: int) -> None:
    """Run every instruction that starts before the cycle `until`."""
    pc, a, x, y, status, now = nes.pc, nes.a, nes.x, nes.y, nes.status, nes.next_instruction
    carry = status & CARRY
    # The zero and negative flags are kept as the last result: zero if its low byte is, negative if bit 7 or 8 is set.
    result = _unpack_result(status)

    while now < until:
        instruction, started = cartridge.instructions[pc & 0xFFFF], now
        op, mode, address = int64(instruction.op), int64(instruction.mode), int64(instruction.operand)
        pc = int64(instruction.following)
        now += mode & CYCLES

        if mode <= CYCLES:
            value = int64(nes.memory[address])
        else:
            index = x if mode & PLUS_X else y if mode & PLUS_Y else 0
            if mode & INDIRECT:
                if mode & PLUS_X:
                    address, index = (address + x) & 0xFF, 0
                address = read_word(nes, address)
            if mode & ZERO_PAGE:
                address = (address + index) & 0xFF
            else:
                # Crossing a page costs a cycle. nes-py charges it to read-modify-write instructions too.
                now += ((address & 0xFF) + index) >> 8 & (op != Op.STA)
                address = (address + index) & 0xFFFF

            if not RAM_SIZE <= address < ROM_START:
                value = int64(nes.memory[address & 0xFFFF])
            elif op <= Op.STY:
                now += bus.write(nes, cartridge, started, address, a if op == Op.STA else x if op == Op.STX else y)
                continue
            else:
                value = bus.read(nes, cartridge, started, address)

        branch = False
        if op == Op.LDA:
            a = result = value
        elif op == Op.STA:
            _store(nes, address, a)
        elif op == Op.LDX:
            x = result = value
        elif op == Op.STX:
            _store(nes, address, x)
        elif op == Op.LDY:
            y = result = value
        elif op == Op.STY:
            _store(nes, address, y)
        elif op == Op.ORA:
            a = result = a | value
        elif op == Op.AND:
            a = result = a & value
        elif op == Op.EOR:
            a = result = a ^ value
        elif op == Op.ADC or op == Op.SBC:
            if op == Op.SBC:
                value ^= 0xFF
            total = a + value + carry
            status = status & ~OVERFLOW | ((a ^ total) & (value ^ total) & 0x80) >> 1
            carry = total >> 8
            a = result = total & 0xFF
        elif op == Op.CMP:
            carry, result = int64(a >= value), (a - value) & 0xFF
        elif op == Op.CPX:
            carry, result = int64(x >= value), (x - value) & 0xFF
        elif op == Op.CPY:
            carry, result = int64(y >= value), (y - value) & 0xFF
        elif op == Op.BIT:
            status = status & ~OVERFLOW | value & OVERFLOW
            result = a & value | (value & NEGATIVE) << 1
        elif op == Op.INC:
            result = (value + 1) & 0xFF
            _store(nes, address, result)
        elif op == Op.DEC:
            result = (value - 1) & 0xFF
            _store(nes, address, result)
        elif op == Op.ASL:
            carry, result = value >> 7, value << 1 & 0xFF
            _store(nes, address, result)
        elif op == Op.LSR:
            carry, result = value & 1, value >> 1
            _store(nes, address, result)
        elif op == Op.ROL:
            carry, result = value >> 7, value << 1 & 0xFF | carry
            _store(nes, address, result)
        elif op == Op.ROR:
            carry, result = value & 1, value >> 1 | carry << 7
            _store(nes, address, result)
        elif op == Op.ASL_A:
            carry, result = a >> 7, a << 1 & 0xFF
            a = result
        elif op == Op.LSR_A:
            carry, result = a & 1, a >> 1
            a = result
        elif op == Op.ROL_A:
            carry, result = a >> 7, a << 1 & 0xFF | carry
            a = result
        elif op == Op.ROR_A:
            carry, result = a & 1, a >> 1 | carry << 7
            a = result
        elif op == Op.BNE:
            branch = result & 0xFF != 0
        elif op == Op.BEQ:
            branch = result & 0xFF == 0
        elif op == Op.BPL:
            branch = result & 0x180 == 0
        elif op == Op.BMI:
            branch = result & 0x180 != 0
        elif op == Op.BCC:
            branch = carry == 0
        elif op == Op.BCS:
            branch = carry != 0
        elif op == Op.BVC:
            branch = status & OVERFLOW == 0
        elif op == Op.BVS:
            branch = status & OVERFLOW != 0
        elif op == Op.JMP:
            pc = address
        elif op == Op.JMP_INDIRECT:
            pc = read_word(nes, address)
        elif op == Op.JSR:
            _push(nes, (pc - 1) >> 8)
            _push(nes, pc - 1)
            pc = address
        elif op == Op.RTS:
            pc = (_pull(nes) | _pull(nes) << 8) + 1
        elif op == Op.RTI or op == Op.PLP:
            status = _pull(nes)
            carry, result = status & CARRY, _unpack_result(status)
            if op == Op.RTI:
                pc = _pull(nes) | _pull(nes) << 8
        elif op == Op.INX:
            x = result = (x + 1) & 0xFF
        elif op == Op.INY:
            y = result = (y + 1) & 0xFF
        elif op == Op.DEX:
            x = result = (x - 1) & 0xFF
        elif op == Op.DEY:
            y = result = (y - 1) & 0xFF
        elif op == Op.TAX:
            x = result = a
        elif op == Op.TAY:
            y = result = a
        elif op == Op.TXA:
            a = result = x
        elif op == Op.TYA:
            a = result = y
        elif op == Op.TSX:
            x = result = nes.sp & 0xFF
        elif op == Op.TXS:
            nes.sp = x
        elif op == Op.PHA:
            _push(nes, a)
        elif op == Op.PLA:
            a = result = _pull(nes)
        elif op == Op.PHP:
            _push(nes, _pack_status(status, carry, result) | BREAK)
        elif op == Op.CLC:
            carry = 0
        elif op == Op.SEC:
            carry = 1
        elif op == Op.CLV:
            status &= ~OVERFLOW
        elif op == Op.CLI:
            status &= ~NO_IRQ
        elif op == Op.SEI:
            status |= NO_IRQ
        elif op == Op.CLD:
            status &= ~DECIMAL
        elif op == Op.SED:
            status |= DECIMAL
        elif op == Op.IDLE:
            pc = address
            now += max(0, until - now + 2) // 3 * 3
        elif op == Op.POLL:
            a = result = value
            waits_for_hit = nes.memory[(pc + 2) & 0xFFFF] == 0xF0
            if nes.sprite_zero_hit != waits_for_hit and value < 0x80:
                # Skip the turns that would read this same value again.
                unchanged_until = min(until, ppu.next_status_change(nes))
                now += max(0, unchanged_until - 1 - started) // POLL_CYCLES * POLL_CYCLES

        if branch:
            # Hardware charges one cycle for a new page; nes-py charges two.
            now += 3 if (pc ^ address) & 0xFF00 else 1
            pc = address

    nes.pc, nes.a, nes.x, nes.y, nes.next_instruction = pc, a, x, y, now
    nes.status = _pack_status(status, carry, result)
