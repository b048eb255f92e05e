"""Find a table's header, and key its rows by it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from polarlens.readers.fields import names_the_text
from polarlens.readers.records import Damage, ReadOptions, Record

HEADER_WITHIN_ROWS = 20
_VALUE = re.compile(r"[\d.,/: TZ+-]*\d[\d.,/: TZ+-]*|https?://\S+")

Row = tuple[str, Sequence[str]]  # its place, and its cells


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Return the index of the header: the row that names the text, with only a title above it."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    for at, row in enumerate(rows):
        if not names_the_text(tuple(map(str.strip, row)), options.text_fields):
            continue
        if options.text_fields and not any(filled[:at]):
            return at
        below = next((other for other in rows[at + 1 :] if any(map(str.strip, other))), [])
        if not _holds_values(row, below) and (
            options.text_fields or _is_title(filled[:at], len(filled[at]))
        ):
            return at
    return None


def first_wide_row(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the first row with several cells, which is likely the header if there is one."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    return max(filled, key=lambda row: min(len(row), 2), default=[])


def _holds_values(row: Sequence[str], below: Sequence[str]) -> bool:
    """Return whether a row has a number, a date or a sentence, as data has and a header has not."""
    words = [len(cell.split()) for cell in below]
    longest = words.index(max(words)) if words and max(words) > 2 else len(row)
    has_sentence = longest < len(row) and len(row[longest].split()) > 3
    return has_sentence or any(
        _VALUE.fullmatch(cell.strip()) and (not under or _VALUE.fullmatch(under.strip()))
        for cell, under in zip(row, chain(below, repeat("")), strict=False)
    )


def _is_title(above: list[list[str]], width: int) -> bool:
    """Return whether these rows can be a title, and not the start of a table of that width."""
    set_apart = bool(above) and not above[-1]
    return all(
        len(row) < width
        or (len(row) == 1 and (set_apart or " " in row[0]))
        or (len(row) == 2 and (row[0].endswith(":") or (set_apart and " " in "".join(row))))
        for row in above
    )


def under_header(rows: Iterator[Row], whole: bool) -> Iterator[Record]:
    """Key each row's cells by the first row. With `whole`, a row with too few cells is damage."""
    place, first = next(rows, ("", []))
    header = [name.strip() for name in first]
    while header and not header[-1]:
        header.pop()
    header = [name or f"column {at}" for at, name in enumerate(header, start=1)]
    if repeated := [name for name, count in Counter(header).items() if count > 1]:
        raise Damage(f"{place}: two columns are named {repeated[0]}")
    width = len(header)
    for place, cells in rows:
        if not (cells and cells[0].strip()) and not any(map(str.strip, cells)):
            continue
        if len(cells) != width:
            if any(map(str.strip, cells[width:])) or (whole and len(cells) < width):
                raise Damage(
                    f"{place} has {len(cells)} cells under {width} column names. Is a post "
                    "with a separator or a line break unquoted, or the file cut off?"
                )
            cells = [*cells, *[""] * (width - len(cells))]
        # Files that were joined repeat their header, perhaps after a byte-order mark.
        if cells[-1] == first[-1] and [cells[0].lstrip("\ufeff"), *cells[1:]] == first:
            yield Record(place, {}, skipped="repeats of the header")
        else:
            yield Record(place, dict(zip(header, cells, strict=False)))
