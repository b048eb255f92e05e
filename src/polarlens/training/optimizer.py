"""AdamW with a linear schedule and clipped gradients, as in transformers' Trainer."""

from collections import defaultdict
from math import ceil
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from polarlens.classifier.model import Classifier
from polarlens.training.settings import Tuning

MAX_GRADIENT_NORM = 1.0


class Optimizer:
    def __init__(self, classifier: Classifier, tuning: Tuning, steps: int) -> None:
        model = classifier.model
        self.weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        body = set(classifier.body.parameters())
        alike = defaultdict(list)
        for weight in self.weights.values():
            rate = tuning.learning_rate * (1 if weight in body else tuning.head_boost)
            # Biases and the scales of normalization layers do not decay.
            alike[rate, tuning.weight_decay if weight.ndim > 1 else 0.0].append(weight)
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
        # It starts at first use, which a process without a share of the first batch would lack.
        self._scaler.scale(torch.zeros((), device=model.device))
        self._parts: dict[str, Any] = {
            "adamw": self._adamw,
            "schedule": self._schedule,
            "scaler": self._scaler,
        }

    def backward(self, loss: torch.Tensor) -> None:
        self._scaler.scale(loss).backward()

    def step(self) -> None:
        self._scaler.unscale_(self._adamw)
        torch.nn.utils.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        self._scaler.step(self._adamw)
        self._scaler.update()
        self._schedule.step()
        self._adamw.zero_grad()

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
