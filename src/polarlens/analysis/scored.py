"""Read back a file that `polarlens predict` wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from polarlens.analysis.output import as_written
from polarlens.detector.status import HAS_SCORE, Status
from polarlens.errors import PolarlensError
from polarlens.readers.fields import named
from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions, named_faults


@dataclass(frozen=True)
class Scored:
    labels: list[str]
    posts: pd.DataFrame  # the posts that have a score, indexed by their position in the file
    statuses: pd.Series  # the number of posts with each status
    columns: pd.DataFrame  # the columns asked for with --by, indexed like `posts`

    @classmethod
    def read(cls, path: Path, by: list[str] | None = None, day_first: bool | None = None) -> Self:
        # Read it like any export, since a spreadsheet may have saved it again.
        post_file = PostFile(path, ReadOptions(("text",), "id", "date", day_first))
        labels = [name for name in post_file.columns if f"p_{name}" in post_file.columns]
        if "status" not in post_file.columns or not labels:
            raise PolarlensError(f"{path} is no result of `polarlens predict`")
        with named_faults(post_file.name):
            asked = [named(name, post_file.columns, "--by") for name in by or []]
        numbers = [*labels, *(f"p_{label}" for label in labels)]
        statuses, rows, columns = dict.fromkeys(map(str, Status), 0), {}, []
        for row, post in enumerate(post_file):
            try:
                statuses[post.cells["status"]] += 1
                if post.cells["status"] in HAS_SCORE:
                    values = [_share(post.cells[name]) for name in numbers]
                    rows[row] = (as_written(post.text), post.date, *values)
                    columns.append([as_written(post.cells[name]) for name in asked])
            except (KeyError, ValueError):
                raise PolarlensError(
                    f"{path}, {post.place}: its status or scores were changed"
                ) from None
        if not rows:
            raise PolarlensError(f"no post in {path} has a score")
        posts = pd.DataFrame(list(rows.values()), list(rows), ["text", "date", *numbers])
        return cls(labels, posts, pd.Series(statuses), pd.DataFrame(columns, posts.index, asked))


def _share(cell: str) -> float:
    if not 0 <= (value := float(cell.replace(",", "."))) <= 1:
        raise ValueError(cell)
    return value
