"""The rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from polarlens.errors import PolarlensError

HEADER_WITHIN_ROWS = 20
_VALUES = {
    **dict.fromkeys(["0", "0.0", "0,0", "no", "false"], 0),
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "true"], 1),
}


class Record(NamedTuple):
    place: str
    cells: dict[str, str]  # by column name, in lower case and with _ for a space

    def label(self, name: str) -> int:
        value = self.cells[name].strip().lower()
        if value not in _VALUES:
            raise PolarlensError(f"{self.place}: {name} is {self.cells[name]!r}, not 0 or 1")
        return _VALUES[value]


def read_records(content: bytes, name: str, key_column: str) -> list[Record]:
    """The rows that are not empty, below the first line that names `key_column` and another."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PolarlensError(f"{name} is not UTF-8; save it as CSV UTF-8") from None
    if not (records := list(_records(text, name, key_column))):
        raise PolarlensError(f"{name} holds no posts")
    return records


def _records(text: str, name: str, key_column: str) -> Iterator[Record]:
    delimiter, lines_above, header = _find_header(text, name, key_column)
    lines = islice(io.StringIO(text, newline=""), lines_above + 1, None)
    reader = csv.reader(lines, delimiter=delimiter, strict=True)

    def place() -> str:
        return f"{name}, line {lines_above + 1 + reader.line_num}"

    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"more cells than columns; quote a post that holds {delimiter!r}")
            if any(cell.strip() for cell in cells):
                yield Record(place(), dict(zip(header, cells + [""] * len(header), strict=False)))
    except csv.Error as error:
        raise PolarlensError(f"{place()}: {error}") from None


def _find_header(text: str, name: str, key_column: str) -> tuple[str, int, list[str]]:
    for position, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN_ROWS)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            header = ["_".join(cell.lower().split()) for cell in cells]
            if key_column in header and len(header) > 1:
                if repeated := [column for column in header if column and header.count(column) > 1]:
                    raise PolarlensError(f"{name}: two columns are named {repeated[0]}")
                return delimiter, position, header
    raise PolarlensError(
        f"{name}: no header with `{key_column}` and another column in the first "
        f"{HEADER_WITHIN_ROWS} lines"
    )
