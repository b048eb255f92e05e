"""The report's sections on the keyword shortcut, synthetic posts, calibration and errors."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.corpus.lexicon import common_words, has_content, holds_term, lexicon_terms
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.text import LINK, MENTION, words
from polarlens.evaluation.metrics import brier_score, subtasks_in
from polarlens.evaluation.shortcut import false_positives, flip_rate, probe_verdicts
from polarlens.evaluation.statistics import estimate_mean
from polarlens.experiments.charts import gap_chart, reliability_chart
from polarlens.experiments.page import Section, share
from polarlens.experiments.results import Result, read_part
from polarlens.experiments.settings import Study
from polarlens.files import read_json, read_table

FOLDS = 5

BINS = 10
MIN_POSTS_TO_DRAW = 10

MIN_POSTS_WITH_WORD = 3
WORDS_SHOWN = 4


def shortcuts(results: Iterable[Result], lexicon: Lexicon) -> Section:
    rows, rates = [], {}
    for result in results:
        if POLARIZATION not in result.thresholds:
            continue
        name, flagged = f"{result.language} {result.system}", result.decisions[POLARIZATION]
        terms = lexicon_terms(read_part(result.language, "train"), lexicon)
        posts = result.parts["test"]
        posts = posts.assign(has_term=holds_term(posts["text"], terms))
        with_term, without = false_positives(posts, flagged)
        row: dict[str, object] = {"System": name}
        row |= {"With a term": share(with_term), "Without": share(without)}
        if len(with_term) and len(without):
            rates[name] = with_term.mean(), without.mean()
            gap = estimate_mean(100 * with_term).minus(estimate_mean(100 * without))
            row["Gap, points"] = f"{gap:.0f}"
        if not (probes := read_part(result.language, "probes")).empty:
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
        "detector.contrasts, a detector trains on other model-written posts about such groups, "
        "which favours it there."
    )
    return Section("The keyword shortcut", note, rows, gap_chart(rates) if rates else "")


def synthetic_sets() -> Section:
    study, rows = params.read("study", Study), []
    sets = [(str(subtask), study.language) for subtask in study.subtasks]
    sets += [(language, language) for language in params.read("ajt.languages", list[str])]
    for name, language in sets:
        counts = read_json(paths.synthetic_counts(name))
        judge, kept = counts["judge"], read_table(paths.synthetic(name, "kept"))
        auc = tell_apart(kept, read_part(language, "validation"))
        dropped = ", ".join(f"{reason} {count}" for reason, count in counts["dropped"].items())
        rows.append(
            {
                "Set": f"counterfactuals, {name}" if name in SUBTASKS else f"ajt, {name}",
                "Generated": counts["generated"],
                "Dropped": dropped or None,
                "Judged": counts["scored"],
                "Kept": counts["kept"],
                "Kept polarized": counts["kept_polarized"],
                "Judge": f"{judge['kind']} {Path(judge.get('model', '')).name}".strip(),
                "Judge's AUC": f"{judge['auc']:.2f}" if "auc" in judge else None,
                "Synthetic or real, AUC": None if auc is None else f"{auc:.2f}",
            }
        )
    note = (
        "The judge's AUC is on real labelled posts. The last column says how well character "
        "n-grams tell the kept posts from real validation posts of the same class, by "
        "cross-validation: 0.5 is not at all, 1 is always. Counterfactuals give themselves away "
        "by their lexicon terms and by their siblings too."
    )
    return Section("Synthetic posts", note, rows)


def tell_apart(synthetic: pd.DataFrame, real: pd.DataFrame) -> float | None:
    """Return the mean AUC of telling synthetic from real within a class; None for too few posts."""
    model = make_pipeline(
        CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), lowercase=False, binary=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    folds, aucs = StratifiedKFold(FOLDS, shuffle=True, random_state=0), []
    for label, made in synthetic.groupby(POLARIZATION):
        found = real[real[POLARIZATION] == label]
        if min(len(made), len(found)) >= FOLDS:
            texts, is_made = [*made["text"], *found["text"]], [1] * len(made) + [0] * len(found)
            aucs += cross_val_score(model, texts, is_made, cv=folds, scoring="roc_auc").tolist()
    return sum(aucs) / len(aucs) if aucs else None


def calibration(results: Iterable[Result]) -> Section:
    rows: dict[str, dict[str, object]] = {}
    panels: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for result in results:
        name = f"{result.language} {result.system}"
        row = rows.setdefault(name, {"System": name})
        for subtask in subtasks_in(result.probabilities):
            gold = result.parts["test"][SUBTASKS[subtask]]
            given = result.probabilities.loc[gold.index, gold.columns]
            bins = {label: reliability(gold[label], given[label]) for label in gold}
            row[f"{subtask} error"] = (
                f"{sum(map(calibration_error, bins.values())) / len(bins):.3f}"
            )
            row[f"{subtask} Brier"] = f"{brier_score(gold, given, subtask):.3f}"
            if subtask == "subtask1":
                (curve,) = bins.values()
                panels[result.language][result.system] = curve[curve["posts"] >= MIN_POSTS_TO_DRAW]
    note = (
        "On the official test set; lower is better. The error is the mean distance between a "
        f"probability and the true share, in {BINS} bins, averaged over labels. The chart shows "
        f"subtask 1, in bins of at least {MIN_POSTS_TO_DRAW} posts."
    )
    return Section("Calibration", note, list(rows.values()), reliability_chart(panels))


def reliability(gold: pd.Series, probability: pd.Series) -> pd.DataFrame:
    posts = pd.DataFrame({"gold": gold, "probability": probability})
    bins = posts.groupby((probability * BINS).astype(int).clip(upper=BINS - 1))
    return bins.mean().assign(posts=bins.size())


def calibration_error(bins: pd.DataFrame) -> float:
    distance = (bins["gold"] - bins["probability"]).abs()
    return float((distance * bins["posts"]).sum() / bins["posts"].sum())


def mistakes(detectors: Iterable[Result]) -> Section:
    """Describe the detectors' validation errors by counts, words and ids, never quoting a post."""
    rows = []
    for result in detectors:
        posts = result.parts["validation"]
        common = common_words(posts)
        decisions, probabilities = result.decisions.loc[posts.index], result.probabilities
        for label in decisions:
            missed, false = posts[label] > decisions[label], posts[label] < decisions[label]
            distance = (probabilities.loc[posts.index, label] - posts[label]).abs()[missed | false]
            rows.append(
                {
                    "Label": f"{result.language} {label}",
                    "Posts": posts[label].sum(),
                    "Missed": missed.sum(),
                    "False alarms": false.sum(),
                    "Errors from polarization": (
                        (missed | false) & (posts[POLARIZATION] != decisions[POLARIZATION])
                    ).sum(),
                    "Words in misses": typical_words(posts["text"], missed, common) or None,
                    "Words in false alarms": typical_words(posts["text"], false, common) or None,
                    "Worst error": distance.idxmax() if len(distance) else None,
                }
            )
    note = (
        "For each label: the validation posts that have it, the two kinds of error, and how many "
        "errors fall on a post whose polarization was wrong too. The words are those most "
        f"over-represented in the errors, each in {MIN_POSTS_WITH_WORD} posts or more. Look an id "
        "up in data/split."
    )
    return Section("The detectors' errors", note, rows)


def typical_words(texts: pd.Series, chosen: pd.Series, common: Container[str] = ()) -> str:
    everywhere, inside = _posts_by_word(texts), _posts_by_word(texts[chosen])
    excess = {
        word: (count - chosen.mean() * everywhere[word]) / everywhere[word] ** 0.5
        for word, count in sorted(inside.items())
        if count >= MIN_POSTS_WITH_WORD and has_content(word, common)
    }
    ranked = sorted((word for word in excess if excess[word] > 0), key=lambda word: -excess[word])
    return ", ".join(ranked[:WORDS_SHOWN])


def _posts_by_word(texts: pd.Series) -> Counter[str]:
    stand_ins = set(words(f"{LINK} {MENTION}"))
    return Counter(word for text in texts for word in set(words(text)) - stand_ins)
