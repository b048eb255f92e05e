"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Model = Annotated[
    Path | None, typer.Option(help="A detector's folder; the bundled English one if left out.")
]


def _reading(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Reading the file", show_default=False)


TextFields = Annotated[
    list[str] | None, _reading("The field with the text; repeat it to join several.")
]
IdField = Annotated[str | None, _reading("The field with the id, or none.")]
DateField = Annotated[str | None, _reading("The field with the date, or none.")]
DayFirst = Annotated[bool | None, _reading("How to read 01/02/2026.", "--day-first/--month-first")]
Encoding = Annotated[
    str | None, _reading("Such as cp1251, if it is none of UTF-8, UTF-16 and Windows-1252.")
]
Sheet = Annotated[str | None, _reading("The sheet of an xlsx file.")]
