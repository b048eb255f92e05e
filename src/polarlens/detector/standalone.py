"""Train a detector on POLAR or on a user's own labels, in one process and without DVC."""

import io
import tempfile
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.model_selection import train_test_split

from polarlens import params, paths
from polarlens.corpus.download import PARTS, POLAR
from polarlens.corpus.labels import LABELS, gated
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.corpus.outside import Outside, outside_posts
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.corpus.split import normalized
from polarlens.detector.assemble import STUDENT, Assembled, assemble
from polarlens.detector.card import describe, held_out_scores, label_scores, write_card
from polarlens.detector.folder import read_record
from polarlens.detector.model import Detector
from polarlens.detector.settings import DetectorSettings, Plan
from polarlens.detector.status import languages_of
from polarlens.detector.training import distil, train_encoders
from polarlens.detector.training_posts import Posts, gather_posts, plan_for
from polarlens.errors import PolarlensError
from polarlens.evaluation.thresholds import decide_for_analysts
from polarlens.files import read_table
from polarlens.params import Settings
from polarlens.transformer.classifier import load_classifier, save_classifier

CORPUS = "own labels"
# This share of the posts is held out for the scores.
HELD_OUT_SHARE = 0.15
# The defaults' epochs are for thousands of posts; a small file needs more of them.
MIN_STEPS, MAX_EPOCHS = 100, 12


class Defaults(Settings):
    lexicon: Lexicon
    mask: Mask
    detector: DetectorSettings

    @classmethod
    def load(cls) -> Self:
        """Read the defaults from params.yaml, under the profile `small`."""
        package = Path(__file__).parents[1]
        # A wheel carries a copy of the file, and an editable install reads the checkout's.
        home = package if (package / paths.PARAMS).exists() else package.parents[1]
        written = params.parse((home / paths.PARAMS).read_bytes())
        resolved = params.resolved(written | {"profile": "small"})
        return params.validate({key: resolved[key] for key in cls.model_fields}, cls)


def with_encoder(plan: Plan, model: str | None, learning_rate: float | None) -> Plan:
    """Override the plan. `model` replaces all encoders, and takes the settings of the first."""
    encoders, student = plan.encoders, plan.student
    if model:
        name, first = next(iter(encoders.items()))
        encoders = {name: (student := first.model_copy(update={"model": model}))}
    if learning_rate:
        # A user's rate is one for whole weights; an adapter would need ten times as much.
        whole = {"learning_rate": learning_rate, "adapter": None, "top_layers": "all"}
        encoders = {name: tuning.model_copy(update=whole) for name, tuning in encoders.items()}
        student = student.model_copy(update=whole) if model else student
    return plan.model_copy(update={"encoders": encoders, "student": student})


def build(
    corpus: str,
    own: pd.DataFrame,
    outside: Outside | None,
    labels: list[str],
    plan: Plan,
    settings: Defaults,
    folder: Path,
) -> tuple[Assembled, Posts]:
    """Train a detector, write it to `folder`, and return it with its training posts."""
    detector, lexicon = settings.detector, settings.lexicon
    posts = gather_posts({corpus: own}, outside, labels, plan, detector, lexicon, settings.mask)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        trained = Path(temporary)
        logits, _ = train_encoders(posts.train, posts.held_out, labels, plan, trained)
        student = distil(trained, list(posts.student["text"]), plan, detector.student)
        save_classifier(student, trained / STUDENT)
        built = assemble(corpus, plan, trained, trained / STUDENT, posts, logits, lexicon)
        built.save(folder)
    return built, posts


def train_on_polar(
    language: str, folder: Path, encoder: str | None = None, learning_rate: float | None = None
) -> pd.DataFrame:
    """Write a detector for a POLAR language to `folder`, and return its held-out scores."""
    if language not in POLAR_NAMES:
        raise PolarlensError(f"POLAR's languages are {', '.join(POLAR_NAMES)}")
    settings = Defaults.load()
    files: list[Any] = [io.BytesIO(POLAR.get(f"{part}/{language}.csv")) for part in PARTS]
    train, *official = (normalized(read_table(file)) for file in files)
    outside, _ = outside_posts(language, pd.concat([train, *official])["text"])
    plan = plan_for(language, {language: train}, settings.detector)
    plan, labels = with_encoder(plan, encoder, learning_rate), list(train.filter(LABELS))
    built, posts = build(language, train, outside, labels, plan, settings, folder)
    record = describe(built.detector, plan, posts.train, "polar")
    write_card(record | held_out_scores(built, posts.held_out, outside.dev), folder)
    verdicts = decide_for_analysts(built.out_of_fold, built.detector.thresholds)
    return label_scores(train.set_index("id"), verdicts)


