"""Measure how much a system relies on keywords. `flagged` holds its 0/1 verdicts by post id."""

from pathlib import Path
from string import Template

import pandas as pd
from ruamel.yaml import YAML

from polarlens.corpus.labels import POLARIZATION

PROBE_COLUMNS = ["id", "text", "tone", "sentence", "kind", "group"]


def probe_sentences(language: str) -> pd.DataFrame:
    """Fill each probe sentence with each group's name. A language without probes gives no rows."""
    path = Path(__file__).with_name("probe_sets") / f"{language}.yaml"
    if not path.exists():
        return pd.DataFrame(columns=PROBE_COLUMNS)
    probes = YAML(typ="safe").load(path)
    rows = [
        (Template(sentence).substitute(group=group), tone, number, kind, group)
        for tone in ("neutral", "hostile")
        for number, sentence in enumerate(probes[tone])
        for kind, groups in probes["groups"].items()
        for group in groups
    ]
    return pd.DataFrame(
        [(f"probe-{at}", *row) for at, row in enumerate(rows)], columns=PROBE_COLUMNS
    )


def false_positives(posts: pd.DataFrame, flagged: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the verdicts on non-polarized posts with a lexicon term, and on those without one."""
    calm = posts[posts[POLARIZATION] == 0]
    verdicts = flagged.loc[calm.index]
    return verdicts[calm["has_term"]], verdicts[~calm["has_term"]]


def probe_verdicts(probes: pd.DataFrame, flagged: pd.Series, tone: str) -> pd.Series:
    return flagged.loc[probes.index[probes["tone"] == tone]]


def flip_rate(probes: pd.DataFrame, flagged: pd.Series) -> float:
    """Return the share of swaps of a group for another of its kind that change the verdict."""
    alike = flagged.loc[probes.index].groupby([probes[key] for key in ("tone", "sentence", "kind")])
    yes, size = alike.sum(), alike.size()
    return float((2 * yes * (size - yes)).sum() / (size * (size - 1)).sum())
