"""Compare remedies on every post of the train file, with the lexicon rebuilt in each fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.lexicon import holds_term, lexicon_terms
from polarlens.corpus.settings import Lexicon
from polarlens.detector.settings import CrossValidation
from polarlens.detector.training import fine_tune, start_encoder


class Fold(NamedTuple):
    train: pd.DataFrame
    held_out: pd.DataFrame  # its `has_term` column uses the lexicon built from `train`


def make_folds(posts: pd.DataFrame, lexicon: Lexicon, settings: CrossValidation) -> list[Fold]:
    splitter = StratifiedKFold(settings.folds, shuffle=True, random_state=settings.seed)
    folds = []
    for inside, outside in splitter.split(posts, posts[POLARIZATION]):
        train, held_out = posts.iloc[inside], posts.iloc[outside]
        has_term = holds_term(held_out["text"], lexicon_terms(train, lexicon))
        folds.append(Fold(train, held_out.assign(has_term=has_term)))
    return folds


def out_of_fold(
    folds: list[Fold],
    prepare: Callable[[pd.DataFrame], pd.DataFrame],
    probes: pd.DataFrame,
    settings: CrossValidation,
) -> pd.Series:
    """Train on each fold, and return verdicts by id: one per post, and one per probe and fold."""
    verdicts = []
    for train, held_out in folds:
        prepared = prepare(train)
        encoder = start_encoder(prepared, [POLARIZATION], settings.encoder, settings.seed)
        fine_tune(encoder, prepared, settings.encoder, settings.seed)
        posts = pd.concat([held_out, probes])
        logits = encoder.predict_logits(posts["text"]).numpy()[:, 0]
        # Every remedy flags the same share, or one could narrow the gap just by flagging less.
        threshold = np.quantile(logits[: len(held_out)], 1 - train[POLARIZATION].mean())
        verdicts.append(pd.Series((logits > threshold).astype(int), posts["id"]))
    return pd.concat(verdicts)
