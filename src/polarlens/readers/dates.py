"""Parse dates as exports and spreadsheets write them. A date without a zone is taken as UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?\d\d")
_SINCE_1970 = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9}|\.\d*)?")
_SPREADSHEET_DAYS = re.compile(r"[2-7]\d{4}([.,]\d+)?")


def possible_orders(value: str) -> set[bool]:
    """Return the values of `day_first` that fit this date, or none if the order does not matter."""
    if not (found := _DAY_AND_MONTH.match(value)) or int(found[1]) == int(found[3]):
        return set()
    first, second = int(found[1]), int(found[3])
    if max(first, second) > 12:
        return {first > 12}
    return {True} if found[2] == "." else {True, False}


def parse_date(value: str, day_first: bool) -> datetime:
    """Return the date in UTC. Raise ValueError unless the value gives year, month and day."""
    if found := _SINCE_1970.fullmatch(value):
        return datetime.fromtimestamp(int(found[1]), UTC)
    if _SPREADSHEET_DAYS.fullmatch(value):
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(float(value.replace(",", ".")))
    moment = _written(value, day_first)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _written(value: str, day_first: bool) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    # dateutil would also apply `dayfirst` to a date that starts with the year, like 2026/03/04.
    day_first = day_first and bool(_DAY_AND_MONTH.match(value))
    with warnings.catch_warnings(action="error"), suppress(Warning, OverflowError):
        # dateutil fills missing parts from the default, so two defaults reveal a partial date.
        one, other = (
            parser.parse(value, dayfirst=day_first, default=datetime(2000 + n, n, n), fuzzy=False)
            for n in (1, 3)
        )
        if one == other:
            return one
    raise ValueError(value)
