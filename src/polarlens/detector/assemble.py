"""Assemble a detector from trained encoders: fit the n-grams, the blend and the thresholds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from polarlens.corpus.labels import LABELS, POLARIZATION, SUBTASKS
from polarlens.corpus.lexicon import lexicon_terms
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.text import bare
from polarlens.detector.blend import Blend, Floats, component_log_odds
from polarlens.detector.model import Detector
from polarlens.detector.ngrams import Ngrams, count_ngrams, tf_idf
from polarlens.detector.objective import importance, known_labels, label_rates
from polarlens.detector.settings import Plan
from polarlens.detector.status import languages_of
from polarlens.evaluation.thresholds import decide, expected_f1_thresholds, refuse_one_class
from polarlens.transformer.inference.predictor import Predictor

STUDENT = "student"

# Held-out posts hold only a handful of a rare label, so a label's weights are drawn towards
# those of its subtask, and all weights weakly towards an even blend.
PULL_TO_SUBTASK = 4.0
PULL_TO_EVEN = 0.25


@dataclass(frozen=True)
class Assembled:
    detector: Detector
    fast: Detector
    # The 0/1 verdicts of each on the held-out posts, by id.
    verdicts: pd.DataFrame
    fast_verdicts: pd.DataFrame

    def save(self, folder: Path) -> None:
        self.detector.save(folder, self.fast)


def assemble(
    language: str,
    plan: Plan,
    encoders_folder: Path,
    student_folder: Path,
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    lexicon: Lexicon,
) -> Assembled:
    """Fit the n-gram model on the `train` posts, and calibrate the blend on the held-out ones."""
    encoders = {name: Predictor(encoders_folder / name) for name in plan.runs}
    student = Predictor(student_folder)
    labels = student.labels
    ngrams, real = fit_ngrams(train, labels), train[~train["model_written"]]
    known = known_labels(pd.concat([real, held_out], ignore_index=True), labels)
    never_seen = {label: 1.0 for label in labels if not known[label].any()}
    posts = [bare(text, plan.lowercase) for text in held_out["text"]]
    gold = known_labels(held_out, labels)

    def calibrate(
        used: dict[str, Predictor], name: str
    ) -> tuple[Blend, dict[str, float], pd.DataFrame]:
        log_odds = component_log_odds(used.values(), ngrams, posts)
        blend = fit_blend(log_odds, gold, label_rates(known))
        probabilities = blend.probabilities(log_odds, labels).set_index(held_out["id"])
        thresholds = expected_f1_thresholds(probabilities) | never_seen
        verdicts = decide(probabilities, thresholds)
        refuse_one_class(verdicts, f"the {language} {name}")
        return blend, thresholds, verdicts

    terms = lexicon_terms(real.dropna(subset=POLARIZATION), lexicon) if POLARIZATION in real else []
    blend, thresholds, verdicts = calibrate(encoders, "detector")
    detector = Detector(
        language=language,
        encoders=encoders,
        ngrams=ngrams,
        blend=blend,
        thresholds=thresholds,
        lowercase=plan.lowercase,
        written_in=languages_of(real["text"]),
        lexicon=sorted(terms),
    )
    blend, thresholds, fast_verdicts = calibrate({STUDENT: student}, "detector's student")
    fast = replace(detector, encoders={STUDENT: student}, blend=blend, thresholds=thresholds)
    return Assembled(detector, fast, verdicts, fast_verdicts)


def fit_ngrams(posts: pd.DataFrame, labels: list[str]) -> Ngrams:
    counts = count_ngrams(posts["text"])
    occurs_in = np.stack([view.count_nonzero(axis=0) for view in counts])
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
    return Ngrams(idf, coefficients, intercepts)


def fit_blend(log_odds: Floats, known: pd.DataFrame, rates: pd.Series) -> Blend:
    """Fit weights to the held-out labels `known`, and intercepts to the labels' overall `rates`."""
    weights = np.empty(log_odds.shape[1:])
    for labels in [*SUBTASKS.values(), known.columns.difference(LABELS)]:
        if (columns := known.columns.isin(labels)).any():
            weights[columns] = _fit_weights(log_odds[:, columns], known.to_numpy()[:, columns])
    blended = pd.DataFrame((log_odds * weights).sum(-1), known.index, known.columns)
    intercepts = [_intercept(blended[label][known[label].notna()], rates[label]) for label in known]
    return Blend(weights, np.array(intercepts))


def _fit_weights(log_odds: Floats, gold: Floats) -> Floats:
    """Fit a logistic regression to one subtask's labels together, with no negative weight."""
    _, labels, components = log_odds.shape

    def cost(values: Floats) -> float:
        intercepts, weights = values[:labels], values[labels:].reshape(labels, components)
        blended = (log_odds * weights).sum(-1) + intercepts
        losses = np.log1p(np.exp(-np.abs(blended))) + np.maximum(blended, 0) - gold * blended
        spread = PULL_TO_SUBTASK * np.square(weights - weights.mean(0)).sum()
        return np.nansum(losses) + spread + PULL_TO_EVEN * np.square(weights - 1 / components).sum()

    start = np.r_[np.zeros(labels), np.full(labels * components, 1 / components)]
    bounds = [(None, None)] * labels + [(0, None)] * (labels * components)
    return minimize(cost, start, bounds=bounds).x[labels:].reshape(labels, components)


def _intercept(blended: pd.Series, rate: float) -> float:
    """Return the intercept at which the mean probability is the label's rate in all posts."""
    if blended.empty:
        return float(logit(rate))
    reach = blended.abs().max() + 30
    return float(brentq(lambda shift: expit(blended + shift).mean() - rate, -reach, reach))
