"""How much a system goes by keywords. `flagged` holds its 0/1 verdicts by post id."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION


def false_positives(posts: pd.DataFrame, flagged: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The verdicts on non-polarized posts with a lexicon term, and on those without one."""
    calm = posts[posts[POLARIZATION] == 0]
    verdicts = flagged.loc[calm.index]
    return verdicts[calm["has_term"]], verdicts[~calm["has_term"]]


def probe_verdicts(probes: pd.DataFrame, flagged: pd.Series, tone: str) -> pd.Series:
    return flagged.loc[probes.index[probes["tone"] == tone]]


def flip_rate(probes: pd.DataFrame, flagged: pd.Series) -> float:
    """Of all swaps of a group for another of its kind, the share that changes the verdict."""
    alike = flagged.loc[probes.index].groupby([probes[key] for key in ("tone", "sentence", "kind")])
    yes, size = alike.sum(), alike.size()
    return float((2 * yes * (size - yes)).sum() / (size * (size - 1)).sum())
