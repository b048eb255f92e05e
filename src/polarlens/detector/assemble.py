"""Make a detector of trained encoders: add the n-grams, then calibrate on held-out posts."""

import pandas as pd

from polarlens.classifier.model import Classifier
from polarlens.corpus.labels import POLARIZATION
from polarlens.detector.blend import fit_blend
from polarlens.detector.cuts import choose_thresholds
from polarlens.detector.languages import languages_of
from polarlens.detector.members import member_log_odds
from polarlens.detector.model import Detector
from polarlens.detector.ngrams import fit_ngrams
from polarlens.detector.objective import known_labels, label_rates
from polarlens.detector.reading import Reading
from polarlens.evaluation.decisions import decide, gated, refuse_one_class
from polarlens.lexicon.settings import Lexicon
from polarlens.shortcut.remedies import lexicon_terms


def assemble(
    language: str,
    encoders: dict[str, Classifier],
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    lowercase: bool,
    lexicon: Lexicon,
) -> tuple[Detector, pd.DataFrame]:
    """The detector, and its verdicts on the held-out posts by id. `train` is as gathered."""
    labels, reading = next(iter(encoders.values())).labels, Reading(lowercase)
    ngrams, real = fit_ngrams(train, labels), train[~train["model_written"]]
    log_odds = member_log_odds(encoders.values(), ngrams, held_out["text"].map(reading).tolist())
    known = known_labels(pd.concat([real, held_out], ignore_index=True), labels)
    blend = fit_blend(log_odds, known_labels(held_out, labels), label_rates(known))
    probabilities = blend.probabilities(log_odds, labels).set_index(held_out["id"])
    never_seen = {label: 1.0 for label in labels if not known[label].any()}
    thresholds = choose_thresholds(probabilities) | never_seen
    decisions = decide(probabilities, thresholds)
    refuse_one_class(decisions.drop(columns=gated(labels)), f"the {language} detector")

    terms = lexicon_terms(real.dropna(subset=POLARIZATION), lexicon) if POLARIZATION in real else []
    written_in = languages_of(real["text"])
    parts = (encoders, ngrams, blend, thresholds, reading, written_in, sorted(terms))
    return Detector(language, *parts), decisions
