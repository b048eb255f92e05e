"""The scores of the checkout's own run and of `base`, and a section for each part of `base`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from base import TARGETS
from polarlens import paths
from polarlens.evaluation.statistics import format_interval
from polarlens.experiments.page import Section
from polarlens.files import read_json

Json = dict[str, Any]
Key = tuple[str, str, str]  # system, language and subtask


class Run(NamedTuple):
    profile: str
    scores: dict[Key, Json]  # macro-F1 by held-out part

    def shown(self, key: Key, part: str) -> str | None:
        return _shown(self.scores[key], part) if key in self.scores else None


def read_runs(folder: Path) -> tuple[Run, Run, dict[str, Json]]:
    """Return the checkout's run, that of `base`, and the parts of `base` that `folder` holds."""
    details = read_json(paths.DETAILS)
    here = {
        (model["system"], model["language"], subtask): {
            part: scores[subtask]["macro"]["f1"] for part, scores in model["scores"].items()
        }
        for model in details["models"].values()
        for subtask in model["scores"]["test"]
        if model["system"] != "member"
    }
    parts = {part: read_json(f) for part in TARGETS if (f := folder / f"{part}.json").exists()}
    base = {
        (score["system"], score["language"], score["subtask"]): score
        for part in parts.values()
        for score in part["scores"]
    }
    return Run(details["profile"], here), Run("base", base), parts


def base_sections(parts: dict[str, Json]) -> Iterator[Section]:
    for name in TARGETS:
        if not (part := parts.get(name)):
            row: dict[str, object] = {"Command": f"`make base PART={name}`"}
            yield Section(f"`base`: {name}", "It has not been run.", [row])
            continue
        rows: list[dict[str, object]] = [
            {
                "Model": score["name"],
                "Subtask": score["subtask"],
                "From": ", ".join(score["models"]),
                "Validation": _shown(score, "validation")
                + (" (optimistic)" if score["validation_is_optimistic"] else ""),
                "Test": _shown(score, "test"),
            }
            for score in part["scores"]
        ]
        time = "in several runs" if part["minutes"] is None else f"in {part['minutes']} minutes"
        yield Section(
            f"`base`: {name}", f"`{part['command']}`, {time}, on {part['machine']}.", rows
        )
    if audit := [row for part in parts.values() for row in part["audit"]]:
        note = "From the same runs. The audit of the default profile, below, explains the columns."
        yield Section("The keyword shortcut in `base`", note, audit)


def _shown(score: Json, part: str) -> str:
    interval = score.get(f"{part}_interval")
    return format_interval(score[part], *interval) if interval else f"{score[part]:.3f}"
