"""Write CSV that holds no formula, whichever separator a spreadsheet splits it on.

Quoting is not enough. A spreadsheet that splits on semicolons or tabs meets a cell's opening quote
in the middle of its own cell, and takes it for a plain character. It then starts a new cell at each
semicolon, tab and line break of the text, so a formula is escaped there too.
"""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

# A spreadsheet's cell holds at most 32,767 characters, and lets the rest spill into another.
CELL_CHARACTERS = 32_767
TEXT_CHARACTERS = 32_000

_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_LEADING_FORMULA = re.compile(rf"'*\s*{_SIGN}")
_BREAK = r"(?<=[;\t\r\n])"
# A spreadsheet may drop the quotes and spaces that open a cell.
_FORMULA_AHEAD = rf"""(?=(?:['"]|[^\S\t\r\n])*+{_SIGN})"""
_INNER_FORMULA = re.compile(_BREAK + _FORMULA_AHEAD)
_INNER_ESCAPE = re.compile(f"{_BREAK}'{_FORMULA_AHEAD}")
_NEEDS_QUOTES = re.compile(r'^ |[,;\t\r\n"]')


def escape(text: str) -> str:
    """Put an apostrophe before each part of a text that a spreadsheet could run as a formula."""
    if _LEADING_FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return _INNER_FORMULA.sub("'", text)


def unescape(cell: str) -> str:
    """Return a cell's original text, undoing `escape`."""
    return unescape_start(_INNER_ESCAPE.sub("", cell))


def unescape_start(cell: str) -> str:
    """Remove only the apostrophe that `escape` puts at the start of a cell."""
    return cell[1:] if cell.startswith("'") and _LEADING_FORMULA.match(cell) else cell


def as_csv(table: pd.DataFrame, header: bool = True) -> bytes:
    """Return a table as UTF-8 CSV, with every text and column name escaped.

    pandas' writer cannot quote the cells that hold a semicolon or a tab, which LibreOffice would
    split along with the commas.
    """
    rows = zip(*(_cells(column) for _, column in table.items()), strict=True)
    lines = [map(_text_cell, table.columns), *rows] if header else rows
    return "".join(f"{','.join(cells)}\r\n" for cells in lines).encode(errors="replace")


def _cells(column: pd.Series) -> list[str]:
    numbers: dict[str, Callable[[Any], str]] = {"f": "{:.4f}".format, "i": str}
    write = numbers.get(column.dtype.kind, _text_cell)
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else write(value) for value, missing in values]


def _text_cell(text: str) -> str:
    # pandas would read a cell only as far as a NUL.
    cell = escape(text[:TEXT_CHARACTERS].replace("\0", ""))[:CELL_CHARACTERS]
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
