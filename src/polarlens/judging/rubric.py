"""The paper's judge: a capable LLM scores relevance, label correctness and style."""

import re
from collections.abc import Iterable
from math import isnan, nan
from pathlib import Path

import numpy as np
import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.judging.settings import Audit
from polarlens.judging.verdicts import Scores, Verdicts, audited_auc, balanced_sample
from polarlens.llm.client import Llm
from polarlens.llm.prompts import render
from polarlens.llm.request import Rating, Reply, Sampling
from polarlens.seeds import derive_seed

PROMPT = Path(__file__).with_name("prompts") / "rubric.txt"
_SCORE = re.compile(r'`*(?:json)?\s*(?:\{\s*"score"\s*:\s*)?(\d*\.?\d+)\s*\}?\s*`*')


def judge_posts(
    posts: pd.DataFrame, real: pd.DataFrame, audit: Audit, llm: Llm, temperature: float
) -> Verdicts:
    sampling = Sampling(temperature=temperature, top_p=1.0, max_new_tokens=32)

    def score(texts: pd.Series, labels: Iterable[int]) -> Scores:
        requests = [
            Rating(
                render(PROMPT, post=text, label="polarized" if label else "not polarized"),
                sampling,
                derive_seed(audit.seed, text),
            )
            for text, label in zip(texts, labels, strict=True)
        ]
        replies = llm.ask(requests)
        scores = [parse_score(reply) for reply in replies]
        llm.refuse_unanswered(
            [
                reply.fault or ("malformed" if isnan(score) else None)
                for reply, score in zip(replies, scores, strict=True)
            ]
        )
        return np.array(scores)

    # Every real post is offered as polarized, so half of the labels are wrong. No score counts
    # as a rejection, as it does for a synthetic post.
    sample = balanced_sample(real, audit.posts, audit.seed)
    auc = audited_auc(sample, np.nan_to_num(score(sample["text"], [1] * len(sample))), audit)
    return Verdicts(score(posts["text"], posts[POLARIZATION]), auc, len(sample))


def parse_score(reply: Reply) -> float:
    """NaN unless the whole reply is one score from 0 to 1."""
    found = None if reply.fault else _SCORE.fullmatch(reply.text)
    return float(found[1]) if found and float(found[1]) <= 1 else nan
