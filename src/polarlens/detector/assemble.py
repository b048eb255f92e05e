"""Assemble a detector from trained encoders: fit the n-grams, the blend and the thresholds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.lexicon import lexicon_terms
from polarlens.corpus.settings import Lexicon
from polarlens.detector.blend import as_probabilities
from polarlens.detector.calibration import fit_blend, fit_penalty
from polarlens.detector.model import Detector
from polarlens.detector.ngrams import Ngrams, count_ngrams, tf_idf
from polarlens.detector.objective import importance, known_labels
from polarlens.detector.settings import Plan
from polarlens.detector.status import languages_of
from polarlens.detector.training_posts import Posts, student_checks
from polarlens.detector.windows import Floats, Windows
from polarlens.evaluation.thresholds import decide, expected_f1_thresholds, refuse_one_class
from polarlens.transformer.inference.predictor import Predictor

STUDENT = "student"

# The n-gram model keeps only the commonest features, so that it stays small.
MAX_NGRAMS = 60_000
# A window is as long as nearly all of the own training posts, and at least as long as a tweet.
WINDOW_QUANTILE, MIN_WINDOW = 0.95, 280
MIN_LONG_POSTS = 30


@dataclass(frozen=True)
class Assembled:
    detector: Detector
    fast: Detector
    # The probabilities of own posts by id, from models that did not learn them.
    out_of_fold: pd.DataFrame
    fast_out_of_fold: pd.DataFrame

    def save(self, folder: Path) -> None:
        self.detector.save(folder, self.fast)


def assemble(
    language: str,
    plan: Plan,
    encoders_folder: Path,
    student_folder: Path,
    posts: Posts,
    encoder_logits: pd.DataFrame,
    lexicon: Lexicon,
) -> Assembled:
    """Fit the n-gram model, and calibrate on the held-out posts, which have `encoder_logits`."""
    labels, held_out = list(encoder_logits), posts.held_out.reset_index(drop=True)
    train, own = posts.train[posts.train["language"] == language], held_out[held_out["own"]]
    ngram_logits = np.empty(encoder_logits.shape)
    for fold, rows in held_out.groupby("fold"):
        others = train[~train["own"] | (train["fold"] != fold)]
        ngram_logits[rows.index] = fit_ngrams(others, labels).logits(rows["text"])
    known = known_labels(held_out, labels)
    never_seen = {label: 1.0 for label in labels if not known.loc[own.index, label].any()}
    terms = lexicon_terms(own.dropna(subset=POLARIZATION), lexicon) if POLARIZATION in own else []
    windows = Windows(max(MIN_WINDOW, int(own["text"].str.len().quantile(WINDOW_QUANTILE))))
    ngrams, written_in = fit_ngrams(train, labels), languages_of(own["text"])

    def calibrated(
        encoders: dict[str, Predictor], rows: pd.DataFrame, logits: Floats, name: str
    ) -> tuple[Detector, pd.DataFrame]:
        components = np.stack([logits, ngram_logits[rows.index]], axis=-1)
        blend = fit_blend(components, known.loc[rows.index])
        every = as_probabilities(blend.log_odds(components), labels).set_index(rows["id"])
        probabilities = every[rows["own"].to_numpy()]
        thresholds = expected_f1_thresholds(probabilities) | never_seen
        refuse_one_class(decide(probabilities, thresholds), f"the {language} {name}")
        detector = Detector(
            language=language,
            encoders=encoders,
            ngrams=ngrams,
            blend=blend,
            thresholds=thresholds,
            lowercase=plan.lowercase,
            written_in=written_in,
            lexicon=sorted(terms),
            windows=windows,
        )
        if len(posts.long) >= MIN_LONG_POSTS and POLARIZATION in labels:
            long = detector.preparation.pieces(posts.long["text"])
            penalty = fit_penalty(detector.by_window(long), long.counts, labels, windows)
            detector = replace(detector, windows=replace(windows, penalty=penalty))
        return detector, probabilities

    encoders = {name: Predictor(encoders_folder / name) for name in plan.runs}
    detector, out_of_fold = calibrated(encoders, held_out, encoder_logits.to_numpy(), "detector")
    student, checks = Predictor(student_folder), student_checks(held_out)
    logits = student.logits(list(checks["text"]))
    fast, of_student = calibrated({STUDENT: student}, checks, logits, "detector's student")
    return Assembled(detector, fast, out_of_fold, of_student)


def fit_ngrams(posts: pd.DataFrame, labels: list[str]) -> Ngrams:
    counts = count_ngrams(posts["text"])
    occurs_in = np.stack([view.count_nonzero(axis=0) for view in counts])
    occurs_in.ravel()[np.argsort(-occurs_in, axis=None, kind="stable")[MAX_NGRAMS:]] = 0
    # An unseen n-gram counts for nothing, or it would dilute the known ones beside it.
    idf = ((np.log((1 + len(posts)) / (1 + occurs_in)) + 1) * (occurs_in > 0)).astype(np.float32)
    seen = np.flatnonzero(idf)
    features = tf_idf(counts, idf)[:, seen].astype(float)
    known = known_labels(posts, labels)
    weights = importance(known, posts["weight"], balance=1)
    coefficients = np.zeros((idf.size, len(labels)), np.float32)
    intercepts = np.zeros(len(labels), np.float32)
    for column, label in enumerate(labels):
        rows = known[label].notna().to_numpy()
        if known[label].nunique() == 2:
            model = LogisticRegression(C=10, max_iter=1000)
            model.fit(features[rows], known[label][rows], weights[label][rows])
            coefficients[seen, column], intercepts[column] = model.coef_[0], model.intercept_[0]
    # Rounded as it will be stored, so that a saved detector gives the same scores.
    return Ngrams.from_tensors(Ngrams(idf, coefficients, intercepts).tensors())
