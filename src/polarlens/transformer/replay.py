"""Replace a GPU's thousand small launches for each batch with one, by CUDA graphs.

On short posts an encoder's kernels finish sooner than Python can launch them.
"""

from collections.abc import Callable
from typing import Any

import torch

Function = Callable[..., torch.Tensor]


class Replayed:
    """A function of CUDA tensors that is recorded once for each shape of its inputs, and replayed.

    The function must not read a tensor's values in Python, and any tensor that it uses besides
    its inputs must stay in place. Its result holds only until the next call.
    """

    def __init__(self, function: Function) -> None:
        self._function, self._memory = function, torch.cuda.graph_pool_handle()
        self._seen: set[tuple[torch.Size, ...]] = set()
        self._recorded: dict[tuple[torch.Size, ...], Any] = {}

    def __call__(self, *inputs: torch.Tensor) -> torch.Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._seen:
            # A plain call sets up what a recording cannot, and the shape may never recur.
            self._seen.add(shapes)
            return self._function(*inputs)
        if shapes not in self._recorded:
            graph, places = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
            with torch.cuda.graph(graph, self._memory, capture_error_mode="thread_local"):
                self._recorded[shapes] = graph, places, self._function(*places)
        graph, places, result = self._recorded[shapes]
        for place, tensor in zip(places, inputs, strict=True):
            place.copy_(tensor)
        graph.replay()
        return result
