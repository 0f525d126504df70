"""The convolutional part of each network."""

import torch
from torch import nn

from arcadeq.agent.patches import SIDE, centred, to_patches


class Torso(nn.Module):
    """`prepare` turns uint8 stacks into the input of `forward`, which gives (batch, channels, y, x).

    They are apart so that the learner prepares a batch once for both of its networks.
    """

    hidden_units: int
    """The width of the layer that follows."""

    def __init__(self, frames: int) -> None:
        super().__init__()

    def prepare(self, stacks: torch.Tensor, background: int) -> torch.Tensor:
        return centred(stacks.contiguous(memory_format=torch.channels_last), background)


class Small(Torso):
    """16 filters of 4x4 at stride 4, 32 of 4x4 at stride 2, and 32 of 3x3: a fifth of Nature's arithmetic."""

    hidden_units = 256

    def __init__(self, frames: int) -> None:
        super().__init__(frames)
        self.patches = nn.Linear(frames * SIDE * SIDE, 16)
        self.convolutions = nn.Sequential(
            nn.Conv2d(16, 32, 4, stride=2), nn.ReLU(inplace=True), nn.Conv2d(32, 32, 3), nn.ReLU(inplace=True)
        )

    def prepare(self, stacks: torch.Tensor, background: int) -> torch.Tensor:
        return to_patches(stacks, background)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.convolutions(self.patches(patches).relu().permute(0, 3, 1, 2))
        return features


class Nature(Torso):
    """The network of Mnih et al., 2015."""

    hidden_units = 512

    def __init__(self, frames: int) -> None:
        super().__init__(frames)
        self.convolutions = nn.Sequential(
            nn.Conv2d(frames, 32, 8, stride=4),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 64, 4, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(64, 64, 3),
            nn.ReLU(inplace=True),
        )

    def forward(self, stacks: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.convolutions(stacks)
        return features


TORSOS: dict[str, type[Torso]] = {"small": Small, "nature": Nature}
