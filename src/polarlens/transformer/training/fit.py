"""Train with a validation set: record curves, keep the best weights and stop early."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from polarlens import progress
from polarlens.evaluation.metrics import macro_f1
from polarlens.transformer.classifier import Classifier
from polarlens.transformer.training.checkpoints import Checkpoints
from polarlens.transformer.training.settings import Recipe
from polarlens.transformer.training.steps import Training


class Evaluation(NamedTuple):
    step: int
    epoch: float
    train_loss: float  # the mean since the previous evaluation
    validation_loss: float
    validation_macro_f1: float


@dataclass(frozen=True)
class History:
    curve: list[Evaluation]
    kept: Evaluation


def fit(
    classifier: Classifier,
    train: pd.DataFrame,
    validation: pd.DataFrame,
    recipe: Recipe,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> History:
    """Train in place, and leave the classifier at the checkpoint that the recipe keeps."""
    training = Training(classifier, train["text"], train[classifier.labels], recipe, seed)
    per_epoch = len(training.plan) // recipe.epochs
    interval = per_epoch if recipe.eval_steps == "epoch" else recipe.eval_steps
    for step in training.steps(checkpoints, validation.to_csv()):
        if step % interval and step < len(training.plan):
            continue
        # Points are plain lists, because a checkpoint cannot hold custom objects.
        points = training.notes.setdefault("points", [])
        loss = fmean(training.losses[len(points) * interval :])
        scores = training.team.from_leader(
            _validate(classifier, validation, recipe.eval_batch_size)
        )
        points.append([step, step / per_epoch, loss, *scores])
        progress.report(step, validation_loss=scores[0], validation_macro_f1=scores[1])
        if training.team.leads:
            tqdm.write(f"step {step}: validation macro-F1 {scores[1]:.3f}")
        curve, best = _ranked(points)
        if recipe.keep == "best" and best.step == step:
            training.notes["best_weights"] = training.weights()
        if len(curve) - 1 - curve.index(best) == recipe.patience:
            break
    curve, best = _ranked(training.notes["points"])
    if recipe.keep == "last":
        return History(curve, curve[-1])
    training.set_weights(training.notes["best_weights"])
    return History(curve, best)


def _ranked(points: list[list[float]]) -> tuple[list[Evaluation], Evaluation]:
    curve = [Evaluation._make(point) for point in points]
    return curve, max(curve, key=lambda evaluation: evaluation.validation_macro_f1)


def _validate(classifier: Classifier, posts: pd.DataFrame, batch_size: int) -> list[float]:
    gold = posts[classifier.labels]
    logits = classifier.predict_logits(posts["text"], batch_size)
    loss = binary_cross_entropy_with_logits(logits, torch.tensor(gold.to_numpy()).float())
    return [float(loss), macro_f1(gold.to_numpy(), (logits >= 0).numpy())]
