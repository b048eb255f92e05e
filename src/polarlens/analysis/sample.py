"""Draw a random sample to label in a spreadsheet, and read its labels when they come back.

Each row's key holds the seed and a digest of the posts, so the sample can be drawn again and
compared. Rows are in random order, so any number of them from the top is a random sample too.
"""

import hashlib
import re
from pathlib import Path

import pandas as pd

from polarlens.analysis.output import inert
from polarlens.analysis.scored import Scored
from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.errors import PolarlensError
from polarlens.readers.fields import NO_FIELD
from polarlens.readers.posts import Post, PostFile
from polarlens.readers.records import ReadOptions, named_faults, plain_name
from polarlens.seeds import derive_seed

MIN_LABELS = 30
_KEY = re.compile(r"s(\d+)-([0-9a-f]{8})-(\d+)")
# A spreadsheet rewrites the odd post that looks like a number or a date.
MAX_CHANGED_TEXTS = 0.05


def draw_sample(scored: Scored, size: int, seed: int, labels: list[str]) -> pd.DataFrame:
    """Return a sheet to label. It omits the model's verdicts, which would sway the labeller."""
    digest, texts = _digest(scored), _in_drawn_order(scored, seed).head(size)
    keys = [f"s{seed}-{digest}-{number}" for number in range(1, len(texts) + 1)]
    blanks = dict.fromkeys(map(inert, labels), "")
    return pd.DataFrame({"key": keys, **blanks, "text": texts.map(inert)})


def read_sample(path: Path, scored: Scored) -> pd.DataFrame:
    """Return the 0/1 labels that were filled in, indexed like `scored.posts`."""
    sheet, digest = PostFile(path, ReadOptions(("text",), NO_FIELD, NO_FIELD)), _digest(scored)
    columns = {plain_name(column): column for column in sheet.columns}
    rows: dict[int, Post] = {}
    seeds = set()
    for post in sheet:
        key = _KEY.fullmatch(post.cells.get(columns.get("key", ""), "").strip())
        if not key or key[2] != digest or int(key[3]) in rows:
            raise _not_random(
                path, f"{post.place} has no key of a sample of these posts, or a repeated one"
            )
        seeds.add(int(key[1]))
        rows[int(key[3])] = post
    if len(seeds) > 1:
        raise _not_random(path, "it joins several samples")

    present = {
        name: columns[plain_name(name)] for name in scored.labels if plain_name(name) in columns
    }
    with named_faults(sheet.name):
        answers = {n: [post.answer(c) for c in present.values()] for n, post in rows.items()}
    labels = pd.DataFrame(list(answers.values()), list(answers), list(present), dtype=float)
    labels = labels.dropna(how="all").dropna(how="all", axis="columns").sort_index()
    if len(labels) < MIN_LABELS:
        raise PolarlensError(f"{path} has {len(labels)} labelled posts; label {MIN_LABELS} or more")
    for label in gated(labels.columns):
        labels[label] = labels[label].mask(labels[label].isna() & (labels[POLARIZATION] == 0), 0)
    labels = labels.reindex(range(1, labels.index.max() + 1))
    if len(skipped := labels.index[labels.isna().any(axis="columns")]):
        raise _not_random(
            path, f"the post whose key ends in -{skipped[0]} is missing or lacks a label"
        )

    texts = _in_drawn_order(scored, seeds.pop()).head(len(labels))
    changed = sum(_gist(text) != _gist(rows[n].text) for n, text in enumerate(texts, start=1))
    if len(texts) < len(labels) or changed > MAX_CHANGED_TEXTS * len(labels):
        raise _not_random(path, "its texts are not those of its keys; was one column sorted alone?")
    return labels.set_index(texts.index)


def _in_drawn_order(scored: Scored, seed: int) -> pd.Series:
    order = sorted(scored.posts.index, key=lambda row: derive_seed("sample", seed, row))
    return scored.posts["text"].loc[order]


def _digest(scored: Scored) -> str:
    """Hash the posts without their scores, so that the labels also serve for another model."""
    digest = hashlib.sha256()
    for row, text in scored.posts["text"].items():
        digest.update(f"{row}\0{text}\0".encode())
    return digest.hexdigest()[:8]


def _gist(text: str) -> str:
    return re.sub(r"\W", "", text)[:100]


def _not_random(path: Path, cause: str) -> PolarlensError:
    return PolarlensError(
        f"{path} is not a random sample: {cause}. Use the file of `polarlens sample`, and label "
        "from the top without skipping a post."
    )
