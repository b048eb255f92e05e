"""Dropout for CPUs, where torch's draws a number at a time and takes up to a sixth of a step."""

import numpy as np
import torch
from torch import nn


def speed_up_dropout(model: nn.Module) -> None:
    for layer in model.modules():
        if type(layer) is nn.Dropout:
            layer.__class__ = _Dropout


class _Dropout(nn.Dropout):
    def forward(self, states: torch.Tensor) -> torch.Tensor:
        if not (self.training and self.p and states.is_cpu):
            return super().forward(states)
        # Seeded by torch's generator. Each 64-bit draw decides four values.
        random = np.random.SFC64(int(torch.randint(2**62, ())))
        draws = random.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
        kept = torch.from_numpy((draws >= int(self.p * 2**16)).view(np.uint8)).view(states.shape)
        return states * kept.to(states.dtype).div_(1 - self.p)
