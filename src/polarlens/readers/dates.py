"""Parse dates as exports and spreadsheets write them. A date without a zone is taken as UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from polarlens.readers.records import Damage

# Hours ahead of UTC, with the names that mean them.
_OFFSETS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "ADT BRT ART",
    0: "UTC UT GMT Z WET",
    1: "CET MEZ WEST WAT BST",
    2: "CEST MESZ EET CAT SAST",
    3: "EEST MSK EAT TRT",
    5: "PKT",
    5.75: "NPT",
    7: "ICT WIB",
    8: "HKT SGT PHT MYT AWST",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {name: hours for hours, names in _OFFSETS.items() for name in names.split()}
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}
# Each of these names zones that are hours apart, so a date that has only the name is not read.
_AMBIGUOUS_ZONE = re.compile(r"\b(CST|IST|AST|GST|SST)\b")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "?", "0", "0.0"}

_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})")
_SINCE_1970 = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(\.\d*)?")
_SPREADSHEET_DAYS = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_DAY_AND_MONTH = re.compile(
    r"(?<![\d:./+-])(\d\d?)([./ -]) ?(\d\d?)(?:[./, -]{1,2}(\d{4})|(?<! \d\d)\2 ?(\d\d))(?![\d:])"
)
_ORDER_IS_PLAIN = re.compile(
    r"(?i)(?<![\d+-])\d{4}[./-]\d\d?[./-]\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)
_NO_MONTH = re.compile(r"\d{4}[./-](1[3-9]|[2-9]\d)[./-]")
_DOTTED_TIME = re.compile(r"\d\d?(\.\d\d){1,2}")
# dateutil would read UTC+3 as POSIX does, three hours behind UTC.
_NAMED_OFFSET = re.compile(
    rf"(?i)\(?(?<![a-z])(?:{'|'.join(_ZONES)}) ?([+-]) ?(\d\d?):?(\d\d)?\b\)?( ?\(.*\))?"
)
_NAME_AFTER_OFFSET = re.compile(r"(?:(?<=:\d\d [+-]\d{4})|(?<=[+-]\d\d:\d\d)) [A-Z]{3,5}$")
_REGION = re.compile(r"[ \[(]+([A-Z][a-z]+(?:/[A-Za-z_-]+)+)[\])]?$")


class DateColumn:
    """The dates of one file. `check` sees every value and `settle` ends that, before any `read`."""

    def __init__(self, day_first: bool | None) -> None:
        self._orders = {True, False} if day_first is None else {day_first}
        # A clock that was never set shows 1970, or the last day of 1969.
        self._years = range(1971, datetime.now(UTC).year + 2)
        self._ambiguous = self._first_fault = ""
        self._readable = self._impossible = self._unreadable = self._missing = 0
        self._has_bst = False

    def check(self, place: str, value: str) -> None:
        if value.lower() in _MISSING:
            self._missing += 1
            return
        orders = possible_orders(value)
        try:
            is_possible = parse_date(value, day_first=True in orders).year in self._years
        except ValueError:
            self._unreadable += 1
            self._first_fault = self._first_fault or _fault(place, value)
            return
        if not is_possible:
            self._impossible += 1
            self._first_fault = self._first_fault or _fault(place, value)
            return
        self._readable += 1
        self._has_bst = self._has_bst or value.endswith("BST")
        if orders:
            if not self._orders & orders:
                raise Damage(f"{place}: in {value}, day and month are the other way round")
            self._orders &= orders
            # With dots the day comes first, unless the user or another date says otherwise.
            if not self._ambiguous and (found := _day_and_month(value)) and found[2] != ".":
                self._ambiguous = f"{place}: the date {value} could be day or month first"

    def settle(self) -> None:
        """Raise if most dates cannot be read, or the order of day and month is still open."""
        if self._first_fault and (
            not self._readable or self._unreadable > self._readable + self._impossible
        ):
            advice = "Give another --date-field, or none."
            raise Damage(f"{self._first_fault}, and most others are no better. {advice}")
        if self._ambiguous and len(self._orders) > 1:
            raise Damage(f"{self._ambiguous}; give --day-first or --month-first")

    def read(self, value: str) -> str:
        """Return the date as ISO 8601 in UTC, or nothing if it is missing or impossible."""
        try:
            moment = parse_date(value, True in self._orders) if value else None
        except ValueError:
            return ""
        if not moment or moment.year not in self._years:
            return ""
        return f"{moment.date().isoformat()}T{moment.time().isoformat()[:8]}Z"

    @property
    def undated(self) -> int:
        return self._missing + self._impossible + self._unreadable

    def describe(self) -> list[str]:
        posts = "1 post has" if self.undated == 1 else f"{self.undated:,} posts have"
        example = f" ({self._first_fault})" if self._first_fault else ""
        lines = [f"{posts} no readable date{example}."] if self.undated else []
        return [*lines, "BST was taken for British Summer Time."] if self._has_bst else lines


def _fault(place: str, value: str) -> str:
    zone = _AMBIGUOUS_ZONE.search(value)
    cause = f", as {zone[0]} names several zones; write its offset instead" if zone else ""
    return f"{place}: {value[:60]!r} is no date that can be read{cause}"


def possible_orders(value: str) -> set[bool]:
    """Return the values of `day_first` that fit this date, or none if the order does not matter."""
    if not (found := _day_and_month(value)) or int(found[1]) == int(found[3]):
        return set()
    first, second = int(found[1]), int(found[3])
    return {first > 12} if max(first, second) > 12 else {True, False}


def parse_date(value: str, day_first: bool) -> datetime:
    """Return the date in UTC. Raise ValueError unless the value gives year, month and day."""
    try:
        if len(value) < 100 and (moment := _numeric(value) or _written(value, day_first)):
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ArithmeticError, KeyError, OSError) as error:  # out of range, or an unknown zone
        raise ValueError(value) from error
    raise ValueError(value)


def _day_and_month(value: str) -> re.Match[str] | None:
    if value[4:5] == "-" == value[7:8] or _ORDER_IS_PLAIN.search(value):
        return None
    return _DAY_AND_MONTH.search(value)


def _numeric(value: str) -> datetime | None:
    if not value[:5].isdigit():
        return None
    if found := _COMPACT.fullmatch(value):
        return datetime.fromisoformat(f"{found[1]}T{found[2]}")
    if found := _SINCE_1970.fullmatch(value):
        return datetime.fromtimestamp(int(found[1]), UTC)
    if _SPREADSHEET_DAYS.fullmatch(value):
        seconds = round(float(value.replace(",", ".")) * 86_400)
        return datetime(1899, 12, 30) + timedelta(seconds=seconds)
    if value.isdigit() and len(value) != 8:
        raise ValueError(value)
    return None


def _written(value: str, day_first: bool) -> datetime | None:
    if moment := _iso(value):
        return moment
    region = None
    if found := _REGION.search(value):
        value, region = value[: found.start()], ZoneInfo(found[1])
    value = _NAME_AFTER_OFFSET.sub("", value.replace("\u2212", "-").replace("\u00b7", " "))
    value = _NAMED_OFFSET.sub(lambda found: f" {found[1]}{found[2]:0>2}:{found[3] or '00'}", value)
    if found := _day_and_month(value):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] or f"{19 if int(found[5]) > 68 else 20}{found[5]}"
        rest = f"{value[: found.start()]} {value[found.end() :].lstrip('.,')}".strip()
        rest = rest.replace(".", ":") if _DOTTED_TIME.fullmatch(rest) else rest
        value = f"{datetime(int(year), int(month), int(day)):%Y-%m-%d} {rest}".strip()
    value = " ".join(value.split())
    moment = _iso(value) or _spelled(value)
    return moment.replace(tzinfo=region) if moment and not moment.tzinfo else moment


def _iso(value: str) -> datetime | None:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return None


def _spelled(value: str) -> datetime | None:
    if _NO_MONTH.match(value):
        return None
    # dateutil fills missing parts from the default, so two defaults reveal a partial date.
    # It also guesses the order of day and month, which two orders reveal.
    one = parser.parse(value, default=datetime(2001, 1, 1), tzinfos=_zone)
    is_open = not _ORDER_IS_PLAIN.search(value)
    other = parser.parse(value, default=datetime(2003, 3, 3), tzinfos=_zone, dayfirst=is_open)
    return one if one == other else None


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name in _REGIONS:
        return ZoneInfo(_REGIONS[name])
    return timezone(timedelta(hours=_ZONES[name])) if name else None
