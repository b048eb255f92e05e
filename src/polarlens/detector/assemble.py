"""Make a detector of trained encoders: add the n-grams, then calibrate on held-out posts."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.detector.blend import Blend
from polarlens.detector.blend_fitting import fit_blend
from polarlens.detector.cuts import choose_thresholds
from polarlens.detector.languages import languages_of
from polarlens.detector.members import member_log_odds
from polarlens.detector.model import Detector
from polarlens.detector.ngram_fitting import fit_ngrams
from polarlens.detector.objective import known_labels, label_rates
from polarlens.detector.reading import Reading
from polarlens.evaluation.decisions import decide, refuse_one_class
from polarlens.inference.encoder import Encoder
from polarlens.lexicon.settings import Lexicon
from polarlens.shortcut.remedies import lexicon_terms

STUDENT = "student"


@dataclass(frozen=True)
class Assembled:
    detector: Detector
    fast: Detector
    # On the held-out posts, by id.
    verdicts: pd.DataFrame
    fast_verdicts: pd.DataFrame

    def save(self, folder: Path) -> None:
        self.detector.save(folder, self.fast)


def assemble(
    language: str,
    encoders: dict[str, Encoder],
    student: Encoder,
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    lowercase: bool,
    lexicon: Lexicon,
) -> Assembled:
    """`train` is as gathered."""
    labels, reading = student.labels, Reading(lowercase)
    ngrams, real = fit_ngrams(train, labels), train[~train["model_written"]]
    known = known_labels(pd.concat([real, held_out], ignore_index=True), labels)
    never_seen = {label: 1.0 for label in labels if not known[label].any()}
    posts, gold = held_out["text"].map(reading).tolist(), known_labels(held_out, labels)

    def calibrate(
        members: dict[str, Encoder], name: str
    ) -> tuple[Blend, dict[str, float], pd.DataFrame]:
        log_odds = member_log_odds(members.values(), ngrams, posts)
        blend = fit_blend(log_odds, gold, label_rates(known))
        probabilities = blend.probabilities(log_odds, labels).set_index(held_out["id"])
        thresholds = choose_thresholds(probabilities) | never_seen
        verdicts = decide(probabilities, thresholds)
        refuse_one_class(verdicts, f"the {language} {name}")
        return blend, thresholds, verdicts

    terms = lexicon_terms(real.dropna(subset=POLARIZATION), lexicon) if POLARIZATION in real else []
    blend, thresholds, verdicts = calibrate(encoders, "detector")
    parts = (encoders, ngrams, blend, thresholds, reading, languages_of(real["text"]))
    detector = Detector(language, *parts, sorted(terms))
    blend, thresholds, fast_verdicts = calibrate({STUDENT: student}, "detector's student")
    fast = replace(detector, encoders={STUDENT: student}, blend=blend, thresholds=thresholds)
    return Assembled(detector, fast, verdicts, fast_verdicts)
