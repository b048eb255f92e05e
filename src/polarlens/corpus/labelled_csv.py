"""Read a user's labelled posts from a CSV file, however a spreadsheet saved it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from polarlens.corpus.labels import POLARIZATION, TYPES
from polarlens.errors import PolarlensError

HEADER_WITHIN_ROWS = 20
_VALUES = {
    **dict.fromkeys(["0", "0.0", "0,0", "no", "false"], 0),
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "true"], 1),
}


def parse_labelled_csv(content: bytes, name: str, labels: list[str]) -> pd.DataFrame:
    """The `text` column and the given 0/1 labels. Without a polarization column, posts that
    have a type are polarized."""
    try:
        records = list(_records(content.decode("utf-8-sig")))
        if not records:
            raise ValueError("it holds no posts")
        rows = [
            {"text": cells["text"], **{label: _label(cells, label, line) for label in labels}}
            for line, cells in records
        ]
    except UnicodeDecodeError:
        raise PolarlensError(f"{name} is not UTF-8; save it as CSV UTF-8") from None
    except ValueError as error:
        raise PolarlensError(f"{name}: {error}") from None
    return pd.DataFrame(rows)


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    delimiter, rows_above, header = _find_header(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        for cells in islice(reader, rows_above + 1, None):
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"more cells than columns; quote a post that holds {delimiter!r}")
            if any(cell.strip() for cell in cells):
                padded = cells + [""] * len(header)
                yield reader.line_num, dict(zip(header, padded, strict=False))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _find_header(text: str) -> tuple[str, int, list[str]]:
    for position, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN_ROWS)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            header = ["_".join(cell.lower().split()) for cell in cells]
            if "text" in header and len(header) > 1:
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise ValueError(f"two columns are named {repeated[0]}")
                return delimiter, position, header
    raise ValueError(f"no header with `text` and a label in the first {HEADER_WITHIN_ROWS} lines")


def _label(cells: dict[str, str], label: str, line: int) -> int:
    if label not in cells:
        types = [name for name in TYPES if name in cells and label == POLARIZATION]
        if any(_label(cells, name, line) for name in types):
            return 1
        raise ValueError(f"there is no {label} column")
    value = cells[label].strip().lower()
    if value not in _VALUES:
        raise ValueError(f"line {line}: {label} is {cells[label]!r}, not 0 or 1")
    return _VALUES[value]
