"""Dates as exports and spreadsheets write them."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarlens.errors import PolarlensError
from polarlens.readers.dates import parse_date
from reading import MARCH_14, SECONDS, opened


def dated(folder, *dates, column="date", **options):
    return opened(folder, f"text\t{column}\n" + "".join(f"a\t{d}\n" for d in dates), **options)


@pytest.mark.parametrize(
    "spelling",
    [
        "04.03.2026 15:30:00 UTC+03:00",
        "04.03.2026 07:30 UTC-5",
        "2026-03-04 15:30 utc+3",
        "2026-03-04 18:00 GMT+5:30",
        "2026-03-04 07:30 UTC\u221205:00",
        "2026-03-04 15:30 (UTC +3)",
        "Wed Mar 04 2026 15:30:00 GMT+0300 (Moscow Standard Time)",
        "Wed, 04 Mar 2026 07:30:00 -0500 (EST)",
        "Wed, 04 Mar 2026 12:30:00 GMT",
        "2026-03-04 15:30:00 +0300 MSK",
        "2026-03-04 08:30:00 EDT",
        "2026-03-04 13:30:00 CET",
        "2026-03-04 07:30 ET",
        "March 4, 2026 at 4:30 AM PST",
        "Mar 4, 2026 · 12:30 PM UTC",
        "2026-03-04 13:30 Europe/Berlin",
        "2026-03-04T13:30:00+01:00[Europe/Berlin]",
        "12:30 04/03/2026",
        "Wed 4/3/26 12:30",
        "Wednesday, 04-03-2026, 12:30 pm",
        "4. 3. 2026 12:30",
        "04 03 2026 12:30",
        "4.3.2026 12.30",
        "04/03/2026T12:30:00Z",
        "2026/03/04 12:30",
        "4-Mar-26 12:30",
        "202603041230",
        "20260304123000",
        "1772627400",
        "1772627400000.0",
        "1772627400000000",
        "46085.5208333333",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert parse_date(spelling, day_first=True) == datetime(2026, 3, 4, 12, 30, tzinfo=UTC)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2040, 1, 1)),
    st.integers(-44, 56),
    st.sampled_from(["%H:%M {} UTC%z", "%a {} %H:%M GMT%z", "{}, %I:%M %p %z"]),
    st.sampled_from(["/", ".", "-"]),
    st.booleans(),
)
def test_any_moment_comes_back(moment, quarters, form, separator, day_first):
    zone = timezone(timedelta(minutes=15 * quarters))
    moment = moment.replace(second=0, microsecond=0, tzinfo=zone)
    date = separator.join(["%d", "%m", "%Y"] if day_first else ["%m", "%d", "%Y"])
    assert parse_date(moment.strftime(form.format(date)), day_first) == moment


def test_the_order_holds_wherever_the_day_stands(tmp_path):
    with pytest.raises(PolarlensError, match="--day-first or --month-first"):
        dated(tmp_path, "Tue 14:30 03/02/2026", "31/02/2026")
    for day_first, day in [(True, "2026-02-03"), (False, "2026-03-02")]:
        file = dated(tmp_path, "14:30 03/02/2026", "03.02.2026", day_first=day_first)
        assert [post.date[:10] for post in file] == [day, day]


@pytest.mark.parametrize(
    "bad", ["", "NA", "0", "31/02/2026", "1970-01-01T00:00:05Z", "9999-12-31", "2026-13-02", "-1"]
)
def test_a_few_bad_dates_are_counted_and_block_nothing(tmp_path, bad):
    file = dated(tmp_path, bad, "14 March 2026")
    assert [post.date for post in file] == ["", MARCH_14]
    assert "1 post has no readable date" in file.describe()


def test_a_column_without_dates_names_the_option(tmp_path):
    with pytest.raises(PolarlensError, match=r"line 3: 'today'.*--date-field"):
        dated(tmp_path, MARCH_14, "today", "2 days ago")
    assert dated(tmp_path, "NA", "", "null").size == 3


def test_a_zone_with_several_meanings_is_not_guessed_silently(tmp_path):
    with pytest.raises(PolarlensError, match="IST names several zones"):
        dated(tmp_path, "2026-03-14 10:00 IST")
    assert "CST names several" in dated(tmp_path, MARCH_14, "2026-03-14 10:00 CST").describe()
    assert "British Summer Time" in dated(tmp_path, "2026-06-14 10:00 BST").describe()


@pytest.mark.parametrize(
    "column",
    ["timestamp", "publishedAt", "creation_time", "timestamp_utc", "timestamp_ms", "Post Created"],
)
def test_names_of_the_date(tmp_path, column):
    assert [post.date for post in dated(tmp_path, SECONDS * 1000, column=column)] == [MARCH_14]