def train_on_labels(
    labelled: pd.DataFrame,
    folder: Path,
    start: Path | None = None,
    encoder: str | None = None,
    learning_rate: float | None = None,
) -> pd.DataFrame:
    """Write a detector for a user's labels to `folder`, and return its scores on unseen posts."""
    settings, labels = Defaults.load(), list(labelled)
    posts = labelled.reset_index(names="text").assign(id=lambda table: table.index.astype(str))
    train, test = _split_off(posts, labels, HELD_OUT_SHARE)
    language = "eng" if languages_of(train["text"]) == ["en"] else params.DEFAULT
    plan = plan_for(language, {CORPUS: train}, settings.detector)
    with tempfile.TemporaryDirectory() as bodies:
        if start:
            plan = _starting_from(start, labels, plan, settings, Path(bodies))
        plan = _for_size(with_encoder(plan, encoder, learning_rate), len(train))
        built, gathered = build(CORPUS, train, None, labels, plan, settings, folder)

    scores, fast_scores = _scores(built.detector, test), _scores(built.fast, test)
    record = describe(built.detector, plan, gathered.train, "detector" if start else "own")
    if start:
        record["models"] = [f"the encoders of the detector {start.resolve().name}"]
    record |= {"label_scores": scores, "fast_label_scores": fast_scores}
    write_card(record | {"held_out_posts": len(test)}, folder)
    return scores


def _scores(detector: Detector, posts: pd.DataFrame) -> pd.DataFrame:
    probabilities = detector.probabilities(posts["text"])
    return label_scores(posts, decide_for_analysts(probabilities, detector.thresholds))


def _split_off(posts: pd.DataFrame, labels: list[str], share: float) -> list[pd.DataFrame]:
    """Split off `share` of the posts, stratified by the rarest class of any ungated label."""
    free = [label for label in labels if label not in gated(labels)]
    answers = [posts[label] == value for label in free for value in (0, 1)]
    rarest = min(answers, key=sum)
    return list(train_test_split(posts, test_size=share, stratify=rarest, random_state=0))


def _starting_from(
    start: Path, labels: list[str], plan: Plan, settings: Defaults, folder: Path
) -> Plan:
    manifest, encoders = read_record(start), {}
    for name in [*manifest["encoders"], STUDENT]:
        encoder = load_classifier(start / "encoders" / name)
        if encoder.quantized:
            raise PolarlensError(f"--from cannot go on training {name}, which is a QLoRA adapter")
        # Keep the trained head only if the labels are the same.
        kept = encoder if encoder.labels == labels else replace(encoder, model=encoder.body)
        save_classifier(kept, folder / name)
        tuning = settings.detector.encoders.get(
            name.split("-")[0], next(iter(plan.encoders.values()))
        )
        changes = {"model": str(folder / name), "max_length": encoder.max_length}
        encoders[name] = tuning.model_copy(update=changes)
    stored = encoders.pop(STUDENT).model_dump(include={"model", "max_length"})
    student = plan.student.model_copy(update=stored)
    lowercase = plan.lowercase or manifest["lowercase"]
    # Each encoder goes on once: they already are one for each seed.
    changed = {"encoders": encoders, "student": student, "seeds": plan.seeds[:1]}
    return plan.model_copy(update=changed | {"lowercase": lowercase})


def _for_size(plan: Plan, posts: int) -> Plan:
    encoders = {}
    for name, tuning in plan.encoders.items():
        enough = min(MAX_EPOCHS, ceil(MIN_STEPS / ceil(posts / tuning.batch_size)))
        encoders[name] = tuning.model_copy(update={"epochs": max(tuning.epochs, enough)})
    return plan.model_copy(update={"encoders": encoders})
