"""Measure a judge on real posts, then have it score one synthetic set."""

from math import nan
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_json, write_table
from polarlens.judging import classifier, rubric, yes_no
from polarlens.judging.settings import Audit, Judge
from polarlens.judging.verdicts import Verdicts
from polarlens.llm.client import Llm, open_llm
from polarlens.llm.settings import Llms


def main(synthetic_set: str, language: str, judge_name: str) -> None:
    judge = params.read(f"judge.{judge_name}", Judge)
    folder = Path("data/synthetic", synthetic_set)
    posts = read_table(folder / "generated.csv").assign(score=nan)
    screened = posts["dropped"].isna()
    if not screened.any():
        reasons = posts["dropped"].value_counts().to_dict()
        raise PolarlensError(f"no post in {folder}/generated.csv passed screening: {reasons}")

    record: dict[str, Any] = {"kind": judge.kind}
    if judge.asks_an_llm:
        record["model"] = judge.model
    with open_llm(judge, params.read("llm", Llms), folder / "judge-replies.json") as llm:
        if judge.kind != "none":
            real = read_table(f"data/split/{language}/train.csv")
            verdicts = _verdicts(posts[screened], real, judge, llm)
            posts.loc[screened, "score"] = verdicts.scores.round(6)
            record |= {"auc": round(verdicts.auc, 4), "audited_posts": verdicts.audited_posts}
            print(f"The judge's AUC on {verdicts.audited_posts} real posts is {verdicts.auc:.3f}.")
    write_table(posts, folder / "judged.csv")
    write_json(record, folder / "judge.json")


def _verdicts(posts: pd.DataFrame, real: pd.DataFrame, judge: Judge, llm: Llm) -> Verdicts:
    audit = params.read("judge.audit", Audit)
    if judge.kind == "classifier":
        return classifier.judge_posts(posts, real, audit)
    if judge.kind == "yes_no":
        return yes_no.judge_posts(posts, real, audit, llm)
    return rubric.judge_posts(posts, real, audit, llm, judge.temperature or 0.0)
