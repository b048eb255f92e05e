"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from polarlens.readers.records import ReadOptions

Model = Annotated[Path, typer.Option(help="A detector's folder.")]
UTF8 = ReadOptions.encoding


def _reading(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Reading the file", show_default=False)


TextFields = Annotated[
    list[str] | None, _reading("The field with the text; repeat it to join several.")
]
IdField = Annotated[str | None, _reading("The field with the id, or none.")]
DateField = Annotated[str | None, _reading("The field with the date, or none.")]
DayFirst = Annotated[bool | None, _reading("How to read 01/02/2026.", "--day-first/--month-first")]
Encoding = Annotated[str, _reading("Such as cp1252 or utf-16, if it is not UTF-8.")]
Sheet = Annotated[str | None, _reading("The sheet of an xlsx file.")]
