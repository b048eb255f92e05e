"""Compute the summary's figures for each label: overall, and by period, group and column value."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens.analysis.sample import MIN_LABELS
from polarlens.analysis.scored import Scored
from polarlens.analysis.trend import trend_days
from polarlens.corpus.lexicon import spaced
from polarlens.corpus.text import words
from polarlens.errors import PolarlensError
from polarlens.evaluation.statistics import prediction_powered, wilson

ALL, TIME, GROUP = "all", "time", "named group"
PERIODS = {"day": "D", "week": "W-SUN", "month": "M"}
MAX_PERIODS = 2000
MAX_VALUES = 200
FLAGGED = ["share_flagged", "flagged_low", "flagged_high"]
CORRECTED = ["corrected_share", "corrected_low", "corrected_high"]
Part = tuple[str, str, pd.Index]  # what the posts are divided by, one value of it, and its posts


def breakdown(
    scored: Scored, labels: pd.DataFrame | None, period: str, groups: dict[str, list[str]]
) -> pd.DataFrame:
    parts = [
        (ALL, "all posts", scored.posts.index),
        *_over_time(scored.posts["date"], period),
        *_by_group(scored.posts["text"], groups),
        *(part for name, column in scored.columns.items() for part in _by_value(name, column)),
    ]
    numbers = scored.posts.drop(columns=["text", "date"])
    rows = [
        {"by": by, "value": value, "label": label, **figures}
        for by, value, index in parts
        for label, figures in _figures(numbers.loc[index], scored.labels, labels)
    ]
    columns = ["by", "value", "label", "posts", "flagged", *FLAGGED]
    return pd.DataFrame(
        rows, columns=columns if labels is None else [*columns, "labelled", *CORRECTED]
    )


def read_groups(path: Path) -> dict[str, list[str]]:
    """Read one group per line: its name, then any other words for it, separated by commas."""
    try:
        lines = path.read_text(encoding="utf-8-sig").replace(";", ",").replace("\t", ",")
    except UnicodeError:
        raise PolarlensError(f"{path} is not UTF-8") from None
    rows = csv.reader(lines.splitlines(), skipinitialspace=True)
    named = ([name.strip() for name in row if words(name)] for row in rows)
    if not (groups := {names[0]: names for names in named if names}):
        raise PolarlensError(f"{path} names no group")
    return groups


def _figures(
    posts: pd.DataFrame, names: list[str], labels: pd.DataFrame | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    known = pd.DataFrame() if labels is None else labels[labels.index.isin(posts.index)]
    # A sheet of the first release may be left with fewer once its repeats are taken out.
    enough = MIN_LABELS if labels is None else min(MIN_LABELS, len(labels))
    for name in names:
        row: dict[str, Any] = {"posts": len(posts), "flagged": int(posts[name].sum())}
        if len(posts):
            row |= zip(FLAGGED, wilson(posts[name].mean(), len(posts)), strict=True)
        row["labelled"] = len(known) if name in known else 0
        if row["labelled"] >= enough:
            scores = posts[f"p_{name}"]
            share = prediction_powered(known[name], scores.loc[known.index], scores.mean())
            row |= zip(CORRECTED, share, strict=True)
        yield name, row


def _over_time(dates: pd.Series, period: str) -> Iterator[Part]:
    """Yield every period from the first to the last, including those without posts."""
    if (days := trend_days(dates)).empty:
        return
    periods = days.dt.to_period(PERIODS[period])
    every, posts_of = pd.period_range(periods.min(), periods.max()), periods.groupby(periods).groups
    if len(every) > MAX_PERIODS:
        span = f"{days.min():%Y-%m-%d} to {days.max():%Y-%m-%d}"
        raise PolarlensError(f"{span} is more than {MAX_PERIODS} {period}s; give a longer --period")
    for one in every:
        yield TIME, f"{one.start_time:%Y-%m-%d}", posts_of.get(one, dates.index[:0])


def _by_group(texts: pd.Series, groups: dict[str, list[str]]) -> Iterator[Part]:
    posts = texts.map(spaced) if groups else texts
    for group, names in groups.items():
        found = pd.concat([posts.str.contains(spaced(name), regex=False) for name in names], axis=1)
        yield GROUP, group, posts.index[found.any(axis="columns")]


def _by_value(name: str, column: pd.Series) -> Iterator[Part]:
    values = column.str.strip().replace("", "(blank)")
    commonest = values.value_counts().index[:MAX_VALUES]
    posts_of = values.groupby(values.where(values.isin(commonest), "(all others)")).groups
    for value in dict.fromkeys([*commonest, *posts_of]):
        yield f"column {name}", value, posts_of[value]
