"""What became of the synthetic posts, and how real they look."""

from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.corpus.settings import PAPERS_LANGUAGES
from polarlens.evaluation.entries import read_part
from polarlens.files import read_json, read_table
from polarlens.report.page import Section

SETS = dict.fromkeys(SUBTASKS, "eng") | {language: language for language in PAPERS_LANGUAGES}
FOLDS = 5


def synthetic_sets() -> Section:
    rows = []
    for name, language in SETS.items():
        counts = read_json(f"metrics/synthetic/{name}.json")
        judge, kept = counts["judge"], read_table(f"data/synthetic/{name}/kept.csv")
        auc = tell_apart(kept, read_part(language, "validation"))
        dropped = ", ".join(f"{reason} {count}" for reason, count in counts["dropped"].items())
        rows.append(
            {
                "Set": f"counterfactuals, {name}" if name in SUBTASKS else f"ajt, {name}",
                "Generated": counts["generated"],
                "Dropped": dropped or None,
                "Judged": counts["scored"],
                "Kept": counts["kept"],
                "Kept polarized": counts["kept_polarized"],
                "Judge": f"{judge['kind']} {Path(judge.get('model', '')).name}".strip(),
                "Judge's AUC": f"{judge['auc']:.2f}" if "auc" in judge else None,
                "Synthetic or real, AUC": None if auc is None else f"{auc:.2f}",
            }
        )
    note = (
        "The judge's AUC is on real labelled posts. The last column says how well character "
        "n-grams tell the kept posts from real validation posts of the same class, by "
        "cross-validation: 0.5 is not at all, 1 is always. Counterfactuals give themselves away "
        "by their lexicon terms and by their siblings too."
    )
    return Section("Synthetic posts", note, rows)


def tell_apart(synthetic: pd.DataFrame, real: pd.DataFrame) -> float | None:
    """The mean AUC within each class, so that the label is no clue. None for too few posts."""
    model = make_pipeline(
        CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), lowercase=False, binary=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    folds, aucs = StratifiedKFold(FOLDS, shuffle=True, random_state=0), []
    for label, made in synthetic.groupby(POLARIZATION):
        found = real[real[POLARIZATION] == label]
        if min(len(made), len(found)) >= FOLDS:
            texts, is_made = [*made["text"], *found["text"]], [1] * len(made) + [0] * len(found)
            aucs += cross_val_score(model, texts, is_made, cv=folds, scoring="roc_auc").tolist()
    return sum(aucs) / len(aucs) if aucs else None
