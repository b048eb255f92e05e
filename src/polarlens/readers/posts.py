"""Read a user's file as posts, each with its id, date, text and any labels."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import unescape

from tqdm import tqdm

from polarlens.errors import PolarlensError
from polarlens.readers.dates import DateColumn
from polarlens.readers.decoding import UTF8
from polarlens.readers.fields import (
    NO_FIELD,
    FieldChooser,
    Fields,
    Layout,
    describe_fields,
    named,
    no_text_field,
)
from polarlens.readers.formats import RecordFile
from polarlens.readers.notices import is_deleted
from polarlens.readers.records import (
    MAX_FIELDS,
    MAX_POST_CHARACTERS,
    Damage,
    NoTextField,
    ReadOptions,
    named_faults,
    plain_name,
)
from polarlens.readers.sources import Snapshot, Source

__all__ = ["ANSWERS", "Post", "PostFile", "is_deleted", "read_csv"]

ANSWERS = {
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false"], 0),
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true"], 1),
}
TITLES_COMPARED = 1000
MAX_CHARACTERS_HELD = 500_000_000
_PLACEHOLDER = re.compile(r"\{(.+?)\}")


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
        try:
            "a".encode(options.encoding or UTF8)
        except LookupError as error:
            raise PolarlensError(f"--encoding: {error}") from None
        path.open("rb").close()  # a missing file or a folder is not damage
        self._snapshot = Snapshot(path)
        with named_faults(self.name):
            self._records = RecordFile(Source(self._snapshot.open, path.name), options)
            if not self._survey(join_titles=True):
                self._survey(join_titles=False)
            self._dates.settle()
        chosen = self._chooser.chosen
        self.fields = Fields(
            list(dict.fromkeys(name for fields in chosen for name in fields.text)),
            next((fields.id for fields in chosen if fields.id), None),
            next((fields.date for fields in chosen if fields.date), None),
        )

    @property
    def skipped(self) -> int:
        return self._skipped.total()

    @property
    def other_columns(self) -> list[str]:
        taken = {name for f in self._chooser.chosen for name in (*f.text, f.id, f.date)}
        return [name for name in self.columns if name not in taken | self._chooser.replaced]

    def describe(self) -> str:
        """Return the lines that tell the user how the file was read."""
        lines = [f"{self.size:,} posts: {describe_fields(self._chooser.chosen)}."]
        if self._records.encoding != UTF8:
            lines.append(_taken(self._records.encoding))
        if self._skipped:
            reasons = "; ".join(f"{reason} ({n:,})" for reason, n in self._skipped.most_common())
            lines.append(f"Skipped {self.skipped:,} that are no posts: {reasons}.")
        if len(self.columns) >= MAX_FIELDS:
            lines.append(f"Fields that appear after the first {len(self.columns):,} are not kept.")
        return "\n".join(lines + (self._dates.describe() if self.fields.date else []))

    def __iter__(self) -> Iterator[Post]:
        number = 0
        with named_faults(self.name):
            for place, cells, platform, skipped in self._records:
                if not skipped and (layout := self._chooser.layout(tuple(cells), platform)):
                    number += 1
                    for name, form in layout.platform.derived.items():
                        cells[name] = _filled(form, cells)
                    fields = layout.fields
                    id_ = cells.get(fields.id or "", "") if self.fields.id else str(number)
                    date = self._dates.read(cells[fields.date].strip()) if fields.date else ""
                    yield Post(place, id_, date, _text(cells, layout), cells)
            self._snapshot.verify()

    def _survey(self, join_titles: bool) -> bool:
        """Count and check the records. Return False if their titles should not be joined."""
        self._chooser = FieldChooser(self.options, join_titles)
        self._dates, self.size = DateColumn(self.options.day_first), 0
        self._skipped: Counter[str] = Counter()
        columns: dict[str, str] = {}
        textless: dict[str, str] = {}
        titled: set[tuple[str, int]] = set()
        for place, cells, platform, skipped in tqdm(
            self._records, "reading", unit=" posts", delay=2, leave=False
        ):
            if skipped or not (layout := self._chooser.layout(tuple(cells), platform)):
                self._skipped[skipped or "records without the text field"] += 1
                textless.update(dict.fromkeys(cells, "") if len(textless) < MAX_FIELDS else {})
                continue
            self.size += 1
            if len(columns) < MAX_FIELDS and not cells.keys() <= columns.keys():
                columns |= dict.fromkeys(cells, "")
            if len(text := _text(cells, layout)) > MAX_POST_CHARACTERS:
                raise Damage(f"{place}: a post has more than {MAX_POST_CHARACTERS:,} characters")
            if layout.title and len(titled) < TITLES_COMPARED and cells[layout.title]:
                titled.add((cells[layout.title][:200], hash(text)))
            self._dates.check(
                place, cells[layout.fields.date].strip() if layout.fields.date else ""
            )
        self._snapshot.verify()
        self.columns = list(columns)
        self._require_fields(list(textless))
        # A title that stands beside many texts is that of the thread that they are in.
        return not titled or 2 * len({title for title, _ in titled}) > len(titled)

    def _require_fields(self, textless: list[str]) -> None:
        """Raise if there are no posts, or none of them has a field that the user named."""
        options, chosen = self.options, self._chooser.chosen
        if not self.size:
            reasons = f", only {', '.join(self._skipped)}" if self._skipped else ""
            raise (
                no_text_field(textless, options)
                if textless
                else Damage(f"it holds no posts{reasons}")
            )
        found = [
            name for fields in chosen for name in (*fields.text, fields.id, fields.date) if name
        ]
        wanted = [(name, "text") for name in options.text_fields]
        wanted += [(options.id_field or NO_FIELD, "id"), (options.date_field or NO_FIELD, "date")]
        for name, role in wanted:
            is_none = role != "text" and name == NO_FIELD
            if not is_none and plain_name(name) not in map(plain_name, found):
                named(name, self.columns, f"--{role}-field")


def _text(cells: dict[str, str], layout: Layout) -> str:
    parts = [cells[name] for name in layout.fields.text]
    if layout.whole:
        parts[-1] = next(filter(None, map(cells.get, layout.whole)), parts[-1])
    text = parts[0]
    if len(parts) > 1:
        # A submission keeps its title when its body is removed.
        text = "\n".join(part for part in parts if part and not is_deleted(part)) or max(parts)
    return unescape(text) if layout.platform.escaped and "&" in text else text


def _filled(form: str, cells: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda name: cells.get(name[1], ""), form)


def _taken(encoding: str) -> str:
    name = "Windows-1252 (cp1252)" if encoding == "cp1252" else encoding.upper()
    return f"The encoding was taken as {name}."


def read_csv(content: bytes, key_column: str, name: str = "") -> list[Post]:
    """Read a whole table with a `key_column`, in any format. Cells are keyed by `plain_name`."""
    source = Source(lambda: io.BytesIO(content), name or "posts.csv")
    # A row that was typed by hand may leave out its last, blank labels.
    records = RecordFile(source, ReadOptions((key_column,)), whole=False)
    rows, held = [], 0
    try:
        for place, typed, _, skipped in records:
            if skipped:
                print(f"{name or 'A table'}: skipped {place} ({skipped}).", file=sys.stderr)
                continue
            cells = {plain_name(column): cell for column, cell in typed.items()}
            if key_column not in cells:
                raise Damage(f"{place} has no field named {key_column}")
            if len(cells) < len(typed):
                raise Damage("two columns have the same name, but for letter case")
            if (held := held + sum(map(len, cells.values()))) > MAX_CHARACTERS_HELD:
                raise Damage(f"it has more than {MAX_CHARACTERS_HELD:,} characters")
            rows.append((place, cells))
    except NoTextField:
        raise Damage(f"it has no header with a column named {key_column}") from None
    if not rows:
        raise Damage("it holds no posts")
    if records.encoding != UTF8:
        print(f"{name or 'A table'}: {_taken(records.encoding)}", file=sys.stderr)
    blanks = {column: "" for _, cells in rows for column in cells}
    return [
        Post(place, cells.get("id", "").strip(), "", cells.get("text", ""), blanks | cells)
        for place, cells in rows
    ]
