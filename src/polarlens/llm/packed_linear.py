"""Faster inference on CPUs.

`nn.Linear` rearranges its weight on every call, which for a few dozen tokens is a third to
a half of its time. oneDNN can keep the weight rearranged.
"""

import torch
from torch import nn


def pack_linear_layers(model: nn.Module) -> None:
    """Replace the model's CPU linear layers in place. It cannot be trained afterwards."""
    if not torch.backends.mkldnn.is_available():
        return
    for name, layer in model.named_children():
        if not isinstance(layer, nn.Linear):
            pack_linear_layers(layer)
        elif layer.weight.is_cpu:
            setattr(model, name, _PackedLinear(layer))


class _PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 64)
        self.bias = layer.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")
