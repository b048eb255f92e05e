"""Dropout for CPUs, where torch's draws a number at a time and takes up to a sixth of a step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode


class QuickDropout(TorchFunctionMode):
    """Within it, this stands in for torch's dropout, which attention calls without a module."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.nn.functional.dropout and args[0].is_cpu:
            function = _dropout
        return function(*args, **kwargs or {})


def _dropout(states: torch.Tensor, p: float, training: bool, inplace: bool) -> torch.Tensor:
    if not (training and p):
        return states
    # Seeded by torch's generator. Each 64-bit draw decides four values.
    random = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = random.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
    kept = torch.from_numpy((draws >= int(p * 2**16)).view(np.uint8)).view(states.shape)
    return states * kept.to(states.dtype).div_(1 - p)
