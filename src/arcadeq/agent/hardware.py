"""Choosing the device and the precision."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray

from arcadeq.errors import ArcadeqError
from arcadeq.settings.schema import ComputeSettings

_BF16_INSTRUCTIONS = {"+avx512bf16", "+amx-bf16"}

# Frames come straight from a request's bytes, and nothing writes to them.
warnings.filterwarnings("ignore", "The given NumPy array is not writable", module=__name__)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    def __str__(self) -> str:
        return f"{self.device.type} in {'bf16' if self.bf16 else 'fp32'}"

    def upload(self, array: NDArray[Any]) -> torch.Tensor:
        """On CUDA this does not wait: the copy is queued, from pinned memory, behind the work in hand."""
        tensor = torch.from_numpy(array)
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor


def choose_hardware(settings: ComputeSettings) -> Hardware:
    cuda = settings.device != "cpu" and torch.cuda.is_available()
    if settings.device == "cuda" and not cuda:
        raise ArcadeqError("compute.device is cuda, but torch finds no CUDA device.")
    # Emulated bf16 is far slower than fp32, so ask for the real instructions.
    if cuda:
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = not _BF16_INSTRUCTIONS.isdisjoint(get_host_cpu_features().split(","))
    bf16 = has_bf16 if settings.precision == "auto" else settings.precision == "bf16"
    return Hardware(torch.device("cuda" if cuda else "cpu"), bf16)
