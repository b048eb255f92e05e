"""Write results/README.md and its chart from the committed results: `publish.py`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from polarlens.files import read_json, write_text
from polarlens.report.charts import BLUE, GREY, ORANGE
from polarlens.report.page import Section, as_markdown
from polarlens.report.standings import IN_THE_PAPERS, leaderboard

RESULTS = Path("results")
PARTS = ["study", "ensembles", "detectors"]
Record = dict[str, Any]
Key = tuple[str, str, str]  # system, language and subtask


def main() -> None:
    parts = {p: read_json(f) for p in PARTS if (f := RESULTS / f"base/{p}.json").exists()}
    base = {
        (score["system"], score["language"], score["subtask"]): score
        for part in parts.values()
        for score in part["scores"]
    }
    details = read_json("metrics/details.json")
    here = {
        (model["system"], model["language"], subtask): score["macro"]["f1"]
        for model in details["models"].values()
        for subtask, score in model["scores"]["test"].items()
        if model["system"] != "member"
    }
    sections = [_scores(here, details["profile"], base), *_parts(parts)]
    for folder in sorted(RESULTS.glob("benchmark/*")):
        records = [read_json(path) for path in sorted(folder.glob("*.json"), reverse=True)]
        sections.append(benchmark_section(folder.name, records))
    notes = ["Written by `make results`.", "![Scores beside the leaderboard's](scores.svg)"]
    studies = [(RESULTS / f"{name}.md").read_text("utf-8") for name in ("ablation", "shortcut")]
    page = "\n#".join([as_markdown("Results", notes, sections), *studies])
    write_text(page, RESULTS / "README.md")
    _chart(here, details["profile"], base)


def _scores(here: dict[Key, float], profile: str, base: dict[Key, Record]) -> Section:
    rows: list[dict[str, object]] = []
    for key in sorted(here, key=lambda key: key[1:]):
        system, language, subtask = key
        board = {name: f"{f1:.3f}" for name, f1 in leaderboard(language, subtask).items()}
        ours = {
            f"`{profile}`": f"{here[key]:.3f}",
            "`base`": _with_interval(base[key]) if key in base else None,
        }
        task = {"Task": f"{language} {subtask}", "System": system}
        rows.append({**task, **ours, "Its paper": IN_THE_PAPERS.get(key), **board})
    note = (
        "Macro-F1 on the official test set, with 95% bootstrap intervals. The papers' figures are "
        "from Johnson (2026), Tables 5 to 7, with BERTweet, and Phan Duc (2026), Table 2, with "
        "Llama-3.1-8B and a Hausa XLM-R. Our models differ, so ours are no reproduction. Best, "
        "median and baseline are the leaderboard's, among teams with a paper. "
        f"[The report](../reports/report.md) of `make repro` has the models, intervals and "
        f"shortcut audit of `{profile}`, and [the docs](../docs/results.md) its hardware."
    )
    return Section("Beside the papers and the leaderboard", note, rows)


def _parts(parts: dict[str, Record]) -> Iterator[Section]:
    for name in PARTS:
        if not (part := parts.get(name)):
            row: dict[str, object] = {"Command": f"`make base PART={name}`"}
            yield Section(f"`base`: {name}", "It has not been run.", [row])
            continue
        rows: list[dict[str, object]] = [
            {
                "Model": score["name"],
                "Subtask": score["subtask"],
                "From": ", ".join(score["models"]),
                "Validation": f"{score['validation']:.3f}"
                + (" (optimistic)" if score["validation_is_optimistic"] else ""),
                "Test": _with_interval(score),
            }
            for score in part["scores"]
        ]
        note = f"`{part['command']}` took {part['minutes']} minutes on {part['machine']}."
        yield Section(f"`base`: {name}", note, rows)


def _with_interval(score: Record) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(score["test"], *score["test_interval"])


def benchmark_section(device: str, records: list[Record]) -> Section:
    rows = [_compared(row) for record in records for row in record["rows"]]
    commands = defaultdict(list)
    for record in records:
        commands[record["profile"], record["machine"]].append(f"`{record['command']}`")
    notes = [
        f"{', '.join(names)}, in the profile `{profile}`, on {machine}."
        for (profile, machine), names in commands.items()
    ]
    notes.append("Each pair is ours, then the peer's; [the method](../docs/speed.md) is apart.")
    for record in records:
        for command, seconds in record.get("seconds", {}).items():
            notes.append(f"`polarlens {command}` takes {seconds:.1f} s.")
        if share := record["rows"][0]["ours"].get("share_of_matrix_rate"):
            notes.append(f"Training reaches {share:.1%} of the rate of large matrix products.")
    return Section(f"Benchmark: {device}", " ".join(notes), rows)


def _compared(row: Record) -> dict[str, object]:
    ours, theirs = row["ours"], row["theirs"]
    ratio, target = ours["rate"] / theirs["rate"], row["target"]
    memory = "peak_gpu_gib" if "peak_gpu_gib" in ours else "peak_gib"
    quality = (
        f"{name}: {ours['quality'][name]:.3f} / {value:.3f}"
        for name, value in theirs.get("quality", {}).items()
    )
    return {
        "Work": row["work"],
        "Peer": row["peer"],
        "Posts a second": f"{ours['rate']:,.1f} / {theirs['rate']:,.2f}",
        "Ratio": f"{ratio:.2f}",
        "Target": target and f"{target}{'' if ratio >= target else ', missed'}",
        "Peak GiB": f"{ours[memory]:.1f} / {theirs[memory]:.1f}" if memory in ours else None,
        "Quality": "; ".join(quality) or None,
    }


def _chart(here: dict[Key, float], profile: str, base: dict[Key, Record]) -> None:
    """Each task's leaderboard, from its median to its best, and our detector on it."""
    keys = [key for key in here if key[0] == "detector" and leaderboard(*key[1:])]
    figure = Figure((7, 0.4 * len(keys) + 1), layout="constrained")
    axes = figure.add_subplot(xlabel="macro-F1 on the official test set")
    tasks, boards = [" ".join(key[1:]) for key in keys], [leaderboard(*key[1:]) for key in keys]
    medians, bests = ([board[mark] for board in boards] for mark in ("Median", "Best"))
    span = "leaderboard, median to best"
    axes.hlines(tasks, medians, bests, color=GREY, alpha=0.3, linewidth=8, label=span)
    axes.plot([here[key] for key in keys], tasks, "o", color=BLUE, label=f"detector, {profile}")
    if all(key in base for key in keys):
        axes.plot([base[k]["test"] for k in keys], tasks, "s", color=ORANGE, label="detector, base")
    axes.set_ylim(len(keys) - 0.5, -0.5)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(RESULTS / "scores.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
