"""The Q-network: a torso, a hidden layer that also sees the previous action and the position, and a head."""

from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import nn

from arcadeq.agent.graphs import Graphed
from arcadeq.agent.hardware import Hardware, choose_hardware
from arcadeq.agent.head import Head, Histogram
from arcadeq.agent.torsos import TORSOS
from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels
from arcadeq.games.observations import NO_ACTION
from arcadeq.games.position import pictures, read_positions


class Inputs(NamedTuple):
    pictures: torch.Tensor
    """Still bytes. Widening them just before the first layer keeps them in the CPU's cache."""
    previous_actions: torch.Tensor
    positions: torch.Tensor | None
    """(batch, 1), from about -1 to 1."""


class QNetwork(nn.Module):
    def __init__(self, blueprint: Blueprint, hardware: Hardware) -> None:
        super().__init__()
        self._settings, self._hardware = blueprint.settings.agent, hardware
        self._background = 0 if self._settings.silhouettes else blueprint.game.background
        actions, bins = len(blueprint.game.actions), self._settings.value_bins
        self.torso = TORSOS[self._settings.network](self._settings.frame_stack)
        blank = torch.from_numpy(pictures(np.zeros((1, *blueprint.stack_shape), np.uint8)))
        features, units = self.torso(self.torso.prepare(blank, 0, torch.float32)).numel(), self.torso.hidden_units
        self.feature_norm = nn.LayerNorm(features)
        self.hidden = nn.Linear(features, units)
        # A jump needs A to be released first, and no pixel shows that it is held.
        self.previous_action = nn.Embedding(actions + 1, units) if self._settings.previous_action else None
        self.position = nn.Linear(1, units, bias=False) if self._settings.position else None
        self._position_span = blueprint.game.position_span
        self.hidden_norm = nn.LayerNorm(units)
        self.head, self.histogram = Head(units, blueprint), Histogram(bins) if bins else None
        # bf16 is too coarse for the gaps between Q-values, but not for the logits of a histogram.
        self._head_in_bf16 = hardware.bf16 and bins > 0
        if self.previous_action:
            self.previous_action.weight.data *= 0.1
        self.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def freeze(self) -> Self:
        """Give up learning, and store weights in the precision that they are used in. Q-values stay the same."""
        if self._hardware.bf16:
            self.torso.bfloat16()
            self.hidden.bfloat16()
        if self._head_in_bf16:
            for parameter in self.head.parameters():
                parameter.data = parameter.data.bfloat16()
        return self.requires_grad_(False)

    def prepare(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> Inputs:
        upload, positions = self._hardware.upload, None
        if self.position:
            positions = upload((read_positions(stacks)[:, None] * (2 / self._position_span) - 1).astype(np.float32))
        return Inputs(upload(np.ascontiguousarray(pictures(stacks))), upload(previous_actions - NO_ACTION), positions)

    def forward(self, inputs: Inputs) -> torch.Tensor:
        """Q-values, (batch, actions)."""
        return self.values(self.outputs(inputs))

    def values(self, outputs: torch.Tensor) -> torch.Tensor:
        return self.histogram.mean(outputs) if self.histogram else outputs[..., 0]

    def outputs(self, inputs: Inputs) -> torch.Tensor:
        """The head's."""
        dtype = torch.bfloat16 if self._hardware.bf16 else torch.float32
        pixels = self.torso.prepare(inputs.pictures, self._background, dtype)
        with torch.autocast(self._hardware.device.type, torch.bfloat16, enabled=self._hardware.bf16):
            features = self.torso(pixels).permute(0, 2, 3, 1).flatten(1)
            hidden = self.hidden(self.feature_norm(features))
        hidden = hidden.float()
        if self.previous_action:
            hidden = hidden + self.previous_action(inputs.previous_actions)
        if self.position:
            hidden = hidden + self.position(inputs.positions)
        with torch.autocast(self._hardware.device.type, torch.bfloat16, enabled=self._head_in_bf16):
            outputs: torch.Tensor = self.head(self.hidden_norm(hidden).relu())
        return outputs


class FrozenNetwork:
    """A network as a `Predictor`."""

    def __init__(self, blueprint: Blueprint) -> None:
        hardware = choose_hardware(blueprint.settings.compute)
        self._network, self._pads = QNetwork(blueprint, hardware).freeze(), hardware.device.type == "cuda"
        self._forward = Graphed(self._network, hardware.device)

    def load(self, weights: bytes) -> None:
        self._network.load_state_dict(safetensors.torch.load(weights))

    @torch.inference_mode()
    def q_values(self, stacks: Pixels, previous_actions: NDArray[np.int32]) -> NDArray[np.float32]:
        count = len(stacks)
        if self._pads:  # to a power of two, so that a few graphs serve every size
            rows = np.arange(max(64, 1 << (count - 1).bit_length())) % count
            stacks, previous_actions = stacks[rows], previous_actions[rows]
        q_values: NDArray[np.float32] = self._forward(self._network.prepare(stacks, previous_actions)).cpu().numpy()
        return q_values[:count]
