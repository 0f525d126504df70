"""Frame stacks as rows of 4x4 patches, which turns a network's first convolution into one matrix product.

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


def centred(stacks: torch.Tensor, background: int, dtype: torch.dtype) -> torch.Tensor:
    return (stacks.to(dtype) - background) * GRAY_SCALE


def to_patches(stacks: torch.Tensor, stride: int, background: int, dtype: torch.dtype) -> torch.Tensor:
    """From uint8 (batch, frames, y, x) to `centred` (batch, patch y, patch x, frames * 16)."""
    if stacks.device.type != "cpu":
        return to_patches_in_torch(stacks, stride, background, dtype)
    pixels = stacks.contiguous().numpy()
    batch, frames, size, _ = pixels.shape
    across = (size - SIDE) // stride + 1
    patches = torch.empty((batch, across, across, frames * SIDE * SIDE), dtype=dtype)
    strips = np.ndarray((batch, frames, size, across), np.uint32, pixels, 0, (*pixels.strides[:3], stride))
    strips.flags.writeable = False  # as a request's bytes are, so that one compiled kernel serves all
    band = np.empty(across * frames * SIDE, np.uint32)
    bits = patches.view(torch.int16 if dtype == torch.bfloat16 else torch.int32).numpy().reshape(batch, across, -1)
    _fill_patches(strips, stride, background, band, band.view(np.uint8), bits)
    return patches


def to_patches_in_torch(stacks: torch.Tensor, stride: int, background: int, dtype: torch.dtype) -> torch.Tensor:
    windows = stacks.unfold(2, SIDE, stride).unfold(3, SIDE, stride)
    return centred(windows.permute(0, 2, 3, 1, 4, 5).flatten(3), background, dtype)


@kernel
def _fill_patches(
    strips: NDArray[np.uint32],
    stride: int,
    background: int,
    band: NDArray[np.uint32],
    pixels: Pixels,
    bits: NDArray[np.signedinteger],
) -> None:
    """A strip is four pixels side by side. `band` and `pixels` are one scratch row of patches."""
    batch, frames, _, across = strips.shape
    dropped_bits = 32 - 8 * bits.itemsize  # bf16 is a float's upper half
    for sample in range(batch):
        for y in range(across):
            for frame in range(frames):
                source = strips[sample, frame, y * stride :]
                for x in range(across):
                    for line in range(SIDE):
                        band[np.uint64((x * frames + frame) * SIDE + line)] = source[line, x]
            target = bits[sample, y]
            for index in range(len(target)):
                value = (np.float32(pixels[index]) - np.float32(background)) * np.float32(GRAY_SCALE)
                target[index] = np.float32(value).view(np.int32) >> dropped_bits
