"""The NES palette, as nes-py shows it."""

import numpy as np

_RGB = bytes.fromhex(
    "7c7c7c 0000fc 0000bc 4428bc 940084 a80020 a81000 881400 503000 007800 006800 005800 004058 000000 000000"
    "000000 bcbcbc 0078f8 0058f8 6844fc d800cc e40058 f83800 e45c10 ac7c00 00b800 00a800 00a844 008888 000000"
    "000000 000000 f8f8f8 3cbcfc 6888fc 9878f8 f878f8 f85898 f87858 fca044 f8b800 b8f818 58d854 58f898 00e8d8"
    "787878 000000 000000 fcfcfc a4e4fc b8b8f8 d8b8f8 f8b8f8 f8a4c0 f0d0b0 fce0a8 f8d878 d8f878 b8f8b8 b8f8d8"
    "00fcfc f8d8f8 000000 000000"
)
COLOURS = np.frombuffer(_RGB * 4, np.uint8).reshape(256, 3)
"""The RGB of each value of a screen pixel, whatever its two flags."""
