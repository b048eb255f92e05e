"""Write results/README.md and its chart from the committed results: `publish.py`."""

import re
from pathlib import Path

from polarlens import paths
from polarlens.experiments.page import as_markdown
from polarlens.files import read_json, write_text
from results_page.benchmark import benchmark_section
from results_page.chart import leaderboard_chart
from results_page.runs import base_sections, read_runs
from results_page.standings import internal_tests, official_tests

RESULTS = Path("results")
OUTSIDE, AUDIT = "Outside POLAR", "The keyword shortcut"


def main() -> None:
    here, base, parts = read_runs(RESULTS / "base")
    sections = [official_tests(here, base), internal_tests(here, base), *base_sections(parts)]
    for folder in sorted(RESULTS.glob("benchmark/*")):
        records = [read_json(path) for path in sorted(folder.glob("*.json"), reverse=True)]
        sections.append(benchmark_section(folder.name, records))
    notes = [
        f"Written by `make results`. The figures of `{here.profile}` are from `make repro`, whose "
        "time and hardware are in the benchmark and whose [report](../reports/report.md) has "
        "their models and intervals. Each part of `base` names its own.",
        "![Scores beside the leaderboard's](scores.svg)",
    ]
    studies = ("ingredients", "ablation", "cap-sweep", "shortcut")
    ingredients, ablation, sweep, remedies = (
        (RESULTS / f"{n}.md").read_text("utf-8") for n in studies
    )
    outside, audit = (_from_the_report(title, here.profile) for title in (OUTSIDE, AUDIT))
    scores = as_markdown("Results", notes, sections)
    page = [scores, outside, ingredients, ablation, sweep, audit, remedies]
    write_text("\n#".join(page), RESULTS / "README.md")
    leaderboard_chart(here, base).savefig(RESULTS / "scores.svg", metadata={"Date": None})


def _from_the_report(title: str, profile: str) -> str:
    """Copy a section of the report. Making it anew would need the predictions, which git lacks."""
    sections = re.split(r"(?m)^## ", paths.report("md").read_text("utf-8"))
    (body,) = (section.removeprefix(title) for section in sections if section.startswith(title))
    return f"# {title} in `{profile}`{body.rstrip()}\n"


if __name__ == "__main__":
    main()
