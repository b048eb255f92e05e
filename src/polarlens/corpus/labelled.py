"""Read, check and clean the labelled posts in a user's file."""

import sys
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from polarlens.corpus.labels import LABELS, POLARIZATION, TYPES, gated, labels_present
from polarlens.corpus.text import bare, clean_post, words
from polarlens.errors import PolarlensError
from polarlens.readers.fields import named
from polarlens.readers.posts import ANSWERS, Post, PostFile, is_deleted, read_csv
from polarlens.readers.records import named_faults, plain_name

TEST_SHARE = 0.2
MIN_POSTS_PER_CLASS = 25
_RESERVED = {"id", "text", "date", "status", "key", "weight", "corpus", "model_written"}


def parse_labelled_csv(content: bytes, name: str, labels: list[str]) -> pd.DataFrame:
    """Return every row's text and 0/1 labels, as they stand in the file.

    Without a polarization column, posts that have a type are polarized.
    """

    def value(post: Post, label: str) -> int:
        if label in post.cells:
            return post.label(label)
        if label == POLARIZATION and any(post.label(t) for t in TYPES if t in post.cells):
            return 1
        raise PolarlensError(f"{name}: there is no {label} column")

    with named_faults(name):
        posts = read_csv(content, "text", name)
        return pd.DataFrame({"text": p.text, **{n: value(p, n) for n in labels}} for p in posts)


def read_own_labels(file: PostFile, wanted: list[str]) -> pd.DataFrame:
    """Read the wanted columns as labels, or else every column that holds yes or no."""
    posts = list(file)
    with named_faults(file.name):
        columns = [named(name, file.other_columns, "--label") for name in wanted]
    columns = columns or [c for c in file.other_columns if _holds_answers(posts, c)]
    if not columns:
        raise PolarlensError(f"{file.name} has no column of 0/1, yes/no or TRUE/FALSE")
    return _clean(posts, columns, file.name)


def own_corpus(path: Path) -> dict[str, pd.DataFrame]:
    """Split a file with POLAR's labels into train, dev and test, as POLAR is. Dev is empty."""
    with named_faults(str(path)):
        rows = read_csv(path.read_bytes(), "text", str(path))
        labels = labels_present(rows[0].cells, str(path))
    if POLARIZATION not in labels:
        raise PolarlensError(f"{path}: there is no {POLARIZATION} column")
    table = _clean(rows, labels, str(path))
    if unknown := list(table.columns[table.isna().any()]):
        post = table.index[table[unknown[0]].isna()][0]
        raise PolarlensError(f"{path}: {unknown[0]} is blank or given both ways for {post[:60]!r}")
    posts = table.astype(int).reset_index(names="text")
    posts.insert(0, "id", [f"{path.stem}_{number}" for number in posts.index])
    train, test = train_test_split(
        posts, test_size=TEST_SHARE, stratify=posts[POLARIZATION], random_state=0
    )
    return {"train": train.sort_index(), "dev": posts.head(0), "test": test.sort_index()}


def _clean(posts: list[Post], columns: list[str], name: str) -> pd.DataFrame:
    """Return a row for each distinct text, with each label as 0, 1, or NaN for unknown."""
    texts = [(bare(clean_post(post.text)), post) for post in posts]
    usable = [(text, post) for text, post in texts if words(text) and not is_deleted(post.text)]
    with named_faults(name):
        values = [[post.answer(column) for column in columns] for _, post in usable]
    table = pd.DataFrame(values, [text for text, _ in usable], _names(columns), dtype=float)
    table = table[sorted(table, key=lambda label: label != POLARIZATION)]
    for label in gated(table.columns):
        if (wrong := (table[label] == 1) & (table[POLARIZATION] == 0)).any():
            place = f"{name}, {usable[wrong.argmax()][1].place}"
            raise PolarlensError(f"{place}: a post that is not polarized cannot be {label}")
        table.loc[table[POLARIZATION] == 0, label] = 0

    # A post on both sides of a split would flatter the scores.
    repeats = table.groupby(level=0, sort=False)
    highest = repeats.max()
    distinct = highest.where(highest == repeats.min())
    distinct = distinct.dropna(how="all", subset=table.columns.difference(gated(table.columns)))
    if left_out := len(posts) - len(distinct):
        kinds = "empty, deleted, unlabelled, repeated, or labelled both ways"
        print(f"Left out {left_out} posts: {kinds}.", file=sys.stderr)
    _refuse_too_few(distinct, name)
    return distinct


def _holds_answers(posts: list[Post], column: str) -> bool:
    """Return whether most filled cells are yes or no, so that a typo does not drop the column."""
    typed = [cell for post in posts if (cell := post.cells.get(column, "").strip().lower())]
    return sum(cell in ANSWERS for cell in typed) > 0.75 * len(typed)


def _names(columns: list[str]) -> list[str]:
    names = [plain_name(c) if plain_name(c) in LABELS else c for c in columns]
    for name in names:
        if name in _RESERVED or name.startswith("p_") or names.count(name) > 1:
            raise PolarlensError(f"a label cannot be named {name}; rename its column")
    return names


def _refuse_too_few(posts: pd.DataFrame, name: str) -> None:
    # A type or manifestation is learnt from the polarized posts, and may be rare.
    counts = {
        label: (int((posts[label] == 1).sum()), int((posts[label] == 0).sum()))
        for label in posts.columns.difference(gated(posts.columns), sort=False)
    }
    few = [f"{n} has {c[0]} and {c[1]}" for n, c in counts.items() if min(c) < MIN_POSTS_PER_CLASS]
    if few:
        raise PolarlensError(
            f"{name} has too little data: a label needs {MIN_POSTS_PER_CLASS} different posts with "
            f"it and as many without, but {'; '.join(few)}. Label more, or leave that label out."
        )
