"""A network's last layer: from hidden units to each action's value, as a number or as a histogram."""

import math

import torch
from torch import nn

from arcadeq.blueprint import Blueprint

FIRST_RANGE = -3.0, 10.0
"""Of a histogram. It suits Mario's default rewards, and widens for any others."""
WIDENING = 0.01
"""The most that it widens in one update, as a share of itself. That moves every value, so the network must keep up."""
BLUR = 0.75
"""The standard deviation of a target, in bins."""


class Head(nn.Linear):
    """Each action's output is a fixed mix of learned terms, so that actions can learn from each other."""

    mix: torch.Tensor

    def __init__(self, units: int, blueprint: Blueprint) -> None:
        mix, self._outputs = _mix(blueprint), blueprint.settings.agent.value_bins or 1
        super().__init__(units, mix.shape[1] * self._outputs)
        self.register_buffer("mix", mix, persistent=False)
        with torch.no_grad():
            self.weight *= 0.1
            self.bias.zero_()

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """(batch, actions, bins or 1)."""
        terms = super().forward(input).float().unflatten(1, (-1, self._outputs))
        with torch.autocast(terms.device.type, enabled=False):
            return torch.matmul(self.mix, terms)


def _mix(blueprint: Blueprint) -> torch.Tensor:
    """(actions, terms): the state's value, each action's own term, and one for each button that it holds."""
    agent, game = blueprint.settings.agent, blueprint.game
    mix = torch.eye(len(game.actions))
    if agent.button_terms and game.buttons:
        held = torch.tensor(game.buttons)[:, None] >> torch.arange(8) & 1
        mix = torch.cat([mix, held[:, held.sum(0) > 1]], 1)
    return torch.cat([torch.ones(len(mix), 1), mix - mix.mean(0)], 1) if agent.dueling else mix


class Histogram(nn.Module):
    """Values as even bins, which are learned by classification: the HL-Gauss loss of Imani and White (2018)."""

    range: torch.Tensor
    edges: torch.Tensor

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.register_buffer("range", torch.tensor(FIRST_RANGE))
        self.register_buffer("edges", torch.arange(bins + 1.0), persistent=False)
        self._bins = bins

    def mean(self, logits: torch.Tensor) -> torch.Tensor:
        low, high = self.range.unbind()
        return low + (high - low) / self._bins * (torch.matmul(logits.softmax(-1), self.edges[1:]) - 0.5)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """From (batch, bins) and (batch, 1), to (batch, 1)."""
        low, high = self.range
        in_bins = ((targets - low) * self._bins / (high - low)).clamp(0.5, self._bins - 0.5)
        shares = torch.erf((self.edges - in_bins) / (BLUR * math.sqrt(2))).diff()
        return -(shares * logits.log_softmax(1)).sum(1, keepdim=True) / shares.sum(1, keepdim=True)

    def widen(self, lowest: float, highest: float) -> None:
        """Move toward a range that holds these values, with a bin to spare."""
        low, high = self.range.tolist()
        spare, most = (high - low) / self._bins, (high - low) * WIDENING
        wider = min(low, max(lowest - spare, low - most)), max(high, min(highest + spare, high + most))
        if wider != (low, high):
            self.range.copy_(torch.tensor(wider))
