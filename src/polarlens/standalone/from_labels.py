"""A detector for a user's own labels."""

import tempfile
from dataclasses import replace
from math import ceil
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from polarlens.classifier.folder import load_classifier, save_classifier
from polarlens.detector.card import describe, write_card
from polarlens.detector.gathering import plan_for
from polarlens.detector.languages import languages_of
from polarlens.detector.model import Detector
from polarlens.detector.settings import ANY_LANGUAGE, Plan
from polarlens.evaluation.decisions import decide, gated
from polarlens.standalone.build import Defaults, build, with_encoder
from polarlens.standalone.label_scores import label_scores

CORPUS = "own labels"
# For calibration, and as many again for the scores.
HELD_OUT_SHARE = 0.15
# The defaults' epochs are for thousands of posts; a small file needs more of them.
MIN_STEPS, MAX_EPOCHS = 100, 12


def train_on_labels(
    labelled: pd.DataFrame,
    folder: Path,
    start: Path | None = None,
    encoder: str | None = None,
    learning_rate: float | None = None,
) -> pd.DataFrame:
    """Writes it to `folder`, and returns its scores on posts that had no part in it."""
    settings, labels = Defaults.load(), list(labelled)
    posts = labelled.reset_index(names="text").assign(id=lambda table: table.index.astype(str))
    rest, test = _cut(posts, labels, HELD_OUT_SHARE)
    train, held_out = _cut(rest, labels, HELD_OUT_SHARE / (1 - HELD_OUT_SHARE))
    language = "eng" if languages_of(train["text"]) == ["en"] else ANY_LANGUAGE
    plan = plan_for(language, {CORPUS: train}, settings.detector)
    with tempfile.TemporaryDirectory() as bodies:
        if start:
            plan = _starting_from(Detector.load(start), labels, plan, settings, Path(bodies))
        plan = _for_size(with_encoder(plan, encoder, learning_rate), len(train))
        built, gathered = build(CORPUS, train, held_out, labels, plan, settings, folder)

    scores, fast_scores = _scores(built.detector, test), _scores(built.fast, test)
    record = describe(built.detector, plan, gathered, "detector" if start else "own")
    if start:
        record["models"] = [f"the encoders of the detector {start.resolve().name}"]
    record |= {"label_scores": scores, "fast_label_scores": fast_scores}
    write_card(record | {"held_out_posts": len(test)}, folder)
    return scores


def _scores(detector: Detector, posts: pd.DataFrame) -> pd.DataFrame:
    verdicts = decide(detector.probabilities(posts["text"]), detector.thresholds)
    return label_scores(posts, verdicts.set_index(posts.index))


def _cut(posts: pd.DataFrame, labels: list[str], share: float) -> list[pd.DataFrame]:
    """In proportion for the rarest answer of any label."""
    free = [label for label in labels if label not in gated(labels)]
    answers = [posts[label] == value for label in free for value in (0, 1)]
    rarest = min(answers, key=sum)
    return list(train_test_split(posts, test_size=share, stratify=rarest, random_state=0))


def _starting_from(
    detector: Detector, labels: list[str], plan: Plan, settings: Defaults, folder: Path
) -> Plan:
    encoders = {}
    for name, saved in detector.encoders.items():
        encoder = load_classifier(saved.folder)
        # Its head serves only for the same labels.
        kept = encoder if encoder.labels == labels else replace(encoder, model=encoder.body)
        save_classifier(kept, folder / name)
        tuning = settings.detector.encoders.get(
            name.split("-")[0], next(iter(plan.encoders.values()))
        )
        changes = {"model": str(folder / name), "max_length": encoder.max_length}
        encoders[name] = tuning.model_copy(update=changes)
    lowercase = plan.lowercase or detector.reading.lowercase
    return plan.model_copy(update={"encoders": encoders, "lowercase": lowercase})


def _for_size(plan: Plan, posts: int) -> Plan:
    encoders = {}
    for name, tuning in plan.encoders.items():
        enough = min(MAX_EPOCHS, ceil(MIN_STEPS / ceil(posts / tuning.batch_size)))
        encoders[name] = tuning.model_copy(update={"epochs": max(tuning.epochs, enough)})
    return plan.model_copy(update={"encoders": encoders})
