"""Where the pipeline keeps its files. Paths start at the folder that holds dvc.yaml."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
FINGERPRINTS = Path("fingerprints")
SAMPLE = Path("data/sample")
NEEDS = Path("data/needs.json")
NEEDS_CHECKED = Path("data/needs.checked")
LEXICON = Path("data/lexicon.csv")
SCORES = Path("metrics/scores.json")
DETAILS = Path("metrics/details.json")
THRESHOLDS = Path("metrics/thresholds.json")
# A training stage leaves these in its model's folder, where DVC's run cache can restore them.
TRAINING_RECORD, TRAINING_CURVE = "training.json", "curve.csv"


def checkout() -> Path:
    """Return the user's checkout, also from the temporary copy that an experiment runs in."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def reply_cache() -> Path:
    return checkout() / ".cache/replies.sqlite"


def checkpoints() -> Path:
    return checkout() / ".cache/checkpoints"


def mlflow() -> Path:
    return checkout() / "mlflow"


def own_corpus(name: str) -> Path:
    return Path(f"data/corpora/{name}.csv")


def synthetic_source(folder: str, name: str) -> Path:
    return Path("data/sources", folder, name)


def raw(language: str, part: str) -> Path:
    return Path(f"data/raw/{language}/{part}.csv")


def split(language: str, part: str) -> Path:
    return Path(f"data/split/{language}/{part}.csv")


def gold(language: str) -> Path:
    return Path(f"data/gold/{language}.csv")


def synthetic(synthetic_set: str, step: str) -> Path:
    """Return a set's posts after a step: generated, judged or kept."""
    return Path(f"data/synthetic/{synthetic_set}/{step}.csv")


def judge_record(synthetic_set: str) -> Path:
    return Path(f"data/synthetic/{synthetic_set}/judge.json")


def transcript(synthetic_set: str, role: str) -> Path:
    return Path(f"data/synthetic/{synthetic_set}/{role}-replies.json")


def training_posts(name: str) -> Path:
    return Path(f"data/training/{name}.csv")


def detector_posts(language: str) -> Path:
    return Path(f"data/detector/{language}/train.csv")


def detector_plan(language: str) -> Path:
    return Path(f"data/detector/{language}/plan.json")


def model(group: str, name: str) -> Path:
    """Return a folder of one of the groups: study, members, encoders, students or detector."""
    return Path("models", group, name)


def predictions(language: str, *name: str) -> Path:
    return Path("data/predictions", language, *name).with_suffix(".csv")


def test_score(name: str) -> Path:
    return Path(f"metrics/test/{name}.json")


def model_record(name: str) -> Path:
    return Path(f"metrics/models/{name}.json")


def model_curve(name: str) -> Path:
    return Path(f"metrics/curves/{name}.csv")


def detector_record(language: str) -> Path:
    return Path(f"metrics/detectors/{language}.json")


def detector_curve(language: str) -> Path:
    return Path(f"metrics/detectors/{language}-loss.csv")


def synthetic_counts(synthetic_set: str) -> Path:
    return Path(f"metrics/synthetic/{synthetic_set}.json")


def ensemble_weights(language: str) -> Path:
    return Path(f"metrics/weights/{language}.json")


def report(suffix: str) -> Path:
    return Path(f"reports/report.{suffix}")
