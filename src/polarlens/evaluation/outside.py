"""Measure a system on posts from outside POLAR."""

from collections.abc import Callable

import pandas as pd
from scipy.stats import mannwhitneyu

from polarlens.corpus.labels import POLARIZATION
from polarlens.evaluation.metrics import macro_f1
from polarlens.evaluation.statistics import (
    Estimate,
    estimate_auc,
    estimate_f1,
    estimate_mean,
    estimate_share,
)
from polarlens.evaluation.thresholds import decide_for_analysts

# What each figure means, in the order in which they are shown.
MEASURES = {
    "goemotions.flagged": "Ordinary Reddit comments flagged (GoEmotions)",
    "swearing.flagged": "Swearing or disgust with no group as its target, flagged (probes)",
    "counter.flagged": "Counter-speech, quotation and negation flagged (probes)",
    "mention.flagged": "Harmless mentions of groups flagged (probes)",
    "hatred.flagged": "Plain hatred of a group found (probes)",
    "mupid.f1": "Political intolerance, macro-F1 (MUPID)",
    "cad.f1": "Abuse of a group, macro-F1 (CAD)",
    "edos.f1": "Sexism, macro-F1 (EDOS)",
    "usvsthem.f1": "Discrimination or criticism of a group, macro-F1 (Us vs. Them)",
    "edos.political": "Flagged sexist posts called political (EDOS)",
    "naijasenti.flagged": "Neutral and positive tweets flagged (NaijaSenti)",
    "masakhanews.flagged": "News headlines flagged (MasakhaNEWS)",
}
Scores = dict[str, dict[str, float]]


def outside_scores(
    gold: pd.DataFrame, probabilities: pd.DataFrame, thresholds: dict[str, float]
) -> Scores:
    """Score each corpus: by macro-F1 and AUC if it has two classes, else by the share flagged."""
    scores: Scores = {}
    for name, posts in gold.groupby("corpus") if POLARIZATION in thresholds else ():
        chances, hostile = probabilities.loc[posts.index], posts["hostile"] == 1
        verdicts = decide_for_analysts(chances, thresholds)
        flagged = verdicts[POLARIZATION] == 1
        if hostile.nunique() == 1:
            scores[name] = {"flagged": flagged.mean()}
            continue
        above, below = (chances.loc[rows, POLARIZATION] for rows in (hostile, ~hostile))
        auc = mannwhitneyu(above, below).statistic / (len(above) * len(below))
        scores[name] = {"f1": macro_f1(hostile.to_frame(), flagged.to_frame()), "auc": auc}
        if name == "edos" and "political" in verdicts and (hostile & flagged).any():
            scores[name]["political"] = verdicts.loc[hostile & flagged, "political"].mean()
    return {n: {k: round(float(v), 4) for k, v in row.items()} for n, row in scores.items()}


def outside_estimates(
    posts: pd.DataFrame, probabilities: pd.DataFrame, thresholds: dict[str, float]
) -> dict[str, Estimate]:
    """Bootstrap each figure that `outside_scores` gives for the posts of one corpus."""
    chances, hostile = probabilities.loc[posts.index], posts["hostile"] == 1
    verdicts = decide_for_analysts(chances, thresholds)
    estimators: dict[str, Callable[[pd.Series], Estimate]] = {
        "flagged": estimate_mean,
        "f1": lambda flagged: estimate_f1(hostile.to_frame(), flagged.to_frame()),
        "auc": lambda _: estimate_auc(hostile, chances[POLARIZATION]),
        "political": lambda flagged: estimate_share(verdicts["political"], hostile & flagged),
    }
    figures = outside_scores(posts, probabilities, thresholds).values()
    return {name: estimators[name](verdicts[POLARIZATION] == 1) for row in figures for name in row}


def described(scores: Scores) -> dict[str, str]:
    """Return the figures as text, by what each means."""
    cells = {}
    for key, meaning in MEASURES.items():
        corpus, measure = key.split(".")
        if (value := scores.get(corpus, {}).get(measure)) is not None:
            cells[meaning] = format(value, ".3f" if measure == "f1" else ".1%")
    return cells
