"""A judge for small LLMs, which cannot follow a rubric: how much likelier is Yes than No?"""

from pathlib import Path

import numpy as np
import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.judging.settings import Audit, Judge
from polarlens.judging.verdicts import (
    Scores,
    Verdicts,
    audited_auc,
    balanced_sample,
    label_probability,
)
from polarlens.llm.client import ask
from polarlens.llm.prompts import render
from polarlens.llm.request import Message, Question

PROMPT = Path(__file__).with_name("prompts") / "yes_no.txt"
EXAMPLES = 6


def judge_posts(posts: pd.DataFrame, real: pd.DataFrame, judge: Judge, audit: Audit) -> Verdicts:
    examples = balanced_sample(real, EXAMPLES, audit.seed)
    sample = balanced_sample(real.drop(examples.index), audit.posts, audit.seed)
    shown = _example_turns(examples)

    def log_odds(texts: pd.Series) -> Scores:
        prompts = (render(PROMPT, post=text) for text in texts)
        questions = [Question((system, *shown, question)) for system, question in prompts]
        return np.array([reply.log_odds for reply in ask(str(judge.model), questions)])

    real_log_odds = log_odds(sample["text"])
    auc = audited_auc(sample, real_log_odds, audit)
    scores = label_probability(posts, log_odds(posts["text"]), sample, real_log_odds)
    return Verdicts(scores, auc, len(sample))


def _example_turns(examples: pd.DataFrame) -> list[Message]:
    turns = []
    for text, label in zip(examples["text"], examples[POLARIZATION], strict=True):
        turns += [render(PROMPT, post=text)[-1], Message("assistant", "Yes" if label else "No")]
    return turns
