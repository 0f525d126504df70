"""Frame stacks as rows of 4x4 patches, which turns a 4x4 convolution of stride 4 into one matrix product.

On a CPU, converting and reordering the pixels in torch would cost more than that whole layer.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from arcadeq.games.game import Pixels
from arcadeq.kernel import kernel

SIDE = 4
GRAY_SCALE = 1 / 64
"""A power of two, so that every centred gray level is exact in bf16."""


def centred(stacks: torch.Tensor, background: int) -> torch.Tensor:
    return (stacks.to(torch.bfloat16) - background) * GRAY_SCALE


def to_patches(stacks: torch.Tensor, background: int) -> torch.Tensor:
    """From uint8 (batch, frames, y, x) to `centred` (batch, y / 4, x / 4, frames * 16)."""
    batch, frames, size, _ = stacks.shape
    across = size // SIDE
    stacks = stacks[..., : across * SIDE, : across * SIDE].contiguous()
    if stacks.device.type != "cpu":
        return to_patches_in_torch(stacks, background)
    patches = torch.empty((batch, across, across, frames * SIDE * SIDE), dtype=torch.bfloat16)
    strips = stacks.numpy().view(np.uint32).reshape(batch, frames, across, SIDE, across)
    band = np.empty(across * frames * SIDE, np.uint32)
    bits = patches.view(torch.int16).numpy().reshape(batch, across, -1)
    _fill_patches(strips, background, band, band.view(np.uint8), bits)
    return patches


def to_patches_in_torch(stacks: torch.Tensor, background: int) -> torch.Tensor:
    return centred(torch.nn.functional.pixel_unshuffle(stacks, SIDE).permute(0, 2, 3, 1).contiguous(), background)


@kernel
def _fill_patches(
    strips: NDArray[np.uint32], background: int, band: NDArray[np.uint32], pixels: Pixels, bits: NDArray[np.int16]
) -> None:
    """A strip is four pixels side by side. `band` and `pixels` are one scratch row of patches."""
    batch, frames, across = strips.shape[:3]
    for sample in range(batch):
        for y in range(across):
            for frame in range(frames):
                source = strips[sample, frame, y]
                for x in range(across):
                    for line in range(SIDE):
                        band[np.uint64((x * frames + frame) * SIDE + line)] = source[line, x]
            target = bits[sample, y]
            for index in range(len(target)):
                value = (np.float32(pixels[index]) - np.float32(background)) * np.float32(GRAY_SCALE)
                target[index] = np.float32(value).view(np.int32) >> 16  # bf16 is a float's upper half
