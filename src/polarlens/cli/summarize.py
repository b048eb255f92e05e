"""The `sample` and `summarize` commands."""

from codecs import BOM_UTF8
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from polarlens.cli import options
from polarlens.errors import PolarlensError

Results = Annotated[Path, typer.Argument(help="What `polarlens predict` wrote.")]


class Period(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


def sample(
    results: Results,
    out: Annotated[Path, typer.Option("--out", "-o", help="A CSV file.")] = Path("sample.csv"),
    size: Annotated[int, typer.Option("--size", "-n", min=1, help="Posts to draw.")] = 300,
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws another sample.")] = 0,
    all_labels: Annotated[
        bool, typer.Option("--all-labels", help="A column for every label, not the first alone.")
    ] = False,
    day_first: options.DayFirst = None,
) -> None:
    """Draw a random sample of the scored posts, to label in a spreadsheet."""
    from polarlens.analysis.output import refuse_to_overwrite, save
    from polarlens.analysis.sample import draw_sample
    from polarlens.analysis.scored import Scored
    from polarlens.analysis.spreadsheet import as_csv

    if out.suffix.lower() != ".csv":
        raise PolarlensError(f"the sample is a CSV file, so {out} should end in .csv")
    refuse_to_overwrite(out, [results])
    scored = Scored.read(results, day_first=day_first)
    sheet = draw_sample(scored, size, seed, scored.labels if all_labels else scored.labels[:1])
    # The byte order mark tells Excel that it is UTF-8.
    save(BOM_UTF8 + as_csv(sheet), out)
    print(f"Wrote {len(sheet)} posts to {out}. Fill in 1 or 0 from the top, without skipping any.")


def summarize(
    results: Results,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The page; a CSV file goes beside it.")
    ] = Path("summary.html"),
    labels: Annotated[Path | None, typer.Option(help="Your labelled sample.")] = None,
    by: Annotated[list[str] | None, typer.Option(help="A column to divide the posts by.")] = None,
    groups: Annotated[
        Path | None, typer.Option(help="A group to a line, with other words for it after commas.")
    ] = None,
    period: Period = Period.WEEK,
    day_first: options.DayFirst = None,
) -> None:
    """Write how much was flagged, of which kind, when and about whom, as a page and a table."""
    from polarlens.analysis.breakdown import breakdown, read_groups
    from polarlens.analysis.output import refuse_to_overwrite, save
    from polarlens.analysis.sample import read_sample
    from polarlens.analysis.scored import Scored
    from polarlens.analysis.spreadsheet import as_csv
    from polarlens.analysis.summary import summary_page

    page, table = out.with_suffix(".html"), out.with_suffix(".csv")
    inputs = [path for path in (results, labels, groups) if path]
    refuse_to_overwrite(page, inputs, b"<!doctype html>\n<!-- polarlens -->")
    refuse_to_overwrite(table, inputs, b"by,value,label,")
    named = read_groups(groups) if groups else {}
    scored = Scored.read(results, by, day_first)
    figures = breakdown(scored, read_sample(labels, scored) if labels else None, period, named)
    save(summary_page(results.name, scored, figures, period).encode(), page)
    save(as_csv(figures), table)
    print(f"Wrote {page} and {table}.")
