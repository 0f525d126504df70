"""The convolutional part of each network."""

from collections.abc import Callable

import torch
from torch import nn

from arcadeq.agent.patches import SIDE, centred, to_patches


class Torso(nn.Sequential):
    """Layers from the output of `prepare` to a feature map, both (batch, channels, y, x).

    `prepare` stands apart so that the learner prepares a batch once for both of its networks.
    """

    hidden_units: int
    """The width of the layer that follows."""

    def prepare(self, stacks: torch.Tensor, background: int) -> torch.Tensor:
        return centred(stacks.contiguous(memory_format=torch.channels_last), background)


def _convolution(inputs: int, filters: int, side: int, stride: int = 1) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, filters, side, stride), nn.ReLU(inplace=True)


class Small(Torso):
    """16 filters of 4x4 at stride 4, 32 of 4x4 at stride 2, and 32 of 3x3: a fifth of Nature's arithmetic."""

    hidden_units = 256

    def __init__(self, frames: int) -> None:
        first = _convolution(frames * SIDE * SIDE, 16, 1)  # over patches
        super().__init__(*first, *_convolution(16, 32, 4, 2), *_convolution(32, 32, 3))

    def prepare(self, stacks: torch.Tensor, background: int) -> torch.Tensor:
        return to_patches(stacks, background).permute(0, 3, 1, 2)


class Nature(Torso):
    """The network of Mnih et al., 2015."""

    hidden_units = 512

    def __init__(self, frames: int) -> None:
        super().__init__(*_convolution(frames, 32, 8, 4), *_convolution(32, 64, 4, 2), *_convolution(64, 64, 3))


TORSOS: dict[str, Callable[[int], Torso]] = {"small": Small, "nature": Nature}
