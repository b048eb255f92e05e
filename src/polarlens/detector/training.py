"""Fine-tune a detector's encoders on all labels at once, and distil them into a student."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import nn
from transformers import set_seed

from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.corpus.text import EMPTY_POST
from polarlens.detector.objective import importance, known_labels
from polarlens.detector.settings import Plan, Student
from polarlens.transformer.classifier import Classifier, load_classifier, save_classifier
from polarlens.transformer.manifest import BERT_LIKE, read_classifier
from polarlens.transformer.training.checkpoints import Checkpoints
from polarlens.transformer.training.settings import Tuning
from polarlens.transformer.training.start import start_classifier
from polarlens.transformer.training.steps import Training

# Full balance would let the few posts of a rare label take over their batches.
BALANCE = 0.5
# Every gated label's probability is multiplied by polarization's, so its loss counts for more.
POLARIZATION_WEIGHT = 3

# The teachers are nearly sure of their own training posts, and softer targets tell more.
TEMPERATURE = 2


def train_encoders(
    posts: pd.DataFrame,
    labels: list[str],
    plan: Plan,
    folder: Path,
    checkpoints: Checkpoints | None = None,
) -> pd.DataFrame:
    """Save each of the plan's encoders under `folder`, and return their losses by epoch."""
    losses = {}
    for name, (tuning, seed) in plan.runs.items():
        encoder, by_epoch = train_encoder(posts, labels, tuning, seed, checkpoints)
        save_classifier(encoder, folder / name)
        losses[f"train_loss.{name}"] = pd.Series(by_epoch, range(1, len(by_epoch) + 1))
    return pd.DataFrame(losses).round(4).reset_index(names="step")


def train_encoder(
    posts: pd.DataFrame,
    labels: list[str],
    tuning: Tuning,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> tuple[Classifier, list[float]]:
    """Fine-tune an encoder on posts with a `weight` column; return it and its mean epoch losses."""
    known = known_labels(posts, labels)
    weights = importance(known, posts["weight"], BALANCE)
    if POLARIZATION in weights:
        weights[POLARIZATION] *= POLARIZATION_WEIGHT
    targets = known.fillna(0)
    set_seed(seed)
    encoder = start_classifier(tuning, labels, posts["text"])
    _start_at_base_rates(((targets * weights).sum() + 0.5) / (weights.sum() + 1), encoder)
    training = Training(encoder, posts["text"], targets, tuning, seed, weights)
    training.finish(checkpoints)
    return encoder, np.reshape(training.losses, (tuning.epochs, -1)).mean(axis=1).tolist()


@torch.no_grad()
def _start_at_base_rates(rates: pd.Series, encoder: Classifier) -> None:
    """Set the head's bias to each label's base rate, so that the first steps need not learn it."""
    body = set(encoder.body.parameters())
    for name, tensor in encoder.model.named_parameters():
        if tensor not in body and name.endswith("bias") and len(tensor) == len(rates):
            tensor.copy_(torch.tensor(rates.to_numpy()).logit())


def distil(
    teachers: Path,
    texts: list[str],
    plan: Plan,
    settings: Student,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """Train a shallow student on the teachers' mean scores, starting from the smallest teacher."""
    name = min(plan.runs, key=lambda name: _size(teachers / name))
    tuning, seed = plan.runs[name]
    tuning = tuning.model_copy(update={"model": str(teachers / name), "epochs": settings.epochs})
    texts = [*texts, *remixes(texts, settings.remixes, Random(seed))]
    # Score in torch, not in 8 bits, so that the student does not depend on the inference code.
    scores = [load_classifier(teachers / run).predict_logits(texts) for run in plan.runs]
    logits = torch.stack(scores).double().mean(0).numpy()
    labels = read_classifier(teachers / name)["labels"]
    weights = np.ones_like(logits)
    if POLARIZATION in labels:
        polarization = labels.index(POLARIZATION)
        weights[:, polarization] = POLARIZATION_WEIGHT
        weights[:, np.isin(labels, gated(labels))] = expit(logits[:, [polarization]])

    set_seed(seed)
    student = start_classifier(tuning, labels, texts)
    _keep_layers(student, settings.layers)
    training = Training(student, texts, expit(logits / TEMPERATURE), tuning, seed, weights)
    training.finish(checkpoints)
    return student


def remixes(texts: list[str], count: int, random: Random) -> list[str]:
    """Make new posts for the teachers to score by joining one text's start to another's end."""

    def halves() -> tuple[str, str]:
        text = random.choice(texts)
        spaces = [at for at, sign in enumerate(text) if sign == " "] or range(len(text) + 1)
        at = random.choice(spaces)
        return text[:at], text[at:]

    return [(halves()[0] + halves()[1]).strip() or EMPTY_POST for _ in range(count)]


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.safetensors"))


def _keep_layers(classifier: Classifier, count: int) -> None:
    """Keep `count` evenly spaced layers, including the last, on which the head was trained."""
    config = classifier.model.config
    if config.model_type in BERT_LIKE and config.num_hidden_layers > count:
        stack = classifier.body.encoder
        kept = np.linspace(len(stack.layer) - 1, 0, count).round().astype(int)[::-1]
        stack.layer = nn.ModuleList(stack.layer[int(index)] for index in kept)
        config.num_hidden_layers = count
