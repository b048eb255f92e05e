"""Read records from CSV, TSV and their like."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from polarlens.readers.decoding import Text
from polarlens.readers.fields import no_text_field
from polarlens.readers.records import MAX_POST_CHARACTERS, Damage, ReadOptions, Record
from polarlens.readers.tables import (
    HEADER_WITHIN_ROWS,
    Row,
    find_header,
    first_wide_row,
    under_header,
)

DELIMITERS = ",;\t|"
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_LEFT_OPEN = re.compile(r'"(?:[^"]++|"")*+')


class Delimited:
    """Text that is taken for a table. Without `whole`, a row may omit its last cells."""

    def __init__(self, text: Text, options: ReadOptions, suffix: str, whole: bool) -> None:
        self._text, self._options, self._whole = text, options, whole
        csv.field_size_limit(MAX_POST_CHARACTERS)
        lines = enumerate(text.lines())
        self._blank, first = next(((n, line) for n, line in lines if line.strip()), (0, ""))
        top = [first, *(line for _, line in islice(lines, HEADER_WITHIN_ROWS - 1))]
        self._top = [line[:50_000] for line in top]
        # The first delimiter is that of a table with one column.
        self._rows = {
            delimiter: [_cells(line, delimiter) for line in self._top]
            for delimiter in (DELIMITERS if suffix == ".csv" else "\t,;|")
        }
        found = [
            (at, delimiter)
            for delimiter, rows in self._rows.items()
            if (at := find_header(rows, options)) is not None
        ]
        self._header = min(
            found, key=lambda pair: (pair[0], -len(self._rows[pair[1]][pair[0]])), default=None
        )

    @property
    def has_header(self) -> bool:
        return self._header is not None

    @property
    def starts_with_header(self) -> bool:
        """Return whether the first line names the text, and is not prose like "Well, post"."""
        return bool(self._header and self._header[0] == 0 and ", " not in self._top[0])

    def records(self) -> Iterator[Record]:
        if self._header:
            yield from under_header(self._read(*self._header), self._whole)
        elif self._top[0]:
            rows = max(self._rows.values(), key=lambda rows: sum(len(row) > 1 for row in rows))
            raise no_text_field(first_wide_row(rows), self._options)

    def _read(self, at: int, delimiter: str) -> Iterator[Row]:
        above = self._blank + at
        reader = csv.reader(
            islice(self._text.lines(), above, None),
            delimiter=delimiter,
            strict=True,
            skipinitialspace=f"{delimiter} " in self._top[at],
            quoting=csv.QUOTE_NONE if self._is_unquoted else csv.QUOTE_MINIMAL,
        )
        start = above + 1
        try:
            for cells in reader:
                if cells:
                    yield f"line {start}", cells
                start = above + reader.line_num + 1
        except csv.Error as error:
            advice = "Is a quote left open, or the file cut off?"
            raise Damage(f"line {start}: {error}. {advice}") from None

    @cached_property
    def _is_unquoted(self) -> bool:
        """Return whether quotes are plain characters, as many programs write TSV."""
        if not self._header or self._header[1] not in "\t|":
            return False
        at, delimiter = self._header
        lines = islice(self._text.lines(), self._blank + at, None)
        if len(self._rows[delimiter][at]) == 1:
            return not _is_valid(lines, delimiter)
        return _has_stray_quotes(lines, delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _is_valid(lines: Iterable[str], delimiter: str) -> bool:
    try:
        return all(len(row) < 2 for row in csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error:
        return False


def _has_stray_quotes(lines: Iterator[str], delimiter: str) -> bool:
    """Return whether each line is a whole row, and some cell starts with a quote but is not quoted.

    In a quoted file, the lines of a cell that spans several are not whole rows.
    """
    delimiters = next(lines).count(delimiter)
    stray = quoted = after_number = False
    for line in filter(str.strip, lines):
        if line.count(delimiter) != delimiters:
            return False
        # A line without the row's number continues the cell that was left open.
        if after_number and not any(map(str.isdigit, line.partition(delimiter)[0])):
            return False
        after_number = False
        if '"' in line:
            cells = line.rstrip("\r\n").split(delimiter)
            for cell in cells:
                if _QUOTED.fullmatch(cell):
                    quoted = True
                elif _LEFT_OPEN.fullmatch(cell):
                    is_cut_off = quoted and not line.endswith(("\n", "\r"))
                    after_number = not stray and cells[0].isdigit()
                    stray = stray or not is_cut_off
                elif cell.startswith('"'):
                    stray = True
    return stray
