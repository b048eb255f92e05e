"""Train under the watch of a validation set: curves, best checkpoint and early stopping."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from polarlens.classifier.model import Classifier
from polarlens.evaluation.f1 import macro_f1
from polarlens.training.settings import Recipe
from polarlens.training.steps import steps_per_epoch, train_steps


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
    classifier: Classifier, train: pd.DataFrame, validation: pd.DataFrame, recipe: Recipe, seed: int
) -> History:
    """Train in place, and leave the classifier at the checkpoint that the recipe keeps."""
    per_epoch = steps_per_epoch(len(train), recipe)
    interval = per_epoch if recipe.eval_steps == "epoch" else recipe.eval_steps
    curve: list[Evaluation] = []
    losses: list[float] = []
    steps = train_steps(classifier, train["text"], train[classifier.labels], recipe, seed)
    for step, loss in enumerate(steps, start=1):
        losses.append(loss)
        if step % interval and step < per_epoch * recipe.epochs:
            continue
        scores = _validate(classifier, validation, recipe.eval_batch_size)
        curve.append(Evaluation(step, step / per_epoch, fmean(losses), *scores))
        losses.clear()
        tqdm.write(f"step {step}: validation macro-F1 {curve[-1].validation_macro_f1:.3f}")
        best = max(curve, key=lambda evaluation: evaluation.validation_macro_f1)
        if recipe.keep == "best" and best.step == step:
            best_weights = _trainable_weights(classifier)
        if len(curve) - 1 - curve.index(best) == recipe.patience:
            break
    if recipe.keep == "last":
        return History(curve, curve[-1])
    classifier.model.load_state_dict(best_weights, strict=False)
    return History(curve, best)


def _validate(classifier: Classifier, posts: pd.DataFrame, batch_size: int) -> tuple[float, float]:
    gold = posts[classifier.labels]
    logits = classifier.predict_logits(posts["text"], batch_size)
    loss = binary_cross_entropy_with_logits(logits, torch.tensor(gold.to_numpy()).float())
    return float(loss), macro_f1(gold.to_numpy(), (logits >= 0).numpy())


def _trainable_weights(classifier: Classifier) -> dict[str, torch.Tensor]:
    return {
        name: weight.detach().to("cpu", copy=True)
        for name, weight in classifier.model.named_parameters()
        if weight.requires_grad
    }
