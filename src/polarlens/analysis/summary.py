"""Render the summary's figures as one HTML page."""

import pandas as pd

from polarlens.analysis.breakdown import ALL, CORRECTED, FLAGGED, GROUP, TIME
from polarlens.analysis.quotation import quotation
from polarlens.analysis.sample import MIN_LABELS
from polarlens.analysis.scored import Scored
from polarlens.analysis.trend import trend_days
from polarlens.corpus.labels import MANIFESTATIONS, POLARIZATION, TYPES
from polarlens.evaluation.statistics import format_interval
from polarlens.experiments.charts import time_chart
from polarlens.experiments.page import Section, as_html

TOP_POSTS = 20
TOP_POST_CHARACTERS = 600
_UNCORRECTED = (
    "These figures count a model's flags, false alarms included. Where the real thing is rare, "
    "they can overstate it severalfold, and their intervals do not allow for that. To correct "
    "them, label a sample from `polarlens sample`, and pass it with --labels."
)
_CORRECTED = (
    "A corrected share combines the model's scores with your labels of a random sample, and holds "
    f"however the model errs. It is given where {MIN_LABELS} or more labelled posts fall. A share "
    "flagged only counts the model's flags, false alarms included."
)


def summary_page(name: str, scored: Scored, figures: pd.DataFrame, period: str) -> str:
    main = scored.labels[0]
    overall, of_main = figures[figures["by"] == ALL], figures[figures["label"] == main]
    sections = []
    kinds = {"Types": TYPES, "Manifestations": MANIFESTATIONS}
    kinds = {"Overall": [n for n in scored.labels if n not in TYPES + MANIFESTATIONS], **kinds}
    for title, labels in kinds.items():
        if not (rows := overall[overall["label"].isin(labels)]).empty:
            note = "Of all scored posts, with 95% intervals. A post can have several labels."
            sections.append(Section(title, note, _table(rows, "label", "Label")))
    for by, rows in of_main[of_main["by"] != ALL].groupby("by", sort=False):
        sections.append(_divided(str(by), rows, scored, period))
    sections += [_top_posts(scored), _statuses(scored)]
    notes = [_headline(of_main.iloc[0]), _CORRECTED if "labelled" in figures else _UNCORRECTED]
    if scored.repeats:
        notes.append(
            f"{_count(scored.repeats, 'repeat was', 'repeats were')} left out: rows with the same "
            "id, text and date count as one post."
        )
    return as_html(f"Summary of {name}", notes, sections)


def _headline(row: pd.Series) -> str:
    flagged = f"Share flagged for {row['label']}: {_share(row, FLAGGED)} of {row['posts']:,} posts."
    if not (corrected := _share(row, CORRECTED)):
        return flagged
    return f"{_title(row['label'])}: {corrected}, from {row['labelled']} labels. {flagged}"


def _divided(by: str, rows: pd.DataFrame, scored: Scored, period: str) -> Section:
    about = f"For {scored.labels[0]}; the CSV file has every label."
    if by == TIME:
        note = f"By {period}, in UTC. One without posts is a gap. {_left_out(scored.posts['date'])}"
        dated = rows.set_index(pd.to_datetime(rows["value"]))
        lines = {"Share flagged": dated[FLAGGED]}
        if _any_corrected(rows):
            lines[_title(scored.labels[0])] = dated[CORRECTED]
        table = _table(rows, "value", "From")
        return Section("Over time", f"{note} {about}", table, time_chart(lines))
    if by == GROUP:
        note = f"Posts that name a group, which need not be their target. {about}"
        return Section("Named groups", note, _table(rows, "value", "Group"))
    column = by.removeprefix("column ")
    return Section(f"By {column}", about, _table(rows, "value", "Value"))


def _left_out(dates: pd.Series) -> str:
    """Say how many posts are not in the trend, and why."""
    dated = dates[dates != ""]
    undated = _count(len(dates) - len(dated), "post has", "posts have")
    undated += " no date, or an impossible one."
    if (stray := dated.drop(trend_days(dated).index)).empty:
        return undated
    days = " to ".join(dict.fromkeys([stray.min()[:10], stray.max()[:10]]))
    return (
        f"{undated} {_count(len(stray), 'post is', 'posts are')} dated far from the others "
        f"({days}): outside the trend, but in every other figure."
    )


def _count(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def _table(rows: pd.DataFrame, key: str, heading: str) -> list[dict[str, object]]:
    title = _title(rows["label"].iloc[0]) if rows["label"].nunique() == 1 else "Corrected share"
    corrected, table = _any_corrected(rows), []
    for _, row in rows.iterrows():
        cells = {heading: row[key][:200], "Posts": f"{row['posts']:,}"}
        cells["Share flagged"] = _share(row, FLAGGED)
        if corrected:
            cells |= {"Labelled": row["labelled"], title: _share(row, CORRECTED)}
        table.append(cells)
    return table


def _any_corrected(rows: pd.DataFrame) -> bool:
    return bool(rows.filter(CORRECTED).notna().any(axis=None))


def _title(label: str) -> str:
    return "Share polarized, corrected" if label == POLARIZATION else "Corrected share"


def _share(row: pd.Series, columns: list[str]) -> str | None:
    if pd.isna(row.get(columns[0])):
        return None
    value, low, high = row[columns]
    return format_interval(value, low, high, ".1%")


def _top_posts(scored: Scored) -> Section:
    main = scored.labels[0]
    flagged = scored.posts[scored.posts[main] == 1].drop_duplicates("text")
    rows: list[dict[str, object]] = [
        {
            "Probability": f"{post[f'p_{main}']:.2f}",
            "Post": quotation(post["text"])[:TOP_POST_CHARACTERS],
            "Labels": ", ".join(label for label in scored.labels if post[label]),
        }
        for _, post in flagged.nlargest(TOP_POSTS, f"p_{main}").iterrows()
    ]
    note = "The flagged posts with the highest scores. Usernames and links are removed."
    return Section("Top posts", note if rows else "No post was flagged.", rows)


def _statuses(scored: Scored) -> Section:
    rows: list[dict[str, object]] = [
        {"Status": status, "Posts": f"{count:,}"} for status, count in scored.statuses.items()
    ]
    note = "Only scored and shortened posts are in the figures above."
    if (scored.posts["date"] == "").all():
        note += " None has a date that can be used, so there is no trend."
    return Section("What was scored", note, rows)
