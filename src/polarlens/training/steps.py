"""Optimizer steps on binary cross-entropy, with the defaults of transformers' Trainer."""

from collections.abc import Iterable, Iterator
from math import ceil, isfinite
from random import Random

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from polarlens.classifier.model import Classifier
from polarlens.errors import PolarlensError
from polarlens.training.batches import chunks, epoch_batches
from polarlens.training.settings import Tuning

MAX_GRADIENT_NORM = 1.0


def steps_per_epoch(posts: int, tuning: Tuning) -> int:
    return ceil(posts / (tuning.batch_size * tuning.accumulation))


def train_steps(
    classifier: Classifier,
    texts: Iterable[str],
    targets: ArrayLike,
    tuning: Tuning,
    seed: int,
    importance: ArrayLike = 1.0,
) -> Iterator[float]:
    """Yield each step's loss. `importance` weighs each target's part in it."""
    posts = classifier.encode(texts)
    gold, weight = (
        torch.tensor(values, dtype=torch.float32, device=classifier.model.device)
        for values in np.broadcast_arrays(targets, importance)
    )
    steps = _plan([len(tokens) for tokens in posts], tuning, Random(seed))
    trainable = [tensor for tensor in classifier.model.parameters() if tensor.requires_grad]
    optimizer = _optimizer(trainable, tuning)
    schedule = get_linear_schedule_with_warmup(
        optimizer, ceil(tuning.warmup * len(steps)), len(steps)
    )
    for batches in tqdm(steps, "training", unit="step", smoothing=0.02):
        classifier.model.train()
        count = sum(map(len, batches)) * len(classifier.labels)
        total = 0.0
        for rows in batches:
            logits = classifier.logits([posts[row] for row in rows])
            loss = binary_cross_entropy_with_logits(
                logits, gold[rows], weight[rows], reduction="sum"
            )
            (loss / count).backward()
            total += loss.item()
        if not isfinite(total):
            raise PolarlensError(f"the loss of {tuning.model} is {total}; lower its learning_rate")
        torch.nn.utils.clip_grad_norm_(trainable, MAX_GRADIENT_NORM)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        yield total / count


def _plan(lengths: list[int], tuning: Tuning, random: Random) -> list[list[list[int]]]:
    """For every step of every epoch, the batches whose gradients it adds up."""
    return [
        step
        for _ in range(tuning.epochs)
        for step in chunks(epoch_batches(lengths, tuning.batch_size, random), tuning.accumulation)
    ]


def _optimizer(weights: list[torch.Tensor], tuning: Tuning) -> torch.optim.Optimizer:
    # Biases and the scales of normalization layers do not decay.
    groups = [
        {"params": [w for w in weights if w.ndim > 1], "weight_decay": tuning.weight_decay},
        {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=tuning.learning_rate, fused=True)
