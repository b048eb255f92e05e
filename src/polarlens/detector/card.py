"""The model card in a detector's folder."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import StrictUndefined, Template

from polarlens.corpus import polar
from polarlens.detector.assemble import Assembled
from polarlens.detector.model import Detector
from polarlens.detector.settings import Plan
from polarlens.evaluation.scores import score_subtasks
from polarlens.files import write_text


def describe(detector: Detector, plan: Plan, train: pd.DataFrame, source: str) -> dict[str, Any]:
    """What a card says besides the scores."""
    made = train["model_written"]
    return {
        "language": detector.language,
        "models": [tuning.model for tuning in plan.encoders.values()],
        "seeds": plan.seeds,
        "max_length": min(tuning.max_length for tuning in plan.encoders.values()),
        "remedy": plan.remedy,
        "lowercase": plan.lowercase,
        "source": source,
        "training_posts": train.loc[~made, "corpus"].value_counts(sort=False).to_dict(),
        "contrast_posts": int(made.sum()),
        "own_corpora": sorted(set(train["corpus"]) - set(polar.languages())),
        "thresholds": detector.thresholds,
    }


def held_out_scores(built: Assembled, held_out: pd.DataFrame) -> dict[str, Any]:
    gold, language = held_out.set_index("id"), built.detector.language
    fast = score_subtasks(gold, built.fast_verdicts, language)
    return {
        "held_out_posts": len(gold),
        "validation": score_subtasks(gold, built.verdicts, language),
        "fast_macro_f1": {subtask: scores["macro"]["f1"] for subtask, scores in fast.items()},
    }


def write_card(record: dict[str, Any], folder: Path) -> None:
    text = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    template = Template(
        text, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    write_text(template.render(record), folder / "README.md")
