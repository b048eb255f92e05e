"""Write a sweep's scores and paired differences as Markdown, with a plot beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import stdev
from typing import NamedTuple
from urllib.parse import quote

from polarlens.evaluation.outside import MEASURES
from polarlens.experiments.charts import difference_chart
from polarlens.experiments.page import markdown_table
from polarlens.experiments.results import SAMPLE_WARNING
from polarlens.files import write_text
from polarlens.pipeline.comparing.differences import (
    Arm,
    difference,
    method,
    scores_in_common,
    tested,
)


class Page(NamedTuple):
    path: Path
    title: str
    varied: str  # what the arms differ in
    pairs: Sequence[tuple[str, str]]  # each arm to test, and the arm to test it against
    command: str
    note: str = ""


def write_page(page: Page, arms: Mapping[str, Arm], seeds: list[str], machines: list[str]) -> None:
    """Write and print the page. It has one heading, so that it can stand in a longer page."""
    scores, left_out = scores_in_common(list(arms.values()))
    differences = [difference(s, arms[a], arms[rival]) for s in scores for a, rival in page.pairs]
    origin = f"{_models(arms)}; seeds {', '.join(seeds)}; on {' and '.join(machines)}."
    sources = {arm.revisions[0].parameters["corpus"]["source"] for arm in arms.values()}
    origin += f" {SAMPLE_WARNING}" if "sample" in sources else ""
    blocks = [
        f"# {page.title}",
        f"{page.note} {origin} Written by `{page.command}`.".strip(),
        "Each score is the mean over the seeds; ± is their standard deviation.",
        markdown_table([{page.varied: name, **_cells(arm)} for name, arm in arms.items()]),
        _legend(list(dict.fromkeys(score for arm in arms.values() for score in arm.runs[0]))),
        *left_out,
    ]
    if differences:
        first = page.pairs[0][1]
        panels = {
            f"{score} ({arms[first].mean(score):.3f})": {
                arm: difference(score, arms[arm], arms[first]).estimate
                for arm, rival in page.pairs
                if rival == first
            }
            for score in scores
        }
        title = f"Difference from {first} (its score in brackets), with paired 95% intervals"
        plot = page.path.with_suffix(".svg")
        write_text(difference_chart(panels, title, page.varied, origin), plot)
        blocks += [f"![The differences]({quote(plot.name)})", method(differences)]
        blocks.append(markdown_table(tested(differences)))
    write_text(text := "\n\n".join(blocks) + "\n", page.path)
    print(f"\n{text}\nWrote {page.path}.")


def _models(arms: Mapping[str, Arm]) -> str:
    profiles, models = set(), set()
    for arm in arms.values():
        profiles.add(arm.revisions[0].parameters["profile"])
        with arm.revisions[0].opened(arm.model) as result:
            models |= set(result.models)
            language = result.language
    names = ", ".join(dict.fromkeys(arm.model for arm in arms.values()))
    return (
        f"{names} ({language}), from {', '.join(sorted(models))}; "
        f"profile {', '.join(sorted(profiles))}"
    )


def _cells(arm: Arm) -> dict[str, object]:
    cells: dict[str, object] = {}
    for score in (score for score in arm.runs[0] if all(score in run for run in arm.runs)):
        values = [run[score].estimate.value for run in arm.runs]
        spread = f" ± {stdev(values):.3f}" if len(values) > 1 else ""
        cells[score] = f"{arm.mean(score):.3f}{spread}"
    return cells


def _legend(scores: list[str]) -> str:
    official = [f"`{score}`" for score in scores if score.startswith("subtask")]
    lines = [f"- {', '.join(official)}: Macro-F1 on the official test set"]
    lines += [f"- `{score}`: {MEASURES[score]}" for score in scores if score in MEASURES]
    if any(score.endswith(".auc") for score in scores):
        lines.append("- `auc`: How well that corpus's posts are ranked, whatever the threshold")
    return "\n".join(lines)
