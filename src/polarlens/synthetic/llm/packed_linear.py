"""Replace `nn.Linear` with prepacked oneDNN layers, for faster inference on CPUs.

`nn.Linear` rearranges its weight on every call, which for a few dozen tokens is a third to
a half of its time. oneDNN can keep the weight rearranged, and multiply in 8-bit integers.
"""

import torch
from scipy.linalg import hadamard
from torch import nn

BLOCK = 64
_ZERO = 128  # oneDNN wants unsigned states


def pack_linear_layers(model: nn.Module, in_8_bits: bool) -> None:
    """Replace the model's CPU linear layers in place. It cannot be trained afterwards."""
    if not torch.backends.mkldnn.is_available():
        return
    features, quantizer = torch.cpu.get_capabilities(), _Quantizer()
    # Without these instructions, sums of 8-bit products overflow.
    in_8_bits &= any(features.get(name) for name in ("avx512_vnni", "avx_vnni", "amx_int8"))
    for parent in [module for module in model.modules() if any(module.children())]:
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear) and layer.weight.is_cpu:
                fits = in_8_bits and layer.in_features % BLOCK == 0
                setattr(parent, name, _Int8(layer, quantizer) if fits else _Packed(layer))


class _Packed(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 64)
        self.bias = layer.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


class _Quantizer:
    """An 8-bit quantizer with one scale per row, so that no token depends on others in its batch.

    An LLM's states hold a few huge values, which would use up the 8 bits. A Hadamard rotation of
    states and weights spreads them out, and leaves their product as it is.
    """

    def __init__(self) -> None:
        self._rotation = torch.tensor(hadamard(BLOCK) / BLOCK**0.5)
        self._last: tuple[torch.Tensor, torch.Tensor, torch.Tensor] | None = None

    def __call__(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the rows rotated and scaled to lie from -127 to 127, and their scales."""
        self._rotation = self._rotation.to(rows.dtype)
        rotated = (rows.reshape(-1, BLOCK) @ self._rotation).view(-1, rows.shape[-1])
        scales = rotated.abs().amax(1, keepdim=True).float().clamp_min_(1e-12) / 127
        return rotated.float().div_(scales), scales

    def unsigned(self, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        # Reuse the last result: queries, keys and values come from the same states in turn.
        if self._last is None or self._last[0] is not states:
            values, scales = self(states)
            self._last = states, values.add_(_ZERO + 0.5).to(torch.uint8), scales
        return self._last[1:]


class _Int8(nn.Module):
    def __init__(self, layer: nn.Linear, quantizer: _Quantizer) -> None:
        super().__init__()
        # Quantize in pieces small enough to stay in the processor's cache.
        pieces = map(quantizer, layer.weight.detach().split(256))
        values, scales = zip(*((v.round_().char(), s) for v, s in pieces), strict=True)
        self._packed = torch.ops.onednn.qlinear_prepack(torch.cat(values), [64, layer.in_features])
        self._scales = torch.cat(scales).flatten()
        self._zeros = torch.zeros(len(self._scales), dtype=torch.long)
        self._quantizer, self.bias = quantizer, layer.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        values, scales = self._quantizer.unsigned(states)
        weight = (self._packed, self._scales, self._zeros)
        product = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _ZERO, *weight, None, 1.0, 0, states.dtype, "none", [], ""
        )
        product = product.mul_(scales.to(states.dtype)).view(*states.shape[:-1], -1)
        return product if self.bias is None else product + self.bias
