"""Deep Q-learning: the learner's core."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch.nn.functional import huber_loss, mse_loss

from arcadeq.agent.graphs import Graphed
from arcadeq.agent.hardware import choose_hardware
from arcadeq.agent.network import Inputs, QNetwork
from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Pixels
from arcadeq_learner.adam import Adam
from arcadeq_learner.algorithm import Update

MAX_FAILURES = 100


class Batch(NamedTuple):
    """n-step transitions, from `state` to `last_state`."""

    state: Inputs
    action: torch.Tensor
    reward: torch.Tensor
    discount: torch.Tensor
    last_state: Inputs
    weight: torch.Tensor
    imitated: torch.Tensor


class DQN:
    def __init__(self, blueprint: Blueprint) -> None:
        self._settings, self.hardware = (blueprint.settings.learner, choose_hardware(blueprint.settings.compute))
        torch.manual_seed(blueprint.settings.run.seed)
        self.online = QNetwork(blueprint, self.hardware)
        self.target = copy.deepcopy(self.online).freeze()
        self._optimizer, self._imitates = Adam(self.online), blueprint.settings.actor.guides > 0
        self._learn = Graphed(self._descend, self.hardware.device)
        self.updates = self._failures = 0

    @torch.no_grad()
    def targets(self, batch: Batch, q: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The targets, and the n-step returns in them. `q` is the online network's values of the first states."""
        settings = self._settings
        last_q = self.target(batch.last_state)
        last_action = (self.online(batch.last_state) if settings.double_q else last_q).argmax(1, keepdim=True)
        returns = settings.reward_scale * batch.reward + batch.discount * last_q.gather(1, last_action)
        # Advantage learning widens the gaps between actions. Taking them from `q` saves a pass of the target network.
        gaps = q.amax(1, keepdim=True) - q.gather(1, batch.action)
        return returns - settings.advantage_learning * gaps, returns

    def _descend(self, batch: Batch, learning_rate: torch.Tensor) -> torch.Tensor:
        """One step of the optimizer. Returns the five figures that `update` reads and the TD errors, in a row."""
        outputs = self.online.outputs(batch.state)
        all_q = self.online.values(outputs.detach())
        targets, returns = self.targets(batch, all_q)
        # Only the action taken and the best of the others get a gradient.
        rival = all_q.scatter(1, batch.action, -torch.inf).argmax(1, keepdim=True)
        pair = outputs.take_along_dim(torch.cat([batch.action, rival], 1)[..., None], 1)
        loss = (batch.weight * self._loss(pair[:, 0], targets)).mean()
        if self._imitates:
            loss = loss + (batch.imitated * self._imitation_loss(pair)).mean()
        failed = self._optimizer.step(loss, learning_rate, self._settings.max_gradient_norm)
        q = all_q.gather(1, batch.action)
        return torch.cat([torch.stack([failed, loss.detach(), q.mean(), *returns.aminmax()]), (targets - q).flatten()])

    def _loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if self.online.histogram:
            return self.online.histogram.loss(outputs, targets)
        return (huber_loss if self._settings.loss == "huber" else mse_loss)(outputs, targets, reduction="none")

    def _imitation_loss(self, pair: torch.Tensor) -> torch.Tensor:
        """How far the first action is from beating the second by a margin: the loss of Piot et al. (2014)."""
        return (
            self._settings.imitation_weight * (self.online.values(pair).diff() + self._settings.imitation_margin).relu()
        )

    def update(self, batch: Batch, learning_rate: float) -> Update | None:
        """None if the gradient is not finite, in which case nothing changes."""
        results = self._learn(batch, torch.full((), learning_rate, device=self.hardware.device)).cpu().numpy()
        failed, loss, mean_q, lowest, highest = results[:5].tolist()
        if failed:
            self._failures += 1
            if self._failures < MAX_FAILURES:
                return None
            raise ArcadeqError(
                f"The gradient was not finite {MAX_FAILURES} times in a row, after update {self.updates}. "
                "Lower learner.learning_rate or learner.reward_scale."
            )
        self._failures = 0
        self.updates += 1
        if self.online.histogram:
            self.online.histogram.widen(lowest, highest)
        if self.updates % self._settings.target_interval == 0:
            self.target.load_state_dict(self.online.state_dict())
        return Update(loss, mean_q, results[5:])

    def prepare(self, transitions: NDArray[Any], stacks: Pixels) -> Batch:
        """From TRANSITION records, and their first and last stacks."""

        def column(field: str, dtype: type = np.float32) -> torch.Tensor:
            return self.hardware.upload(transitions[field].astype(dtype)[:, None])

        return Batch(
            state=self.online.prepare(stacks[0], transitions["previous_action"]),
            action=column("action", np.int64),
            reward=column("reward"),
            discount=column("discount"),
            last_state=self.online.prepare(stacks[1], transitions["last_action"]),
            weight=column("weight"),
            imitated=column("imitated"),
        )

    def weights(self) -> bytes:
        return _serialize(self.online.state_dict())

    def training_state(self) -> bytes:
        return _serialize(self._training_tensors())

    def adopt(self, weights: bytes) -> None:
        for network in (self.online, self.target):
            network.load_state_dict(safetensors.torch.load(weights))

    def restore(self, weights: bytes, training_state: bytes, updates: int) -> None:
        self.updates = updates
        self.online.load_state_dict(safetensors.torch.load(weights))
        saved = safetensors.torch.load(training_state)
        for name, tensor in self._training_tensors().items():
            tensor.copy_(saved[name])

    def _training_tensors(self) -> dict[str, torch.Tensor]:
        return {**self.target.state_dict(prefix="target/"), **self._optimizer.state()}


def _serialize(tensors: Mapping[str, torch.Tensor]) -> bytes:
    return safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()})
