"""A user's labelled posts."""

import sys

import pandas as pd

from polarlens.corpus.labels import LABELS, POLARIZATION
from polarlens.corpus.own import MIN_POSTS_PER_CLASS
from polarlens.corpus.posts import as_in_polar, is_deleted
from polarlens.detector.reading import Reading
from polarlens.errors import PolarlensError
from polarlens.evaluation.decisions import gated
from polarlens.exports.answers import ANSWERS, answer
from polarlens.exports.export import Export, Post
from polarlens.exports.fields import named, plain_name
from polarlens.lexicon.terms import words

_RESERVED = {"id", "text", "date", "status", "key", "weight", "corpus", "model_written"}


def read_labelled(export: Export, wanted: list[str]) -> pd.DataFrame:
    """Indexed by text, with a column for each label: 0, 1, or NaN for unknown."""
    rows = [(_text(post), post) for post in export]
    usable = [(text, post) for text, post in rows if words(text) and not is_deleted(post.text)]
    with export.named_faults():
        columns = [named(name, export.other_columns, "--label") for name in wanted]
        columns = columns or [c for c in export.other_columns if _holds_answers(usable, c)]
        if not columns:
            raise PolarlensError(f"{export.name} has no column of 0/1, yes/no or TRUE/FALSE")
        values = [[answer(post, column) for column in columns] for _, post in usable]
    table = pd.DataFrame(values, [text for text, _ in usable], _names(columns), dtype=float)
    table = table[sorted(table, key=lambda label: label != POLARIZATION)]
    for label in gated(table.columns):
        if (wrong := (table[label] == 1) & (table[POLARIZATION] == 0)).any():
            place = f"{export.name}, {usable[wrong.argmax()][1].place}"
            raise PolarlensError(f"{place}: a post that is not polarized cannot be {label}")
        table.loc[table[POLARIZATION] == 0, label] = 0

    # A post on both sides of a split would flatter the scores.
    repeats = table.groupby(level=0, sort=False)
    highest = repeats.max()
    posts = highest.where(highest == repeats.min()).dropna(how="all")
    if left_out := len(rows) - len(posts):
        kinds = "empty, deleted, unlabelled, repeated, or labelled both ways"
        print(f"Left out {left_out} posts: {kinds}.", file=sys.stderr)
    _refuse_too_few(posts, export.name)
    return posts


def _text(post: Post) -> str:
    return Reading(lowercase=False)(as_in_polar(post.text))


def _holds_answers(posts: list[tuple[str, Post]], column: str) -> bool:
    """Most and not all, so that a mistyped label is an error and not a column left out."""
    typed = [cell for _, post in posts if (cell := post.cells.get(column, "").strip().lower())]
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
            f"it and as many without, but {'; '.join(few)}. Label more, or choose with --label."
        )
