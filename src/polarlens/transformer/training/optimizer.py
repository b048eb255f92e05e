"""AdamW with a linear schedule and clipped gradients, as in transformers' Trainer.

Weights are held in the precision that the model computes in, which avoids autocast's casts.
Small updates would be lost in 16 bits, so they accumulate in fp32 copies here.
"""

from collections import defaultdict
from math import ceil
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from polarlens.transformer.classifier import Classifier
from polarlens.transformer.training.settings import Tuning

MAX_GRADIENT_NORM = 1.0


class Optimizer:
    def __init__(self, classifier: Classifier, tuning: Tuning, steps: int) -> None:
        model = classifier.model
        self.weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        self._exact = {weight: weight.detach().float() for weight in self.weights.values()}
        body = set(classifier.body.parameters())
        alike = defaultdict(list)
        for weight, exact in self._exact.items():
            exact.grad = torch.zeros_like(exact)
            rate = tuning.learning_rate * (1 if weight in body else tuning.head_boost)
            # Biases and the scales of normalization layers do not decay.
            alike[rate, tuning.weight_decay if weight.ndim > 1 else 0.0].append(exact)
        groups = [
            {"params": w, "lr": lr, "weight_decay": decay} for (lr, decay), w in alike.items()
        ]
        self._adamw = torch.optim.AdamW(groups, fused=True)
        warmup = ceil(tuning.warmup * steps)
        self._schedule = get_linear_schedule_with_warmup(self._adamw, warmup, steps)
        # Small gradients vanish in fp16 unless the loss is scaled up.
        self._scaler = torch.amp.GradScaler(
            model.device.type, enabled=classifier.dtype == torch.float16
        )
        # Start the lazy scaler now, since a process may get no rows of the first batch.
        self._scaler.scale(torch.zeros((), device=model.device))
        self._parts: dict[str, Any] = {
            "adamw": self._adamw,
            "schedule": self._schedule,
            "scaler": self._scaler,
        }

    def backward(self, loss: torch.Tensor) -> None:
        self._scaler.scale(loss).backward()

    @torch.no_grad()
    def step(self) -> None:
        used = {weight: e for weight, e in self._exact.items() if weight.grad is not None}
        torch._foreach_copy_([e.grad for e in used.values()], [weight.grad for weight in used])
        self._scaler.unscale_(self._adamw)
        torch.nn.utils.clip_grad_norm_(used.values(), MAX_GRADIENT_NORM)
        self._scaler.step(self._adamw)
        self._scaler.update()
        self._schedule.step()
        torch._foreach_copy_(list(used), list(used.values()))
        for weight in used:
            weight.grad = None

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts.items()}
        return parts | {"exact": list(self._exact.values())}

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for (weight, exact), stored in zip(self._exact.items(), state["exact"], strict=True):
            weight.copy_(exact.copy_(stored))
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
