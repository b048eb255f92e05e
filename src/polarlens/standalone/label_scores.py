"""Each label's precision, recall and F1 on the posts where it is known, with 95% intervals."""

import pandas as pd

from polarlens.evaluation.statistics import wilson_interval


def label_scores(gold: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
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
    shares = [hits / total, *wilson_interval(hits, total)]
    # F1 rises with the share of hits among hits and errors, so that share's interval carries over.
    return "{:.2f} ({:.2f} to {:.2f})".format(*(2 * s / (1 + s) if as_f1 else s for s in shares))
