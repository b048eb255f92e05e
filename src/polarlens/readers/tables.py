"""Read records from rows under a header: delimited text, xlsx and Parquet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from polarlens.readers.fields import names_the_text
from polarlens.readers.json_posts import as_cells
from polarlens.readers.records import MAX_POST_CHARACTERS, Damage, ReadOptions, Record

DELIMITERS = ",;\t|"
Row = tuple[str, Sequence[str]]  # its place, and its cells

HEADER_WITHIN_ROWS = 20


def find_header(lines: Sequence[str], options: ReadOptions) -> tuple[int, str] | None:
    """Return the number of lines above the header and its delimiter, or None if none is found."""
    for above, line in enumerate(lines):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if names_the_text(_cells(line, delimiter), options):
                return above, delimiter
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:50_000]], delimiter=delimiter, skipinitialspace=True))


def delimited_records(
    lines: Iterator[str], options: ReadOptions, whole: bool = True
) -> Iterator[Record]:
    top = list(islice(lines, HEADER_WITHIN_ROWS))
    if not any(map(str.strip, top)):
        return
    # Without a known name, the first line is read all the same, so that its fields can be listed.
    above, delimiter = find_header(top, options) or (0, max(DELIMITERS, key=top[0].count))
    csv.field_size_limit(MAX_POST_CHARACTERS)
    spaced = f"{delimiter} " in top[above]
    reader = csv.reader(
        chain(top[above:], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )

    def rows() -> Iterator[Row]:
        start = above + 1
        try:
            for cells in reader:
                yield f"line {start}", cells
                start = above + reader.line_num + 1
        except csv.Error as error:
            raise Damage(
                f"line {start}: {error}. Is a quote left open, or the file cut off?"
            ) from None

    yield from _under_header(rows(), whole)


def sheet_records(file: IO[bytes], options: ReadOptions) -> Iterator[Record]:
    import openpyxl

    book, found = openpyxl.load_workbook(file, read_only=True, data_only=True), {}
    for sheet in book.worksheets:
        if options.sheet in (None, sheet.title):
            # A wrong size in the file would end the sheet early.
            sheet.reset_dimensions()
            top = islice(_sheet_rows(sheet), HEADER_WITHIN_ROWS)
            headers = [at for at, (_, cells) in enumerate(top) if names_the_text(cells, options)]
            if headers or len(book.worksheets) == 1 or options.sheet:
                found[sheet.title] = islice(_sheet_rows(sheet), min(headers, default=0), None)
    if len(found) != 1:
        raise Damage(f"which sheet has the posts? Give --sheet: {', '.join(book.sheetnames)}")
    yield from _under_header(found.popitem()[1], whole=False)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield f"row {number}", ["" if value is None else str(value) for value in values]


def parquet_records(file: IO[bytes]) -> Iterator[Record]:
    from pyarrow import parquet

    batches = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(1000)
    for number, row in enumerate((r for batch in batches for r in batch.to_pylist()), start=1):
        yield Record(f"row {number}", as_cells(row))


def _under_header(rows: Iterable[Row], whole: bool) -> Iterator[Record]:
    """Key each row's cells by the header. With `whole`, a row with too few cells is damage."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    place, first = next(filled, ("", []))
    header = [name.strip() for name in first]
    while header and not header[-1]:
        header.pop()
    header = [name or f"column {at}" for at, name in enumerate(header, start=1)]
    if repeated := [name for name in header if header.count(name) > 1]:
        raise Damage(f"{place}: two columns are named {repeated[0]}")
    for place, cells in filled:
        if any(map(str.strip, cells[len(header) :])) or (whole and len(cells) < len(header)):
            raise Damage(
                f"{place} has {len(cells)} cells under {len(header)} column names. Is a post "
                "with a separator or a line break unquoted, or the file cut off?"
            )
        if cells != first:  # skip a repeated header, as in files that were joined
            yield Record(place, dict(zip(header, chain(cells, [""] * len(header)), strict=False)))
