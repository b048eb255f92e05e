"""Choose the dates that a trend covers, so that one far from the others cannot stretch it."""

import pandas as pd

# A stray date is among the outermost 5%, beyond a gap of over a year and a quarter of the trend.
MAX_STRAY_SHARE = 0.05
MIN_GAP_DAYS = 366
MIN_GAP_SHARE = 0.25
# Among fewer dates than this, none can be told to be stray.
MIN_DATES = 5


def trend_days(dates: pd.Series) -> pd.Series:
    """Return the day of each post that belongs in the trend: all but the undated and the stray.

    The trend starts as the middle of the dates, and grows outward up to a wide gap.
    """
    days = pd.to_datetime(dates.str[:10], format="%Y-%m-%d").dropna()
    if days.empty:
        return days
    ordered = days.sort_values()
    outermost = max(1, int(MAX_STRAY_SHARE * len(days))) if len(days) >= MIN_DATES else 0
    first, last = ordered.iloc[outermost], ordered.iloc[-1 - outermost]

    def near(gap: pd.Timedelta) -> bool:
        return gap.days <= max(MIN_GAP_DAYS, MIN_GAP_SHARE * (last - first).days)

    for day in sorted(days[days > last].unique()):
        last = day if near(day - last) else last
    for day in sorted(days[days < first].unique(), reverse=True):
        first = day if near(first - day) else first
    return days[days.between(first, last)]
