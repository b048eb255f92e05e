"""Read a user's file as posts, each with its id, date, text and any labels."""

import codecs
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import unescape

import regex
from tqdm import tqdm

from polarlens.errors import PolarlensError
from polarlens.readers.dates import parse_date, possible_orders
from polarlens.readers.fields import choose_fields
from polarlens.readers.formats import read_records
from polarlens.readers.records import (
    MAX_POST_CHARACTERS,
    Damage,
    ReadOptions,
    Record,
    named_faults,
    plain_name,
)
from polarlens.readers.tables import delimited_records

# JSON has no header, so field names are collected from this many records.
RECORDS_THAT_NAME_FIELDS = 1000
ANSWERS = {
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false"], 0),
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true"], 1),
}
_DELETED = regex.compile(r"(?i)\s*\[ ?(deleted|removed)( by [a-z]+)? ?\]\s*")


class Post(NamedTuple):
    place: str
    id: str
    date: str  # ISO 8601 in UTC, or empty
    text: str
    cells: dict[str, str]

    def answer(self, column: str) -> int | None:
        """Return a label as 0 or 1 from any spelling in `ANSWERS`, or None if it is blank."""
        return self.label(column) if self.cells.get(column, "").strip() else None

    def label(self, column: str) -> int:
        """Return a label as 0 or 1. A blank is an error."""
        if (typed := self.cells[column].strip()).lower() not in ANSWERS:
            fault = f"{column} is {typed[:40]!r}, not 0/1, yes/no or TRUE/FALSE"
            raise Damage(f"{self.place}: {fault}")
        return ANSWERS[typed.lower()]


class PostFile:
    """A file of posts. Opening it reads it through once, so that damage shows before any work."""

    def __init__(self, path: Path, options: ReadOptions, name: str | None = None) -> None:
        self.path, self.options, self.name = path, options, name or str(path)
        self.size = self.skipped = 0
        try:
            codecs.lookup(options.encoding)
        except LookupError as error:
            raise PolarlensError(f"--encoding: {error}") from None
        with named_faults(self.name):
            first = islice(
                filter(None, (r.cells for r in self._records())), RECORDS_THAT_NAME_FIELDS
            )
            self.columns = list({name: None for cells in first for name in cells})
            if not self.columns:
                raise Damage("it holds no posts")
            self.fields = choose_fields(self.columns, options)
            self._day_first = self._survey()

    @property
    def other_columns(self) -> list[str]:
        taken = {*self.fields.text, self.fields.id, self.fields.date}
        return [column for column in self.columns if column not in taken]

    def describe(self) -> str:
        """Return the lines that tell the user how the file was read."""
        skipped = f"\nSkipped {self.skipped:,} service messages." if self.skipped else ""
        return f"{self.size:,} posts: {self.fields}.{skipped}"

    def __iter__(self) -> Iterator[Post]:
        with named_faults(self.name):
            posts = ((place, cells) for place, cells in self._records() if cells is not None)
            for number, (place, cells) in enumerate(posts, start=1):
                id_ = cells.get(self.fields.id, "") if self.fields.id else str(number)
                date = self._date(place, cells, self._day_first)
                yield Post(place, id_, date, self._text(cells), cells)

    def _records(self) -> Iterator[Record]:
        return read_records(self.path, self.options)

    def _survey(self) -> bool:
        """Count and check the posts, and return whether their dates put the day first."""
        given, ambiguous = self.options.day_first, None
        orders = {True, False} if given is None else {given}
        for place, cells in tqdm(self._records(), "reading", unit=" posts", delay=2, leave=False):
            if cells is None:
                self.skipped += 1
                continue
            self.size += 1
            if len(self._text(cells)) > MAX_POST_CHARACTERS:
                raise Damage(f"{place}: a post has more than {MAX_POST_CHARACTERS:,} characters")
            self._date(place, cells, day_first=False)
            date = cells.get(self.fields.date or "", "").strip()
            if possible := possible_orders(date):
                ambiguous = ambiguous or f"{place}: the date {date} could be day or month first"
                if not (orders := orders & possible):
                    raise Damage(f"{place}: in {date}, day and month are the other way round")
        if ambiguous and len(orders) > 1:
            raise Damage(f"{ambiguous}; give --day-first or --month-first")
        return True in orders

    def _text(self, cells: dict[str, str]) -> str:
        parts = [cells.get(field, "") for field in self.fields.text]
        # A submission keeps its title when its body is removed.
        kept = [part for part in parts if part and not is_deleted(part)]
        text = "\n".join(kept) or max(parts)
        return unescape(text) if "created_utc" in cells else text  # Reddit escapes &, < and >

    def _date(self, place: str, cells: dict[str, str], day_first: bool) -> str:
        if not (value := cells.get(self.fields.date or "", "").strip()):
            return ""
        try:
            return f"{parse_date(value, day_first):%Y-%m-%dT%H:%M:%SZ}"
        except (ValueError, OverflowError):
            advice = "Give another --date-field, or none."
            raise Damage(f"{place}: {value[:60]!r} is no date that can be read. {advice}") from None


def is_deleted(text: str) -> bool:
    return len(text) < 50 and bool(_DELETED.fullmatch(text))


def read_csv(content: bytes, key_column: str) -> list[Post]:
    """Read a whole CSV file that has a `key_column`. Cells are keyed by `plain_name`."""
    try:
        lines = io.StringIO(content.decode("utf-8-sig"), newline="")
    except UnicodeDecodeError:
        raise Damage("it is not UTF-8; save it as CSV UTF-8") from None
    posts = []
    # A row that was typed by hand may leave out its last, blank labels.
    for place, typed in delimited_records(lines, ReadOptions((key_column,)), whole=False):
        cells = {plain_name(name): cell for name, cell in (typed or {}).items()}
        if key_column not in cells:
            raise Damage(f"it has no header with a column named {key_column}")
        if len(cells) < len(typed or {}):
            raise Damage("two columns have the same name, but for letter case")
        posts.append(Post(place, cells.get("id", "").strip(), "", cells.get("text", ""), cells))
    if not posts:
        raise Damage("it holds no posts")
    return posts
