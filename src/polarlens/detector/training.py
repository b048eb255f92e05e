"""Fine-tune a detector's encoders on all labels at once, and distil them into a student."""

from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from transformers import set_seed

from polarlens import progress
from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.corpus.text import EMPTY_POST
from polarlens.detector.objective import importance, known_labels
from polarlens.detector.settings import Encoder, Plan, Student
from polarlens.transformer.classifier import Classifier, load_classifier, save_classifier
from polarlens.transformer.training.checkpoints import Checkpoints
from polarlens.transformer.training.start import start_at, start_classifier
from polarlens.transformer.training.steps import Training

# Full balance would let the few posts of a rare label take over their batches.
BALANCE = 0.5
# Every gated label's probability is multiplied by polarization's, so its loss counts for more.
POLARIZATION_WEIGHT = 3

# The teachers are nearly sure of their own training posts, and softer targets tell more.
TEMPERATURE = 2


class Trained(NamedTuple):
    logits: pd.DataFrame  # the mean of the encoders' for each held-out post, out of fold
    losses: pd.DataFrame  # of each encoder, by epoch


def train_encoders(
    posts: pd.DataFrame,
    held_out: pd.DataFrame,
    labels: list[str],
    plan: Plan,
    folder: Path,
    checkpoints: Checkpoints | None = None,
) -> Trained:
    """Train each of the plan's encoders through the folds, and save it under `folder`."""
    logits, losses = [], {}
    for name, (settings, seed) in plan.runs.items():
        encoder = start_encoder(posts, labels, settings, seed)
        with progress.part(name):
            out_of_fold, by_epoch = _through_folds(
                encoder, posts, held_out, settings, seed, checkpoints
            )
        save_classifier(encoder, folder / name)
        logits.append(out_of_fold)
        losses[f"train_loss.{name}"] = pd.Series(by_epoch, range(1, len(by_epoch) + 1))
    mean = pd.DataFrame(np.mean(logits, axis=0), columns=labels).round(4)
    return Trained(mean, pd.DataFrame(losses).round(4).reset_index(names="step"))


def _through_folds(
    encoder: Classifier,
    posts: pd.DataFrame,
    held_out: pd.DataFrame,
    settings: Encoder,
    seed: int,
    checkpoints: Checkpoints | None,
) -> tuple[np.ndarray, list[float]]:
    """Train the encoder, and return its logits out of fold and its mean loss in each epoch.

    It first learns the posts from elsewhere. From there, one copy per fold learns the own posts
    of the other folds, and repeats its share of the rest. The encoder becomes the mean of the
    copies' weights, so every own post trains it, and yet is scored by a copy that never saw it.
    """
    model, first = encoder.model, []
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    if settings.first_epochs and not posts["own"].all():
        elsewhere = settings.model_copy(update={"epochs": settings.first_epochs})
        first = fine_tune(encoder, posts[~posts["own"]], elsewhere, seed, checkpoints)
    start = [weight.detach().clone() for weight in trainable]
    totals = [torch.zeros_like(weight, dtype=torch.float32) for weight in trainable]
    logits, losses = np.empty((len(held_out), len(encoder.labels))), []
    for fold in sorted(set(held_out["fold"])):
        _set(trainable, start)
        chosen = posts[posts["own"] != (posts["fold"] == fold)]
        with progress.part(f"fold{fold + 1}"):
            losses.append(fine_tune(encoder, chosen, settings, seed + 1 + fold, checkpoints))
        rows = (held_out["fold"] == fold).to_numpy()
        logits[rows] = encoder.predict_logits(held_out["text"][rows]).numpy()
        totals = [total + w.detach() for total, w in zip(totals, trainable, strict=True)]
    _set(trainable, [total / len(losses) for total in totals])
    return logits, [*first, *np.mean(losses, axis=0)]


@torch.no_grad()
def _set(weights: list[torch.Tensor], values: list[torch.Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)


def start_encoder(
    posts: pd.DataFrame, labels: list[str], settings: Encoder, seed: int
) -> Classifier:
    """Return an encoder whose head starts at the labels' rates in posts with a `weight` column."""
    targets, weights = _objective(posts, labels)
    set_seed(seed)
    encoder = start_classifier(settings, labels, posts["text"])
    start_at(encoder, ((targets * weights).sum() + 0.5) / (weights.sum() + 1))
    return encoder


def fine_tune(
    encoder: Classifier,
    posts: pd.DataFrame,
    settings: Encoder,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> list[float]:
    """Train on posts with a `weight` column, and return the mean loss of each epoch."""
    targets, weights = _objective(posts, encoder.labels)
    training = Training(encoder, posts["text"], targets, settings, seed, weights)
    training.finish(checkpoints)
    return np.reshape(training.losses, (settings.epochs, -1)).mean(axis=1).tolist()


def _objective(posts: pd.DataFrame, labels: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    known = known_labels(posts, labels)
    weights = importance(known, posts["weight"], BALANCE)
    if POLARIZATION in weights:
        weights[POLARIZATION] *= POLARIZATION_WEIGHT
    return known.fillna(0), weights


def distil(
    teachers: Path,
    texts: list[str],
    plan: Plan,
    settings: Student,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """Train a shallow student on the teachers' mean scores for the texts, and remixes if few."""
    seed, tuning = plan.seeds[0], plan.student.model_copy(update={"epochs": settings.epochs})
    texts = [*texts, *remixes(texts, settings.remixes - len(texts), Random(seed))]
    scores = []
    for run in plan.runs:
        # Score in torch, not in 8 bits, so that the student does not depend on the inference code.
        scores.append((teacher := load_classifier(teachers / run)).predict_logits(texts))
    logits, labels = torch.stack(scores).double().mean(0).numpy(), teacher.labels
    weights = np.ones_like(logits)
    if POLARIZATION in labels:
        polarization = labels.index(POLARIZATION)
        weights[:, polarization] = POLARIZATION_WEIGHT
        weights[:, np.isin(labels, gated(labels))] = expit(logits[:, [polarization]])

    set_seed(seed)
    student = start_classifier(tuning, labels, texts, settings.layers)
    targets = expit(logits / TEMPERATURE)
    start_at(student, np.average(targets, axis=0, weights=weights))
    Training(student, texts, targets, tuning, seed, weights).finish(checkpoints)
    return student


def remixes(texts: list[str], count: int, random: Random) -> list[str]:
    """Make new posts for the teachers to score by joining one text's start to another's end."""

    def halves() -> tuple[str, str]:
        text = random.choice(texts)
        spaces = [at for at, sign in enumerate(text) if sign == " "] or range(len(text) + 1)
        at = random.choice(spaces)
        return text[:at], text[at:]

    return [(halves()[0] + halves()[1]).strip() or EMPTY_POST for _ in range(count)]
