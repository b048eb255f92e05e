"""Score arms over their seeds, and test the paired differences between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from polarlens import paths
from polarlens.corpus.catalogue import CATALOGUE
from polarlens.corpus.labels import SUBTASKS
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import rows_for, subtasks_in
from polarlens.evaluation.outside import outside_estimates
from polarlens.evaluation.paired import paired_test
from polarlens.evaluation.statistics import NO_DIFFERENCE, Estimate, estimate_f1, holm, verdict
from polarlens.experiments.results import Result
from polarlens.files import read_table
from polarlens.pipeline.comparing.revisions import Revision


class Score(NamedTuple):
    estimate: Estimate
    posts: pd.DataFrame  # with their labels, by id


@dataclass(frozen=True, eq=False)
class Arm:
    """One model under one setting, with a revision for each seed."""

    name: str
    model: str
    revisions: Sequence[Revision]

    @cached_property
    def runs(self) -> list[dict[str, Score]]:
        runs = []
        for revision in self.revisions:
            with revision.opened(self.model) as result:
                try:
                    runs.append(_test_scores(result) | _outside_scores(result))
                except PolarlensError:  # its predictions are stale, and lack some of the posts
                    runs.append({})
        return runs

    def estimates(self, score: str) -> list[Estimate]:
        return [run[score].estimate for run in self.runs]

    def mean(self, score: str) -> float:
        return fmean(estimate.value for estimate in self.estimates(score))


class Difference(NamedTuple):
    score: str
    arm: Arm
    rival: Arm
    estimate: Estimate
    p: float


def scores_in_common(arms: Sequence[Arm]) -> tuple[list[str], list[str]]:
    """Return the scores that all runs have on the same posts, and notes on the other scores."""
    runs = [(r.name, run) for arm in arms for r, run in zip(arm.revisions, arm.runs, strict=True)]
    common, left_out = [], dict[str, list[str]]()
    for score in dict.fromkeys(score for _, run in runs for score in run):
        if lacking := {name: None for name, run in runs if score not in run}:
            left_out.setdefault(f"missing in {', '.join(lacking)}", []).append(score)
        elif not all(run[score].posts.equals(runs[0][1][score].posts) for _, run in runs):
            left_out.setdefault("on different posts or labels", []).append(score)
        else:
            common.append(score)
    return common, [f"Not compared, as {why}: {', '.join(s)}." for why, s in left_out.items()]


def difference(score: str, arm: Arm, rival: Arm) -> Difference:
    return Difference(score, arm, rival, *paired_test(arm.estimates(score), rival.estimates(score)))


def tested(differences: Sequence[Difference]) -> list[dict[str, object]]:
    """Return a table's row for each difference, with Holm's correction for all of them."""
    corrected = holm([each.p for each in differences])
    return [
        {
            "Score": score,
            "Arm": arm.name,
            "Against": rival.name,
            "From": f"{rival.mean(score):.3f}",
            "To": f"{arm.mean(score):.3f}",
            "Difference": f"{estimate:+.3f}",
            "Holm p": f"{p:.3f}",
            "Verdict": _verdict(estimate, p),
        }
        for (score, arm, rival, estimate, _), p in zip(differences, corrected, strict=True)
    ]


def method(differences: Sequence[Difference]) -> str:
    """Say how the differences were tested."""
    seeds = {len(arm.revisions) for each in differences for arm in (each.arm, each.rival)}
    also = "" if seeds == {1} else ", and Student's t over seeds"
    note = (
        f"Differences have 95% intervals from a paired bootstrap over posts{also}. Holm p is "
        f"corrected for {len(differences)} test(s). A verdict is unclear if the interval holds 0, "
        "and has a question mark if it does not pass the correction."
    )
    return note + (" An arm of one seed leaves out the spread between seeds." if 1 in seeds else "")


def _verdict(estimate: Estimate, corrected_p: float) -> str:
    """Shorten the report's verdict to a word."""
    said = verdict(estimate, corrected_p)
    if said == NO_DIFFERENCE:
        return "unclear"
    return f"{verdict(estimate, 0)}?" if NO_DIFFERENCE in said else said


def _test_scores(result: Result) -> dict[str, Score]:
    scores = {}
    for subtask in subtasks_in(test := result.parts["test"].sort_index(), result.decisions):
        gold = test[SUBTASKS[subtask]]
        f1 = estimate_f1(gold, rows_for(gold.index, result.decisions[gold.columns], result.name))
        scores[f"{subtask}.f1"] = Score(f1, gold)
    return scores


def _outside_scores(result: Result) -> dict[str, Score]:
    if not (path := paths.outside_gold(result.language)).exists():
        return {}
    gold = read_table(path).set_index("id").sort_index()
    texts = read_table(paths.outside(result.language, "test_texts")).set_index("id")["text"]
    # A probe's id is only its row's number, so its text must tell whether it is the same post.
    gold["probe"] = texts.reindex(gold.index).mask(gold["corpus"].isin(list(CATALOGUE)), "")
    scores: dict[str, Score] = {}
    for corpus, posts in gold.groupby("corpus"):
        if posts.index.isin(result.probabilities.index).all():  # a stale model may lack some
            estimates = outside_estimates(posts, result.probabilities, result.thresholds)
            scores |= {f"{corpus}.{name}": Score(e, posts) for name, e in estimates.items()}
    return scores
