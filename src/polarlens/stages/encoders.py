"""Fine-tune one detector's encoders."""

from pathlib import Path

import pandas as pd

from polarlens.classifier.folder import save_classifier
from polarlens.corpus.labels import LABELS
from polarlens.detector.encoder import train_encoder
from polarlens.detector.settings import Plan
from polarlens.files import read_json, read_table, write_table
from polarlens.training.checkpoints import Checkpoints


def main(language: str) -> None:
    plan = Plan.model_validate(read_json(f"data/detector/{language}/plan.json"))
    posts = read_table(f"data/detector/{language}/train.csv")
    labels, checkpoints, losses = list(posts.filter(LABELS)), Checkpoints(), {}
    for name, (tuning, seed) in plan.runs.items():
        encoder, by_epoch = train_encoder(posts, labels, tuning, seed, checkpoints)
        save_classifier(encoder, Path("models/encoders", language, name))
        losses[f"train_loss.{name}"] = pd.Series(by_epoch, range(1, len(by_epoch) + 1))
    curve = pd.DataFrame(losses).round(4).reset_index(names="step")
    write_table(curve, f"metrics/detectors/{language}-loss.csv")
    checkpoints.remove()
