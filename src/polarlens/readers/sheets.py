"""Read records from xlsx and Parquet."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from polarlens.readers.fields import no_text_field
from polarlens.readers.nested import nested_records
from polarlens.readers.records import Damage, ReadOptions, Record
from polarlens.readers.sources import Source
from polarlens.readers.tables import (
    HEADER_WITHIN_ROWS,
    Row,
    find_header,
    first_wide_row,
    under_header,
)

MAX_ROWS = 2**21  # twice what Excel allows
MAX_ROW_MIB = 16
MAX_STRINGS_MIB = 500
_ROW_END = re.compile(rb"</(\w+:)?(row|si)>|<(\w+:)?row\b")
_TAG = re.compile(rb"<")


def refuse_huge_cells(source: Source) -> None:
    """Go through a workbook's XML, since openpyxl holds a cell in memory however large it is."""
    with source.open() as file, zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = member.filename.lower()
            if not name.endswith((".xml", ".rels")) or member.file_size < MAX_ROW_MIB * 2**20:
                continue
            end = _ROW_END if "sheet" in name or "strings" in name else _TAG
            with archive.open(member) as part:
                unbroken = 0
                for size, chunk in enumerate(iter(partial(part.read, 2**20), b""), start=1):
                    unbroken = 0 if end.search(chunk) else unbroken + 1
                    if unbroken >= MAX_ROW_MIB:
                        raise Damage(f"a cell or a row is over the limit of {MAX_ROW_MIB} MiB")
                    if "strings" in name and size > MAX_STRINGS_MIB:
                        limit = f"the limit of {MAX_STRINGS_MIB} MiB"
                        raise Damage(f"its texts are over {limit}; save it as CSV")


def workbook_records(source: Source, options: ReadOptions) -> Iterator[Record]:
    from openpyxl import load_workbook

    with source.open() as file, closing(load_workbook(file, True, data_only=True)) as book:
        sheets = [sheet for sheet in book.worksheets if options.sheet in (None, sheet.title)]
        tops = {s: [cells for _, cells in islice(_rows(s), HEADER_WITHIN_ROWS)] for s in sheets}
        headers = {sheet: find_header(top, options) for sheet, top in tops.items()}
        found = [sheet for sheet in sheets if headers[sheet] is not None] or sheets
        if len(found) != 1:
            raise Damage(f"which sheet has the posts? Give --sheet: {', '.join(book.sheetnames)}")
        if (header := headers[found[0]]) is not None:
            yield from under_header(islice(_rows(found[0]), header, None), whole=False)
        elif names := first_wide_row(tops[found[0]]):
            raise no_text_field(names, options)


def _rows(sheet: Any) -> Iterator[Row]:
    # A wrong size in the file would end the sheet early.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if number > MAX_ROWS:
            raise Damage(f"a sheet has more than {MAX_ROWS:,} rows")
        yield f"row {number}", ["" if value is None else str(value) for value in values]


def parquet_records(source: Source, options: ReadOptions) -> Iterator[Record]:
    from pyarrow import parquet

    with source.open() as file:
        batches = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(1000)
        for number, row in enumerate((r for batch in batches for r in batch.to_pylist()), start=1):
            yield from nested_records(row, f"row {number}", options)
