"""Measure a judge on real posts, then have it score one synthetic set."""

from math import nan
from typing import Any

from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_json, write_table
from polarlens.judging import classifier, rubric, yes_no
from polarlens.judging.settings import Audit, Judge

KINDS = {
    "classifier": classifier.judge_posts,
    "rubric": rubric.judge_posts,
    "yes_no": yes_no.judge_posts,
}


def main(synthetic_set: str, language: str, judge_name: str) -> None:
    judge = params.read(f"judge.{judge_name}", Judge)
    folder = f"data/synthetic/{synthetic_set}"
    posts = read_table(f"{folder}/generated.csv").assign(score=nan)
    screened = posts["dropped"].isna()
    if not screened.any():
        reasons = posts["dropped"].value_counts().to_dict()
        raise PolarlensError(f"no post in {folder}/generated.csv passed screening: {reasons}")

    record: dict[str, Any] = {"kind": judge.kind}
    if judge.kind in ("rubric", "yes_no"):
        record["model"] = judge.model
    if judge.kind != "none":
        real = read_table(f"data/split/{language}/train.csv")
        audit = params.read("judge.audit", Audit)
        verdicts = KINDS[judge.kind](posts[screened], real, judge, audit)
        posts.loc[screened, "score"] = verdicts.scores.round(6)
        record |= {"auc": round(verdicts.auc, 4), "audited_posts": verdicts.audited_posts}
        print(f"The judge's AUC on {verdicts.audited_posts} real posts is {verdicts.auc:.3f}.")
    write_table(posts, f"{folder}/judged.csv")
    write_json(record, f"{folder}/judge.json")
