"""A judge for small LLMs, which cannot follow a rubric: how much likelier is Yes than No?"""

from pathlib import Path

import numpy as np
import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.judging.settings import Audit
from polarlens.judging.verdicts import (
    Scores,
    Verdicts,
    audited_auc,
    balanced_sample,
    label_probability,
)
from polarlens.llm.client import Llm
from polarlens.llm.prompts import render
from polarlens.llm.request import Message, Question

PROMPT = Path(__file__).with_name("prompts") / "yes_no.txt"
EXAMPLES = 6


def judge_posts(posts: pd.DataFrame, real: pd.DataFrame, audit: Audit, llm: Llm) -> Verdicts:
    examples, sample = audit_posts(real, audit)

    def log_odds(texts: pd.Series) -> Scores:
        replies = llm.ask(questions(texts, examples))
        llm.refuse_unanswered([reply.fault for reply in replies])
        return np.array([reply.log_odds for reply in replies], dtype=float)

    # A real post without an answer counts as undecided; a synthetic one gets no score.
    real_log_odds = np.nan_to_num(log_odds(sample["text"]))
    auc = audited_auc(sample, real_log_odds, audit)
    judged = log_odds(posts["text"])
    scores = label_probability(posts, np.nan_to_num(judged), sample, real_log_odds)
    return Verdicts(np.where(np.isnan(judged), np.nan, scores), auc, len(sample))


def audit_posts(real: pd.DataFrame, audit: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those that the prompt shows as examples, and others to measure the judge on."""
    examples = balanced_sample(real, EXAMPLES, audit.seed)
    return examples, balanced_sample(real.drop(examples.index), audit.posts, audit.seed)


def questions(texts: pd.Series, examples: pd.DataFrame) -> list[Question]:
    shown, prompts = _example_turns(examples), (render(PROMPT, post=text) for text in texts)
    return [Question((system, *shown, question)) for system, question in prompts]


def _example_turns(examples: pd.DataFrame) -> list[Message]:
    turns = []
    for text, label in zip(examples["text"], examples[POLARIZATION], strict=True):
        turns += [render(PROMPT, post=text)[-1], Message("assistant", "Yes" if label else "No")]
    return turns
