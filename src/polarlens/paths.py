"""Where the pipeline keeps its files. Paths start at the folder that holds dvc.yaml."""

import os
import re
from collections.abc import Callable
from pathlib import Path


def checkout() -> Path:
    """Return the user's checkout, also from the temporary copy that an experiment runs in."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def _pattern(path: str) -> Callable[..., Path]:
    """Return a function that fills in the path's fields, in their order."""
    return lambda *fields: Path(re.sub(r"\{\w+\}", "{}", path).format(*fields))


PARAMS = Path("params.yaml")
RESOLVED_PARAMS = Path("resolved.json")
FINGERPRINTS = Path("fingerprints")

# Under `checkout()`, so that all experiments share them
REPLY_CACHE = Path(".cache/replies.sqlite")
CHECKPOINTS = Path(".cache/checkpoints")
MLFLOW = Path("mlflow")

# Inputs
SAMPLE = Path("data/sample")
own_prompt = _pattern("src/prompts/{file}")
own_corpus = _pattern("data/corpora/{name}.csv")
synthetic_source = _pattern("data/sources/{folder}/{file}")

# Outputs in DVC's cache
NEEDS = Path("data/needs.json")
NEEDS_CHECKED = Path("data/needs.checked")
LEXICON = Path("data/lexicon.csv")
raw = _pattern("data/raw/{language}/{part}.csv")
split = _pattern("data/split/{language}/{part}.csv")
gold = _pattern("data/gold/{language}.csv")
outside = _pattern("data/outside/{language}/{part}.csv")
outside_gold = _pattern("data/gold/outside/{language}.csv")
synthetic = _pattern("data/synthetic/{set}/{step}.csv")  # generated, judged or kept
judge_record = _pattern("data/synthetic/{set}/judge.json")
transcript = _pattern("data/synthetic/{set}/{role}-replies.json")
training_posts = _pattern("data/training/{name}.csv")
detector_posts = _pattern("data/detector/{language}/{part}.csv")
out_of_fold = _pattern("data/out_of_fold/{language}.csv")
detector_plan = _pattern("data/detector/{language}/plan.json")
model_predictions = _pattern("data/predictions/{language}/{group}/{name}.csv")
system_predictions = _pattern("data/predictions/{language}/{system}.csv")
model = _pattern("models/{group}/{name}")
TRAINING_RECORD, TRAINING_CURVE = "training.json", "curve.csv"  # in a model's folder
HELD_OUT_LOGITS = "held_out.csv"  # beside a detector's encoders

# Outputs in git
SCORES = Path("metrics/scores.json")
DETAILS = Path("metrics/details.json")
THRESHOLDS = Path("metrics/thresholds.json")
test_score = _pattern("metrics/test/{name}.json")
model_record = _pattern("metrics/models/{name}.json")
model_curve = _pattern("metrics/curves/{name}.csv")
detector_record = _pattern("metrics/detectors/{language}.json")
detector_curve = _pattern("metrics/detectors/{language}-loss.csv")
synthetic_counts = _pattern("metrics/synthetic/{set}.json")
ensemble_weights = _pattern("metrics/weights/{language}.json")
report = _pattern("reports/report.{suffix}")

# The last stages depend on these folders, which stay empty if neither paper's system runs.
PAPERS_FOLDERS = ["data/synthetic", "metrics/synthetic", "metrics/models", "metrics/curves"]
