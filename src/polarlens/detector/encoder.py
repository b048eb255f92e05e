"""Fine-tune one encoder for all labels at once."""

import numpy as np
import pandas as pd
import torch
from transformers import set_seed

from polarlens.classifier.model import Classifier
from polarlens.corpus.labels import POLARIZATION
from polarlens.detector.objective import importance, known_labels
from polarlens.training.checkpoints import Checkpoints
from polarlens.training.settings import Tuning
from polarlens.training.start import start_classifier
from polarlens.training.steps import Training

# Full balance would let the few posts of a rare label take over their batches.
BALANCE = 0.5
# Every other label is multiplied by it, so it counts for more than one in twelve.
POLARIZATION_WEIGHT = 3


def train_encoder(
    posts: pd.DataFrame,
    labels: list[str],
    tuning: Tuning,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> tuple[Classifier, list[float]]:
    """The encoder, and the mean loss of each epoch. `posts` has a `weight` column."""
    known = known_labels(posts, labels)
    weights = importance(known, posts["weight"], BALANCE)
    if POLARIZATION in weights:
        weights[POLARIZATION] *= POLARIZATION_WEIGHT
    targets = known.fillna(0)
    set_seed(seed)
    encoder = start_classifier(tuning, labels, posts["text"])
    _start_at(((targets * weights).sum() + 0.5) / (weights.sum() + 1), encoder)
    training = Training(encoder, posts["text"], targets, tuning, seed, weights)
    for _ in training.steps(checkpoints):
        pass
    return encoder, np.reshape(training.losses, (tuning.epochs, -1)).mean(axis=1).tolist()


@torch.no_grad()
def _start_at(rates: pd.Series, encoder: Classifier) -> None:
    """Or the first steps would bend the whole encoder just to learn how rare each label is."""
    body = set(encoder.body.parameters())
    for name, tensor in encoder.model.named_parameters():
        if tensor not in body and name.endswith("bias") and len(tensor) == len(rates):
            tensor.copy_(torch.tensor(rates.to_numpy()).logit())
