"""Adam, through torch's fused function. Its optimizer class would load the compiler, which takes seconds."""

from collections.abc import Mapping

import torch
from torch import nn
from torch.optim.adam import adam


class Adam:
    def __init__(self, network: nn.Module) -> None:
        parameters = dict(network.named_parameters())
        self._parameters: list[torch.Tensor] = list(parameters.values())
        self._state = {
            "step": {name: parameter.new_zeros(()) for name, parameter in parameters.items()},
            "exp_avg": {name: torch.zeros_like(parameter) for name, parameter in parameters.items()},
            "exp_avg_sq": {name: torch.zeros_like(parameter) for name, parameter in parameters.items()},
        }

    def step(self, loss: torch.Tensor, learning_rate: torch.Tensor, max_norm: float) -> torch.Tensor:
        """Descend the clipped gradient, and return 0. If it is not finite, change nothing and return 1."""
        # The fused kernel walks memory in order, so a gradient needs its parameter's layout.
        gradients = [
            gradient if gradient.stride() == parameter.stride() else torch.empty_like(parameter).copy_(gradient)
            for gradient, parameter in zip(torch.autograd.grad(loss, self._parameters), self._parameters, strict=True)
        ]
        norm = torch.nn.utils.get_total_norm(gradients, foreach=True)
        failed = (~norm.isfinite()).float()  # a tensor, since a CUDA graph cannot branch
        steps, means, squares = (list(tensors.values()) for tensors in self._state.values())
        with torch.no_grad():
            adam(
                *(self._parameters, gradients, means, squares, [], steps),
                fused=True,
                grad_scale=(norm / max_norm).clamp(min=1),
                found_inf=failed,
                lr=learning_rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-5,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
            )
        return failed

    def state(self) -> Mapping[str, torch.Tensor]:
        """The tensors themselves, by kind and parameter."""
        return {f"{kind}/{name}": tensor for kind, tensors in self._state.items() for name, tensor in tensors.items()}
