"""Distil a detector's encoders into one shallow encoder, for `predict --fast`."""

from collections.abc import Mapping
from random import Random

import numpy as np
from scipy.special import expit
from torch import nn
from transformers import set_seed

from polarlens.classifier.architectures import BERT_LIKE
from polarlens.classifier.model import Classifier
from polarlens.corpus.labels import POLARIZATION
from polarlens.detector.encoder import POLARIZATION_WEIGHT
from polarlens.detector.members import mean_logits
from polarlens.detector.settings import Plan, Student
from polarlens.evaluation.decisions import gated
from polarlens.inference.encoder import Encoder
from polarlens.training.checkpoints import Checkpoints
from polarlens.training.start import start_classifier
from polarlens.training.steps import Training

# The teachers are nearly sure of their own training posts, and softer targets tell more.
TEMPERATURE = 2


def distil(
    teachers: Mapping[str, Encoder],
    texts: list[str],
    plan: Plan,
    settings: Student,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """It starts from the smallest teacher, and trains with that one's settings."""
    name = min(plan.runs, key=lambda name: _size(teachers[name]))
    start, (tuning, seed) = teachers[name], plan.runs[name]
    tuning = tuning.model_copy(update={"model": str(start.folder), "epochs": settings.epochs})
    texts = [*texts, *remixes(texts, settings.remixes, Random(seed))]
    logits, labels = mean_logits(teachers.values(), texts), start.labels
    importance = np.ones_like(logits)
    if POLARIZATION in labels:
        polarization = labels.index(POLARIZATION)
        importance[:, polarization] = POLARIZATION_WEIGHT
        importance[:, np.isin(labels, gated(labels))] = expit(logits[:, [polarization]])

    set_seed(seed)
    student = start_classifier(tuning, labels, texts)
    _keep_layers(student, settings.layers)
    training = Training(student, texts, expit(logits / TEMPERATURE), tuning, seed, importance)
    for _ in training.steps(checkpoints):
        pass
    return student


def remixes(texts: list[str], count: int, random: Random) -> list[str]:
    """New posts for the teachers to score: the start of one text and the end of another."""

    def halves() -> tuple[str, str]:
        text = random.choice(texts)
        cuts = [at for at, sign in enumerate(text) if sign == " "] or range(len(text) + 1)
        cut = random.choice(cuts)
        return text[:cut], text[cut:]

    return [(halves()[0] + halves()[1]).strip() or "." for _ in range(count)]


def _size(encoder: Encoder) -> int:
    return sum(path.stat().st_size for path in encoder.folder.glob("*.safetensors"))


def _keep_layers(classifier: Classifier, count: int) -> None:
    """Evenly spaced ones, with the last, which the head knows."""
    config = classifier.model.config
    if config.model_type in BERT_LIKE and config.num_hidden_layers > count:
        stack = classifier.body.encoder
        kept = np.linspace(len(stack.layer) - 1, 0, count).round().astype(int)[::-1]
        stack.layer = nn.ModuleList(stack.layer[int(index)] for index in kept)
        config.num_hidden_layers = count
