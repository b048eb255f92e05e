"""A user's file of posts."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import unescape

from tqdm import tqdm

from polarlens.corpus.posts import is_deleted
from polarlens.errors import PolarlensError
from polarlens.exports.dates import parse_date, possible_orders
from polarlens.exports.fields import choose_fields
from polarlens.exports.formats import read_records
from polarlens.exports.records import MAX_POST_CHARACTERS, Damage, Options, Record

# JSON has no header, so the first records stand for one.
RECORDS_THAT_NAME_FIELDS = 1000


class Post(NamedTuple):
    place: str
    id: str
    date: str  # ISO 8601 in UTC, or empty
    text: str
    cells: dict[str, str]


class Export:
    """Opening it reads the whole file once, so that any damage shows before any work."""

    def __init__(self, path: Path, options: Options, name: str | None = None) -> None:
        self.path, self.options, self.name = path, options, name or str(path)
        self.size = self.skipped = 0
        try:
            codecs.lookup(options.encoding)
        except LookupError as error:
            raise PolarlensError(f"--encoding: {error}") from None
        with self.named_faults():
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

    def __iter__(self) -> Iterator[Post]:
        with self.named_faults():
            posts = ((place, cells) for place, cells in self._records() if cells is not None)
            for number, (place, cells) in enumerate(posts, start=1):
                id_ = cells.get(self.fields.id, "") if self.fields.id else str(number)
                date = self._date(place, cells, self._day_first)
                yield Post(place, id_, date, self._text(cells), cells)

    @contextmanager
    def named_faults(self) -> Iterator[None]:
        try:
            yield
        except Damage as damage:
            raise PolarlensError(f"{self.name}: {damage}") from None

    def _records(self) -> Iterator[Record]:
        return read_records(self.path, self.options)

    def _survey(self) -> bool:
        """Count and check the posts. Returns whether days come before months."""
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
