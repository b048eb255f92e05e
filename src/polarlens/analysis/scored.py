"""Read back a file that `polarlens predict` wrote."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.sax import saxutils

import pandas as pd

from polarlens.analysis.spreadsheet import unescape, unescape_start
from polarlens.detector.status import HAS_SCORE, Status
from polarlens.errors import PolarlensError
from polarlens.readers.dates import DateColumn
from polarlens.readers.fields import NO_FIELD, named
from polarlens.readers.posts import Post, PostFile
from polarlens.readers.records import ReadOptions, named_faults

# How R, pandas and databases export a missing id.
_NO_ID = {"", "na", "n/a", "nan", "none", "null"}


@dataclass(frozen=True)
class Scored:
    """The posts of a result. A row with the id, text and date of an earlier one is a repeat.

    Attributes:
        labels: The detector's labels, in order.
        posts: The posts that have a score, without repeats, indexed by their row in the file.
        statuses: The number of posts with each status, without repeats.
        columns: The columns asked for with --by, indexed like `posts`.
        repeats: The number of repeats, whatever their status.
        texts: The text of every row that has a score, repeats included.
        digest: A hash of `texts`. It omits the scores, so a sample also serves for another model.
        first_digest: The same as the first release computed it, from texts that it did not escape
            beyond their start.
    """

    labels: list[str]
    posts: pd.DataFrame
    statuses: pd.Series
    columns: pd.DataFrame
    repeats: int
    texts: pd.Series
    digest: str
    first_digest: str

    @classmethod
    def read(cls, path: Path, by: list[str] | None = None, day_first: bool | None = None) -> Self:
        # Read it like any export, since a spreadsheet may have saved it again.
        post_file = PostFile(path, ReadOptions(("text",), "id", NO_FIELD))
        header = {unescape(title): title for title in post_file.columns}
        labels = [name for name in header if f"p_{name}" in header]
        if not {"status", "date"} <= header.keys() or not labels:
            raise PolarlensError(f"{path} is no result of `polarlens predict`")
        with named_faults(post_file.name):
            asked = [named(unescape(name), list(header), "--by") for name in by or []]
        asked, probabilities = list(dict.fromkeys(asked)), [f"p_{label}" for label in labels]

        statuses, rows, columns, texts = dict.fromkeys(map(str, Status), 0), {}, [], {}
        digest, first_digest = hashlib.sha256(), hashlib.sha256()
        dates = DateColumn(day_first)
        seen: set[tuple[str | int, str, str]] = set()
        for row, post in enumerate(post_file):
            text = unescape(cell := post.cells[post_file.fields.text[0]])
            try:
                if has_score := (status := Status(post.cells["status"])) in HAS_SCORE:
                    values = [_verdict(post.cells[header[name]]) for name in labels]
                    values += [_probability(post.cells[header[name]]) for name in probabilities]
            except (KeyError, ValueError):
                raise PolarlensError(
                    f"{path}, {post.place}: its status or scores were changed"
                ) from None
            if has_score:
                texts[row] = text
                digest.update(f"{row}\0{text}\0".encode())
                first_digest.update(f"{row}\0{_as_first_released(cell, post)}\0".encode())
            date = post.cells["date"].strip()
            identity = (row if post.id.strip().lower() in _NO_ID else post.id, text, date)
            if identity in seen:
                continue
            seen.add(identity)
            statuses[status] += 1
            if has_score:
                with named_faults(post_file.name):
                    dates.check(post.place, date)
                rows[row] = (text, date, *values)
                columns.append([unescape(post.cells[header[name]]) for name in asked])
        if not rows:
            raise PolarlensError(f"no post in {path} has a score")
        names = ["text", "date", *labels, *probabilities]
        posts = pd.DataFrame(list(rows.values()), list(rows), names)
        # A lone impossible date is no reason to refuse a result, as it would be for an export.
        if dates.undated < len(posts):
            with named_faults(post_file.name):
                dates.settle()
        posts["date"] = posts["date"].map(dates.read)
        return cls(
            labels,
            posts,
            statuses=pd.Series(statuses),
            columns=pd.DataFrame(columns, posts.index, asked),
            repeats=post_file.size - len(seen),
            texts=pd.Series(texts),
            digest=digest.hexdigest()[:8],
            first_digest=first_digest.hexdigest()[:8],
        )


def _as_first_released(cell: str, post: Post) -> str:
    """Return a row's text as the first release read it, to recognize the samples that it drew."""
    text = unescape_start(cell)
    return saxutils.unescape(text) if "created_utc" in post.cells else text


def _verdict(cell: str) -> float:
    if (value := _probability(cell)) not in (0, 1):
        raise ValueError(cell)
    return value


def _probability(cell: str) -> float:
    if not 0 <= (value := float(cell.replace(",", "."))) <= 1:
        raise ValueError(cell)
    return value
