"""Draw a random sample to label in a spreadsheet, and read its labels when they come back.

Each row's key holds the seed and a digest of the posts, so the sample can be drawn again and
compared. Rows are in random order, so any number of them from the top is a random sample too.

A key ends in the row's number in a shuffle of all scored rows. A repeat of an earlier row has a
number too, but is neither drawn nor counted, so that every post has the same chance.
"""

import re
from pathlib import Path

import pandas as pd

from polarlens.analysis.scored import Scored
from polarlens.analysis.spreadsheet import unescape
from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.errors import PolarlensError
from polarlens.readers.fields import NO_FIELD
from polarlens.readers.posts import Post, PostFile
from polarlens.readers.records import ReadOptions, named_faults, plain_name
from polarlens.seeds import derive_seed

MIN_LABELS = 30
# The first release drew repeats too. Its sheets serve while this many other posts are labelled.
MIN_LABELS_WITHOUT_REPEATS = 10
_KEY = re.compile(r"s(\d+)-([0-9a-f]{8})-([1-9]\d{0,11})")
# A spreadsheet rewrites the odd post that looks like a number or a date.
MAX_CHANGED_TEXTS = 0.05


def draw_sample(scored: Scored, size: int, seed: int, labels: list[str]) -> pd.DataFrame:
    """Return a sheet to label. It omits the model's verdicts, which would sway the labeller."""
    drawn = _in_drawn_order(scored, seed)
    drawn = drawn[drawn.isin(scored.posts.index)].head(size)
    keys = [f"s{seed}-{scored.digest}-{number}" for number in drawn.index]
    blanks = dict.fromkeys(map(_title, labels), "")
    return pd.DataFrame({"key": keys, **blanks, "text": scored.texts.loc[drawn]})


def read_sample(path: Path, scored: Scored) -> pd.DataFrame:
    """Return the 0/1 labels that were filled in, indexed like `scored.posts`."""
    sheet = PostFile(path, ReadOptions(("text",), NO_FIELD, NO_FIELD))
    seed, rows = _keyed_rows(sheet, scored)
    labels = _answers(sheet, rows, scored.labels)

    drawn = _in_drawn_order(scored, seed).head(labels.index.max())
    counted = drawn[drawn.isin(scored.posts.index)]
    beyond_the_posts, labels = labels.index.max() > len(drawn), labels.reindex(counted.index)
    if len(skipped := labels.index[labels.isna().any(axis="columns")]):
        raise _not_random(
            path, f"the post whose key ends in -{skipped[0]} is missing or lacks a label"
        )
    changed = sum(
        _gist(scored.texts[row]) != _gist(rows[number].cells[sheet.fields.text[0]])
        for number, row in counted.items()
    )
    if beyond_the_posts or changed > MAX_CHANGED_TEXTS * len(labels):
        raise _not_random(path, "its texts are not those of its keys; was one column sorted alone?")
    if len(labels) < MIN_LABELS_WITHOUT_REPEATS:
        raise PolarlensError(f"{path} has {len(labels)} labelled posts besides repeats; label more")
    return labels.set_index(pd.Index(counted.to_numpy()))


def _keyed_rows(sheet: PostFile, scored: Scored) -> tuple[int, dict[int, Post]]:
    """Return the sheet's seed, and its rows by the number that ends their key."""
    column = _find("key", sheet.columns) or ""
    rows: dict[int, Post] = {}
    seeds = set()
    for post in sheet:
        key = _KEY.fullmatch(post.cells.get(column, "").strip())
        if not key or key[2] not in (scored.digest, scored.first_digest) or int(key[3]) in rows:
            cause = f"{post.place} has no key of a sample of these posts, or a repeated one"
            raise _not_random(sheet.path, cause)
        seeds.add(int(key[1]))
        rows[int(key[3])] = post
    if len(seeds) > 1:
        raise _not_random(sheet.path, "it joins several samples")
    return seeds.pop(), rows


def _answers(sheet: PostFile, rows: dict[int, Post], names: list[str]) -> pd.DataFrame:
    """Return the labels of the rows that have any. A post that is not polarized has no type."""
    present = {name: column for name in names if (column := _find(_title(name), sheet.columns))}
    with named_faults(sheet.name):
        answers = {n: [post.answer(c) for c in present.values()] for n, post in rows.items()}
    labels = pd.DataFrame(list(answers.values()), list(answers), list(present), dtype=float)
    labels = labels.dropna(how="all").dropna(how="all", axis="columns").sort_index()
    if len(labels) < MIN_LABELS:
        raise PolarlensError(
            f"{sheet.name} has {len(labels)} labelled posts; label {MIN_LABELS} or more"
        )
    for label in gated(labels.columns):
        calm = labels[POLARIZATION] == 0
        if len(wrong := labels.index[calm & (labels[label] == 1)]):
            raise PolarlensError(
                f"{sheet.name}, {rows[wrong[0]].place}: {label} is 1, but {POLARIZATION} is 0. "
                "Only a polarized post has a type or a manifestation."
            )
        labels[label] = labels[label].mask(calm, 0)
    return labels


def _title(label: str) -> str:
    """Return the name of a label's column, which must not be that of another column."""
    return f"{label} label" if plain_name(label) in ("key", "text") else label


def _find(title: str, columns: list[str]) -> str | None:
    """Return the column with this title, or else one that differs in letter case or spacing."""
    alike = [column for column in columns if plain_name(unescape(column)) == plain_name(title)]
    return min(alike, key=lambda column: unescape(column) != title, default=None)


def _in_drawn_order(scored: Scored, seed: int) -> pd.Series:
    """Return every scored row of the file in random order, indexed by its number from 1."""
    order = sorted(scored.texts.index, key=lambda row: derive_seed("sample", seed, row))
    return pd.Series(order, range(1, len(order) + 1))


def _gist(text: str) -> str:
    return re.sub(r"\W", "", text)[:100]


def _not_random(path: Path, cause: str) -> PolarlensError:
    return PolarlensError(
        f"{path} is not a random sample: {cause}. Use the file of `polarlens sample`, and label "
        "from the top without skipping a post."
    )
