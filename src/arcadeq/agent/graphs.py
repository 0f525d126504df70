"""CUDA graphs. Our kernels are so small that launching them one by one takes longer than running them."""

from collections.abc import Callable, Iterator
from typing import Any

import torch


class Graphed:
    """A function of tensors, or tuples of them, that is recorded once for each size of input and then replayed.

    It must not read values on the host or branch on them. Its result is good until the next call.
    On the CPU it is simply called.
    """

    def __init__(self, function: Callable[..., torch.Tensor], device: torch.device) -> None:
        self._function, self._on_cuda = function, device.type == "cuda"
        self._recordings: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[torch.Tensor], torch.Tensor]] = {}

    def __call__(self, *inputs: Any) -> torch.Tensor:
        if not self._on_cuda:
            return self._function(*inputs)
        tensors = list(_tensors(inputs))
        if tensors[0].shape not in self._recordings:
            return self._record(inputs, tensors)
        graph, recorded_inputs, output = self._recordings[tensors[0].shape]
        for recorded, tensor in zip(recorded_inputs, tensors, strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return output

    def _record(self, inputs: tuple[Any, ...], tensors: list[torch.Tensor]) -> torch.Tensor:
        """Recording runs nothing, so the call before it gives the result. That also lets the libraries set up."""
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            result = self._function(*inputs)
        # Other threads go on uploading meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._recordings[tensors[0].shape] = graph, tensors, self._function(*inputs)
        return result


def _tensors(nested: Any) -> Iterator[torch.Tensor]:
    if isinstance(nested, tuple):
        for part in nested:
            yield from _tensors(part)
    elif nested is not None:
        yield nested
