"""The shortcut audit of every system that judges polarization."""

from collections.abc import Iterable

from polarlens.corpus.labels import POLARIZATION
from polarlens.evaluation.entries import Entry, read_part
from polarlens.evaluation.statistics import estimate_mean
from polarlens.lexicon.settings import Lexicon
from polarlens.report.charts import gap_chart
from polarlens.report.page import Section, share, with_interval
from polarlens.shortcut.audit import false_positives, flip_rate, probe_verdicts
from polarlens.shortcut.remedies import holds_term, lexicon_terms


def shortcuts(entries: Iterable[Entry], lexicon: Lexicon) -> Section:
    rows, rates = [], {}
    for entry in entries:
        if entry.system == "member" or POLARIZATION not in entry.thresholds:
            continue
        name, flagged = f"{entry.language} {entry.system}", entry.decisions[POLARIZATION]
        terms = lexicon_terms(read_part(entry.language, "train"), lexicon)
        posts = entry.parts["test"]
        posts = posts.assign(has_term=holds_term(posts["text"], terms))
        with_term, without = false_positives(posts, flagged)
        row: dict[str, object] = {"System": name}
        row |= {"With a term": share(with_term), "Without": share(without)}
        if len(with_term) and len(without):
            rates[name] = with_term.mean(), without.mean()
            gap = estimate_mean(100 * with_term).minus(estimate_mean(100 * without))
            row["Gap, points"] = with_interval(gap, ".0f")
        if not (probes := read_part(entry.language, "probes")).empty:
            row["Neutral mentions flagged"] = share(probe_verdicts(probes, flagged, "neutral"))
            row["Hostile ones"] = f"{probe_verdicts(probes, flagged, 'hostile').mean():.0%}"
            row["Flips"] = f"{flip_rate(probes, flagged):.1%}"
        rows.append(row)
    note = (
        "False-positive rates on real non-polarized test posts with and without a term of the "
        "language's lexicon, with 95% intervals. Posts with a term are also harder, so part of the "
        "gap is no shortcut. The last three columns use model-written sentences that name "
        "political, ethnic, religious and gender groups: the shares of neutral and of mildly "
        "hostile ones flagged, and how often a verdict flips when a group is swapped for another "
        "of its kind. These share a few frames, so their intervals are too narrow. With "
        "detector.contrasts, a detector trains on other sentences and groups in the same manner, "
        "which favours it there."
    )
    return Section("The keyword shortcut", note, rows, gap_chart(rates) if rates else "")
