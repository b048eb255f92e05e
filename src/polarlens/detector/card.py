"""Score a detector on held-out posts, and write its model card."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import StrictUndefined, Template

from polarlens.corpus.catalogue import CATALOGUE
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.detector.assemble import Assembled
from polarlens.detector.model import Detector
from polarlens.detector.settings import Plan
from polarlens.detector.training_posts import CONTRASTS
from polarlens.evaluation.metrics import score_subtasks
from polarlens.evaluation.outside import Scores, described, outside_scores
from polarlens.evaluation.statistics import format_interval, wilson
from polarlens.evaluation.thresholds import decide
from polarlens.files import write_text


def describe(detector: Detector, plan: Plan, train: pd.DataFrame, source: str) -> dict[str, Any]:
    """Return what the model card says besides the scores."""
    sizes = train["corpus"].value_counts(sort=False).to_dict()
    made, outside = sizes.pop(CONTRASTS, 0), {n: sizes.pop(n) for n in CATALOGUE if n in sizes}
    return {
        "language": detector.language,
        "models": [tuning.model for tuning in plan.encoders.values()],
        "seeds": plan.seeds,
        "folds": plan.folds,
        "windows": detector.windows and asdict(detector.windows),
        "remedy": plan.remedy,
        "lowercase": plan.lowercase,
        "source": source,
        "training_posts": sizes,
        "outside_posts": outside,
        "contrast_posts": made,
        "own_corpora": sorted(set(sizes) - set(POLAR_NAMES)),
        "thresholds": detector.thresholds,
    }


def held_out_scores(built: Assembled, held_out: pd.DataFrame, dev: pd.DataFrame) -> dict[str, Any]:
    """Score a detector out of fold on its own posts, and on the outside corpora's `dev` posts."""
    gold, dev = held_out[held_out["own"]].set_index("id"), dev.set_index("id")

    def on_own(detector: Detector, probabilities: pd.DataFrame) -> dict[str, Any]:
        verdicts = decide(probabilities, detector.thresholds)
        return score_subtasks(gold.loc[verdicts.index], verdicts, detector.language)

    def on_outside(detector: Detector) -> Scores:
        return outside_scores(dev, detector.probabilities(dev["text"]), detector.thresholds)

    fast = on_own(built.fast, built.fast_out_of_fold)
    return {
        "held_out_posts": len(gold),
        "validation": on_own(built.detector, built.out_of_fold),
        "outside": on_outside(built.detector),
        "fast_outside": on_outside(built.fast),
        "fast_macro_f1": {subtask: scores["macro"]["f1"] for subtask, scores in fast.items()},
    }


def write_card(record: dict[str, Any], folder: Path) -> None:
    text = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    template = Template(
        text, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    write_text(
        template.render(record, sources=CATALOGUE, described=described), folder / "README.md"
    )


def label_scores(gold: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each label's precision, recall and F1 where it is known, with 95% intervals."""
    rows = []
    for label in verdicts:
        known = gold[label].dropna() == 1
        flagged = verdicts.loc[known.index, label] == 1
        hits, errors = int((known & flagged).sum()), int((known != flagged).sum())
        rows.append(
            {
                "label": label,
                "posts": len(known),
                "with it": int(known.sum()),
                "precision": _share(hits, int(flagged.sum())),
                "recall": _share(hits, int(known.sum())),
                "F1": _share(hits, hits + errors, as_f1=True),
            }
        )
    return pd.DataFrame(rows)


def _share(hits: int, total: int, as_f1: bool = False) -> str:
    if not total:
        return "-"
    shares = wilson(hits / total, total)
    # F1 is an increasing function of hits / (hits + errors), so it maps that share's interval.
    value, low, high = (2 * share / (1 + share) if as_f1 else share for share in shares)
    return format_interval(value, low, high, ".2f")
