"""Choose the dates that a trend covers, so that a wrong clock cannot stretch it."""

import pandas as pd

# Clocks that were never set, and spreadsheets' blank dates, start in 1970 or before.
FIRST_PLAUSIBLE_DAY = pd.Timestamp("1971-01-01")
# A stray date is among the outermost 5%, beyond a gap of over a year and a quarter of the trend.
MAX_STRAY_SHARE = 0.05
MIN_GAP_DAYS = 366
MIN_GAP_SHARE = 0.25
# With fewer dates than this, only one before 1971 or in the future can be told to be stray.
MIN_DATES = 5


def trend_days(dates: pd.Series) -> pd.Series:
    """Return the day of each post that belongs in the trend: all but the undated and the stray.

    The trend starts as the middle of the plausible dates, and grows outward up to a wide gap.
    """
    days = pd.to_datetime(dates.str[:10], format="%Y-%m-%d", errors="coerce").dropna()
    if days.empty:
        return days
    plausible = days[days.between(FIRST_PLAUSIBLE_DAY, pd.Timestamp.now() + pd.Timedelta(days=1))]
    middle = (days if plausible.empty else plausible).sort_values()
    outermost = max(1, int(MAX_STRAY_SHARE * len(middle))) if len(middle) >= MIN_DATES else 0
    first, last = middle.iloc[outermost], middle.iloc[-1 - outermost]

    def near(gap: pd.Timedelta) -> bool:
        return gap.days <= max(MIN_GAP_DAYS, MIN_GAP_SHARE * (last - first).days)

    for day in sorted(days[days > last].unique()):
        last = day if near(day - last) else last
    for day in sorted(days[days < first].unique(), reverse=True):
        first = day if near(first - day) else first
    return days[days.between(first, last)]
