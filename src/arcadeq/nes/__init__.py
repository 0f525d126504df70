"""A NES core in Numba that runs Super Mario Bros. exactly as nes-py 9.0.1 does, timing quirks included.

It has what that one cartridge needs: no sound, no mapper, no 8x16 sprites, no unofficial opcodes.
"""
