"""The pipeline's detector for one of POLAR's languages."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens.corpus import polar
from polarlens.corpus.labels import LABELS
from polarlens.corpus.split import normalized, split_posts
from polarlens.detector.card import describe, held_out_scores, write_card
from polarlens.detector.gathering import plan_for
from polarlens.errors import PolarlensError
from polarlens.files import read_table
from polarlens.standalone.build import Defaults, build, with_encoder
from polarlens.standalone.label_scores import label_scores


def train_on_polar(
    language: str, folder: Path, encoder: str | None = None, learning_rate: float | None = None
) -> pd.DataFrame:
    """Writes it to `folder`, and returns its scores on the held-out fifth."""
    if language not in polar.languages():
        raise PolarlensError(f"POLAR's languages are {', '.join(polar.languages())}")
    settings = Defaults.load()
    content: Any = io.BytesIO(polar.POLAR.get(f"train/{language}.csv"))
    parts = split_posts(normalized(read_table(content)), settings.split)
    train, held_out = parts.pop("train"), pd.concat(parts.values(), ignore_index=True)
    plan = plan_for(language, {language: train}, settings.detector)
    plan, labels = with_encoder(plan, encoder, learning_rate), list(train.filter(LABELS))
    built, posts = build(language, train, held_out, labels, plan, settings, folder)
    record = describe(built.detector, plan, posts, "polar") | held_out_scores(built, held_out)
    write_card(record, folder)
    return label_scores(held_out.set_index("id"), built.verdicts)
