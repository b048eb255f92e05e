"""The benchmark's records as a table."""

from collections import defaultdict

from polarlens.evaluation.statistics import format_interval
from polarlens.experiments.page import Section
from results_page.runs import Json


def benchmark_section(device: str, records: list[Json]) -> Section:
    rows = [_compared(row) for record in records for row in record["rows"]]
    commands = defaultdict(list)
    for record in records:
        commands[record["profile"], record["machine"]].append(f"`{record['command']}`")
    notes = [
        f"{', '.join(names)}, in the profile `{profile}`, on {machine}."
        for (profile, machine), names in commands.items()
    ]
    notes.append("Each pair is ours, then the peer's. See [the method](../docs/speed.md).")
    for record in records:
        for command, seconds in record.get("seconds", {}).items():
            notes.append(f"`polarlens {command}` takes {seconds:.1f} s.")
        if run := record.get("whole_run"):
            notes.append(
                f"`make repro` in a fresh clone takes {run['minutes']:.1f} minutes, and its "
                f"largest process {run['largest_process_gib']:.1f} GiB."
            )
        if record["rows"] and (share := record["rows"][0]["ours"].get("share_of_matrix_rate")):
            notes.append(f"Training reaches {share:.1%} of the rate of large matrix products.")
    return Section(f"Benchmark: {device}", " ".join(notes), rows)


def _compared(row: Json) -> dict[str, object]:
    ours, theirs = row["ours"], row["theirs"]
    ratio, target = ours["rate"] / theirs["rate"], row["target"]
    memory = "peak_gpu_gib" if "peak_gpu_gib" in ours else "peak_gib"
    quality = [
        f"{name}: {ours['quality'][name]:.3f} / {value:.3f}"
        for name, value in theirs.get("quality", {}).items()
    ]
    if gain := row.get("f1_gain"):
        mean, low, high = gain
        quality.append(f"mean difference: {format_interval(mean, low, high, '+.3f')}")
    return {
        "Work": row["work"],
        "Peer": row["peer"],
        "Posts a second": f"{ours['rate']:,.1f} / {theirs['rate']:,.2f}",
        "Ratio": f"{ratio:.2f}",
        "Target": target and f"{target}{'' if ratio >= target else ', missed'}",
        "Peak GiB": f"{ours[memory]:.1f} / {theirs[memory]:.1f}" if memory in ours else None,
        "Quality": "; ".join(quality) or None,
    }
