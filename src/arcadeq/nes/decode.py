"""Decodes the instruction at every ROM address ahead of time."""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.nes.state import INSTRUCTION, RAM_SIZE, ROM_START

# A mode holds the cycles and these flags. Most instructions have none, and take the CPU's short path.
CYCLES = 7
PLUS_X, PLUS_Y, ZERO_PAGE, INDIRECT, ON_BUS = (8 << bit for bit in range(5))


class Op(enum.IntEnum):
    """The 6502's operations. Stores come first, so that one comparison finds them."""

    STA, STX, STY, LDA, LDX, LDY, ORA, AND, EOR, ADC, SBC, CMP, CPX, CPY, BIT = range(15)
    INC, DEC, ASL, LSR, ROL, ROR, ASL_A, LSR_A, ROL_A, ROR_A = range(15, 25)
    BPL, BMI, BVC, BVS, BCC, BCS, BNE, BEQ, JMP, JMP_INDIRECT, JSR, RTS, RTI = range(25, 38)
    INX, INY, DEX, DEY, TAX, TAY, TXA, TYA, TSX, TXS, PHA, PLA, PHP, PLP = range(38, 52)
    CLC, SEC, CLV, CLI, SEI, CLD, SED, NOP = range(52, 60)
    # Ours: a jump to itself, and the `LDA $2002` of a loop that waits for the sprite-0 flag to change.
    IDLE, POLL = range(60, 62)


# Addressing modes: length, cycles of a read, and indexing.
_MODES = {
    "#": (2, 2, 0),
    "zp": (2, 3, 0),
    "zp,x": (2, 4, ZERO_PAGE | PLUS_X),
    "zp,y": (2, 4, ZERO_PAGE | PLUS_Y),
    "abs": (3, 4, 0),
    "abs,x": (3, 4, PLUS_X),
    "abs,y": (3, 4, PLUS_Y),
    "(zp,x)": (2, 6, INDIRECT | PLUS_X),
    "(zp),y": (2, 5, INDIRECT | PLUS_Y),
}
_ARITHMETIC = {"(zp,x)": 1, "zp": 5, "#": 9, "abs": 13, "(zp),y": 17, "zp,x": 21, "abs,y": 25, "abs,x": 29}
_MODIFY = {"zp": 6, "abs": 14, "zp,x": 22, "abs,x": 30}
_OTHER_ACCESSES = {
    Op.LDX: {"#": 0xA2, "zp": 0xA6, "abs": 0xAE, "zp,y": 0xB6, "abs,y": 0xBE},
    Op.LDY: {"#": 0xA0, "zp": 0xA4, "abs": 0xAC, "zp,x": 0xB4, "abs,x": 0xBC},
    Op.STX: {"zp": 0x86, "abs": 0x8E, "zp,y": 0x96},
    Op.STY: {"zp": 0x84, "abs": 0x8C, "zp,x": 0x94},
    Op.CPX: {"#": 0xE0, "zp": 0xE4, "abs": 0xEC},
    Op.CPY: {"#": 0xC0, "zp": 0xC4, "abs": 0xCC},
    Op.BIT: {"zp": 0x24, "abs": 0x2C},
}
_BRANCHES = (Op.BPL, Op.BMI, Op.BVC, Op.BVS, Op.BCC, Op.BCS, Op.BNE, Op.BEQ)
_JUMPS = {0x4C: (Op.JMP, 3), 0x6C: (Op.JMP_INDIRECT, 5), 0x20: (Op.JSR, 6)}
_STACK = {0x60: (Op.RTS, 6), 0x40: (Op.RTI, 6), 0x48: (Op.PHA, 3), 0x68: (Op.PLA, 4), 0x08: (Op.PHP, 3),
          0x28: (Op.PLP, 4)}  # fmt: skip
_TWO_CYCLES = {
    0x0A: Op.ASL_A, 0x2A: Op.ROL_A, 0x4A: Op.LSR_A, 0x6A: Op.ROR_A, 0xE8: Op.INX, 0xC8: Op.INY,
    0xCA: Op.DEX, 0x88: Op.DEY, 0xAA: Op.TAX, 0xA8: Op.TAY, 0x8A: Op.TXA, 0x98: Op.TYA, 0xBA: Op.TSX,
    0x9A: Op.TXS, 0x18: Op.CLC, 0x38: Op.SEC, 0xB8: Op.CLV, 0x58: Op.CLI, 0x78: Op.SEI, 0xD8: Op.CLD,
    0xF8: Op.SED,
}  # fmt: skip
_POLL = bytes.fromhex("ad 02 20 29 40")  # LDA $2002; AND #$40; then a BEQ or BNE back to the LDA
_POLL_ENDS = (bytes.fromhex("f0 f9"), bytes.fromhex("d0 f9"))


def _opcodes() -> dict[int, tuple[Op, str, int, int, int]]:
    """Each opcode's operation, mode, length, cycles and indexing."""
    accesses = dict(_OTHER_ACCESSES)
    for row, op in enumerate((Op.ORA, Op.AND, Op.EOR, Op.ADC, Op.STA, Op.LDA, Op.CMP, Op.SBC)):
        accesses[op] = {mode: 32 * row + column for mode, column in _ARITHMETIC.items()}
    modifiers = {Op.ASL: 0, Op.ROL: 1, Op.LSR: 2, Op.ROR: 3, Op.DEC: 6, Op.INC: 7}
    for op, row in modifiers.items():
        accesses[op] = {mode: 32 * row + column for mode, column in _MODIFY.items()}

    table = {}
    for op, modes in accesses.items():
        for mode, opcode in modes.items():
            length, cycles, indexing = _MODES[mode]
            if op in modifiers:
                cycles += 2
            if (op in modifiers or op == Op.STA) and mode in ("abs,x", "abs,y", "(zp),y"):
                cycles += 1  # a write always pays for the page that it might cross
            table[opcode] = (op, mode, length, cycles, indexing)
    table |= {32 * row + 16: (op, "branch", 2, 2, 0) for row, op in enumerate(_BRANCHES)}
    table |= {opcode: (op, "abs", 3, cycles, 0) for opcode, (op, cycles) in _JUMPS.items()}
    table |= {opcode: (op, "", 1, cycles, 0) for opcode, (op, cycles) in _STACK.items()}
    return table | {opcode: (op, "", 1, 2, 0) for opcode, op in _TWO_CYCLES.items()}


def decode(program: bytes) -> NDArray[Any]:
    """An INSTRUCTION for each byte of a 32 KiB program. Unknown opcodes, which only data holds, become NOPs."""
    opcodes = _opcodes()
    instructions = []
    for offset, opcode in enumerate(program):
        op, mode, length, cycles, indexing = opcodes.get(opcode, (Op.NOP, "", 1, 2, 0))
        operand = int.from_bytes(program[offset + 1 : offset + length], "little")
        if mode == "#":  # an ordinary read, of the instruction's own second byte
            operand = ROM_START | (offset + 1) & 0x7FFF
        elif mode == "branch":
            operand = ROM_START | (offset + length + (operand ^ 0x80) - 0x80) & 0x7FFF
        elif opcode == 0x4C and operand == ROM_START + offset:
            op = Op.IDLE
        elif program.startswith(_POLL, offset) and program.startswith(_POLL_ENDS, offset + len(_POLL)):
            op = Op.POLL
        flags = indexing | (ON_BUS if RAM_SIZE <= operand < ROM_START else 0)
        instructions.append((op, cycles | flags, ROM_START | (offset + length) & 0x7FFF, operand))
    return np.array(instructions, INSTRUCTION)
