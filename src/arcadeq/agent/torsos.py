"""The convolutional part of each network."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from arcadeq.agent.patches import SIDE, centred, to_patches


class Torso(nn.Sequential):
    """Layers from the output of `prepare` to a feature map, both (batch, channels, y, x)."""

    hidden_units: int
    """The width of the layer that follows."""

    def prepare(self, stacks: torch.Tensor, background: int, dtype: torch.dtype) -> torch.Tensor:
        return centred(stacks.contiguous(memory_format=torch.channels_last), background, dtype)


class _OverPatches(Torso):
    """Its first layer takes 4x4 patches, over which a 4x4 convolution is a 1x1 one."""

    patch_stride: int

    def prepare(self, stacks: torch.Tensor, background: int, dtype: torch.dtype) -> torch.Tensor:
        return to_patches(stacks, self.patch_stride, background, dtype).permute(0, 3, 1, 2)


class _Rectify(torch.autograd.Function):
    """ReLU in place, on bf16's bits. A float has the sign of the integer with its bits, and those clamp 8x as fast."""

    @staticmethod
    def forward(context: Any, features: torch.Tensor) -> torch.Tensor:
        features.view(torch.int16).clamp_min_(0)
        context.mark_dirty(features)
        context.save_for_backward(features)
        return features

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return torch.ops.aten.threshold_backward(gradient, *context.saved_tensors, 0)


class _ReLU(nn.Module):
    def forward(self, features: torch.Tensor) -> Any:
        return _Rectify.apply(features) if features.dtype == torch.bfloat16 else features.relu_()


def _convolution(inputs: int, filters: int, side: int, stride: int = 1, padding: int = 0) -> list[nn.Module]:
    return [nn.Conv2d(inputs, filters, side, stride, padding), _ReLU()]


class Tiny(_OverPatches):
    """For half-size frames: 32 filters of 4x4 at stride 3, and 32 of 3x3 at stride 2."""

    patch_stride, hidden_units = 3, 256

    def __init__(self, frames: int) -> None:
        super().__init__(*_convolution(frames * SIDE**2, 32, 1), *_convolution(32, 32, 3, 2))


class Small(_OverPatches):
    """16 filters of 4x4 at stride 4, 32 of 4x4 at stride 2, and 32 of 3x3: a fifth of Nature's arithmetic."""

    patch_stride, hidden_units = 4, 256

    def __init__(self, frames: int) -> None:
        first = _convolution(frames * SIDE**2, 16, 1)
        super().__init__(*first, *_convolution(16, 32, 4, 2), *_convolution(32, 32, 3))


class _EightByEight(nn.Conv2d):
    """An 8x8 convolution at stride 4, computed as a 2x2 one over patches."""

    def __init__(self, frames: int, filters: int) -> None:
        super().__init__(frames, filters, 2 * SIDE, SIDE)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        quarters = nn.functional.unfold(self.weight, SIDE, stride=SIDE).unflatten(2, (2, 2))
        return nn.functional.conv2d(input, quarters.contiguous(memory_format=torch.channels_last), self.bias)


class Nature(_OverPatches):
    """The network of Mnih et al., 2015."""

    patch_stride, hidden_units = 4, 512

    def __init__(self, frames: int) -> None:
        first = _EightByEight(frames, 32), _ReLU()
        super().__init__(*first, *_convolution(32, 64, 4, 2), *_convolution(64, 64, 3))


class _Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.relu(features + self.second(self.first(features).relu_()))


class Residual(_OverPatches):
    """For half-size frames and a GPU: three convolutions at stride 2, the last two each with a residual block."""

    patch_stride, hidden_units = 2, 512

    def __init__(self, frames: int) -> None:
        super().__init__(
            *_convolution(frames * SIDE**2, 32, 1),
            *(*_convolution(32, 64, 3, 2, padding=1), _Block(64)),
            *(*_convolution(64, 128, 3, 2, padding=1), _Block(128)),
        )


TORSOS: dict[str, Callable[[int], Torso]] = {"tiny": Tiny, "small": Small, "nature": Nature, "residual": Residual}
