"""Make a detector of trained encoders: add the n-grams, then calibrate on held-out posts."""

import pandas as pd

from polarlens.classifier.model import Classifier
from polarlens.detector.blend import fit_blend
from polarlens.detector.cuts import choose_thresholds
from polarlens.detector.model import Detector, member_log_odds
from polarlens.detector.ngrams import fit_ngrams
from polarlens.detector.objective import known_labels, label_rates
from polarlens.detector.reading import Reading


def assemble(
    language: str,
    encoders: dict[str, Classifier],
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    lowercase: bool,
) -> tuple[Detector, pd.DataFrame]:
    """The detector, and its probabilities for the held-out posts by id."""
    labels = next(iter(encoders.values())).labels
    ngrams = fit_ngrams(train, labels)
    reading = Reading(lowercase)
    log_odds = member_log_odds(encoders.values(), ngrams, held_out["text"].map(reading).tolist())
    known = known_labels(pd.concat([train, held_out], ignore_index=True), labels)
    blend = fit_blend(log_odds, known_labels(held_out, labels), label_rates(known))
    probabilities = blend.probabilities(log_odds, labels).set_index(held_out["id"])
    never_seen = {label: 1.0 for label in labels if not known[label].any()}
    thresholds = choose_thresholds(probabilities) | never_seen
    return Detector(language, encoders, ngrams, blend, thresholds, reading), probabilities
