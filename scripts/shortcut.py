"""Compare remedies for the keyword shortcut by cross-validation, in results/shortcut.md."""

from functools import partial
from pathlib import Path
from typing import get_args

import pandas as pd

from machine import describe_machine
from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.corpus.split import HELD_OUT, read_parts
from polarlens.detector.remedies import apply_remedy
from polarlens.detector.settings import CrossValidation, Remedy
from polarlens.evaluation.shortcut import false_positives, probe_sentences, probe_verdicts
from polarlens.evaluation.statistics import Estimate, estimate_f1, estimate_mean
from polarlens.experiments.crossvalidation import make_folds, out_of_fold
from polarlens.experiments.page import Section, write_results
from polarlens.experiments.standings import tested
from polarlens.files import read_table


def main() -> None:
    settings = params.read("crossvalidation", CrossValidation)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    language = params.read("study.language", str)
    posts = read_parts(language, "train", *HELD_OUT)
    folds, probes = make_folds(posts, lexicon, settings), probe_sentences(language)
    remedies = {r: partial(apply_remedy, r, lexicon=lexicon, mask=mask) for r in get_args(Remedy)}
    preparations = remedies | {"counterfactuals": _with_counterfactuals}
    verdicts = {n: out_of_fold(folds, how, probes, settings) for n, how in preparations.items()}
    gold = pd.concat(fold.held_out for fold in folds).set_index("id")
    note = (
        f"{settings.folds}-fold cross-validation of {settings.encoder.model} on the "
        f"{len(gold)} posts of the {POLAR_NAMES.get(language, language)} train file, "
        "with one seed and the lexicon rebuilt in "
        "each fold. Every model flags the same share of posts. The gap is between the false-"
        f"positive rates with a term ({(gold['has_term'] & (gold[POLARIZATION] == 0)).sum()} "
        "posts) and without. Changes are against none, with 95% paired bootstrap intervals and "
        f"Holm's correction. Written by `make shortcut` in the profile "
        f"{params.read('profile', str)}, on {describe_machine()}."
    )
    section = Section("Remedies for the keyword shortcut", note, _rows(verdicts, gold, probes))
    write_results(section, Path("results/shortcut.md"))


def _with_counterfactuals(train: pd.DataFrame) -> pd.DataFrame:
    """Add the counterfactuals of this fold's own training posts, and no others."""
    kept = read_table(paths.synthetic("subtask1", "kept"))
    sources = kept["id"].str.split("-", n=2).str[-1]
    own = kept[sources.isin(train["id"]) | kept["id"].str.startswith("imported")]
    return pd.concat([train, own], ignore_index=True).assign(weight=1.0)


def _rows(
    verdicts: dict[str, pd.Series], gold: pd.DataFrame, probes: pd.DataFrame
) -> list[dict[str, object]]:
    f1: dict[str, Estimate] = {}
    gap: dict[str, Estimate] = {}
    rows: dict[str, dict[str, object]] = {}
    for name, flagged in verdicts.items():
        f1[name] = estimate_f1(gold[[POLARIZATION]], flagged.loc[gold.index].to_frame())
        with_term, without = false_positives(gold, flagged)
        gap[name] = estimate_mean(100 * with_term).minus(estimate_mean(100 * without))
        neutral, hostile = (
            probe_verdicts(probes.set_index("id"), flagged, tone) for tone in ("neutral", "hostile")
        )
        rows[name] = {
            "Remedy": name,
            "Macro-F1": f"{f1[name].value:.3f}",
            "Gap, points": f"{gap[name]:.1f}",
            "Neutral mentions flagged": f"{neutral.mean():.1%}",
            "Hostile ones": f"{hostile.mean():.0%}",
        }
    others = [name for name in rows if name != "none"]
    for measure, values, style in (("F1", f1, "+.3f"), ("Gap", gap, "+.1f")):
        tests = tested([values[name].minus(values["none"]) for name in others], style)
        for name, test in zip(others, tests, strict=True):
            rows[name] |= {
                f"{measure} change": test["Difference"],
                f"{measure} is": test["Verdict"],
            }
    return list(rows.values())


if __name__ == "__main__":
    main()
