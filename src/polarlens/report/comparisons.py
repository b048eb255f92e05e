"""Does a method help? Paired tests on the official test set."""

from collections.abc import Iterator, Mapping

from polarlens.corpus.labels import SUBTASKS
from polarlens.corpus.settings import PAPERS_LANGUAGES
from polarlens.evaluation.entries import Entry
from polarlens.evaluation.statistics import Estimate, holm, verdict
from polarlens.files import read_json
from polarlens.report.page import Section, with_interval
from polarlens.report.standings import f1_on

Pair = tuple[str, str, str, str]  # subtask, entry, rival, and what the rival stands for


def comparisons(entries: Mapping[str, Entry]) -> Section:
    pairs = list(_pairs(entries))
    differences = [
        f1_on("test", entries[name], subtask).minus(f1_on("test", entries[rival], subtask))
        for subtask, name, rival, _ in pairs
    ]
    rows = [
        {
            "Task": f"{entries[name].language} {subtask}",
            "System": entries[name].system,
            "Against": f"{role} ({rival})" if role else entries[rival].system,
            **test,
        }
        for (subtask, name, rival, role), test in zip(pairs, tested(differences), strict=True)
    ]
    note = (
        f"Differences in test macro-F1, by a paired bootstrap over posts, with Holm's correction "
        f"for all {len(rows)} tests. Each model was trained with one seed, so this leaves out the "
        "spread between seeds; `make ablate` measures that. Validation picks the best member."
    )
    return Section("What helps", note, rows)


def tested(differences: list[Estimate], style: str = "+.3f") -> list[dict[str, object]]:
    """Table cells for a family of paired tests."""
    return [
        {
            "Difference": with_interval(estimate, style),
            "Holm p": f"{p:.3f}",
            "Verdict": verdict(estimate, p),
        }
        for estimate, p in zip(differences, holm([each.p for each in differences]), strict=True)
    ]


def _pairs(entries: Mapping[str, Entry]) -> Iterator[Pair]:
    for subtask in SUBTASKS:
        for name in (f"masked-{subtask}", f"augmented-{subtask}", "detector-eng"):
            yield subtask, name, f"plain-{subtask}", ""
    for language in PAPERS_LANGUAGES:
        ensemble = f"ajt-{language}"
        members = [n for n, e in entries.items() if (e.system, e.language) == ("member", language)]
        best = max(members, key=lambda name: f1_on("validation", entries[name], "subtask1").value)
        yield "subtask1", ensemble, best, "its best member"
        if unaugmented := [name for name in members if _origins(name) == ["real"]]:
            yield "subtask1", ensemble, unaugmented[0], "its unaugmented member"
        elif language == "eng":  # Table 4 has none
            yield "subtask1", ensemble, "plain-subtask1", "an unaugmented model"
        yield "subtask1", f"detector-{language}", ensemble, ""


def _origins(member: str) -> list[str]:
    return list(read_json(f"metrics/models/{member}.json")["training_posts"])
