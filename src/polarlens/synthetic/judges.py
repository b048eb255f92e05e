"""Score synthetic posts with a classifier, yes/no or rubric judge, audited on real posts."""

import re
from collections.abc import Iterable
from math import isnan, nan
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

from polarlens.corpus.labels import POLARIZATION
from polarlens.errors import PolarlensError
from polarlens.seeds import derive_seed, shuffled
from polarlens.synthetic.llm.client import Llm
from polarlens.synthetic.llm.request import Message, Question, Rating, Reply
from polarlens.synthetic.prompts import IN_ENGLISH, Prompts
from polarlens.synthetic.settings import Audit, Judge, rating_sampling

Scores = NDArray[np.float64]

YES_NO_PROMPT = Path(__file__).with_name("judge_prompts") / "yes_no.txt"
EXAMPLES = 6

RUBRIC_PROMPT = Path(__file__).with_name("judge_prompts") / "rubric.txt"
_SCORE = re.compile(r'`*(?:json)?\s*(?:\{\s*"score"\s*:\s*)?(\d*\.?\d+)\s*\}?\s*`*')


class Judgement(NamedTuple):
    scores: Scores  # one per synthetic post, from 0 to 1; NaN where the judge gave none
    auc: float
    audited_posts: int


def judge_posts(
    posts: pd.DataFrame, real: pd.DataFrame, judge: Judge, audit: Audit, llm: Llm, prompts: Prompts
) -> Judgement:
    """Measure the judge on the `real` posts, then have it score the synthetic `posts`."""
    if judge.kind == "classifier":
        return judge_by_classifier(posts, real, audit)
    if judge.kind == "yes_no":
        return judge_by_yes_no(posts, real, audit, llm, prompts)
    return judge_by_rubric(posts, real, audit, llm, judge.temperature or 0.0, prompts)


def balanced_sample(real: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    return shuffled(real, seed).groupby(POLARIZATION).head(size // 2)


def audited_auc(real: pd.DataFrame, polarized_scores: Scores, audit: Audit) -> float:
    """Return the judge's AUC on real posts, or fail if too low, before it scores synthetic ones."""
    auc = float(roc_auc_score(real[POLARIZATION], polarized_scores))
    if auc < audit.min_auc:
        raise PolarlensError(
            f"the judge is too near chance: its AUC on {len(real)} real posts is {auc:.2f}, below "
            f"judge.audit.min_auc ({audit.min_auc}). Choose another model or kind of judge."
        )
    return auc


def label_probability(
    posts: pd.DataFrame, log_odds: Scores, real: pd.DataFrame, real_log_odds: Scores
) -> Scores:
    """Return the probability of each post's own label, by Platt scaling on the real posts.

    The classes weigh the same, so a threshold is as hard to pass for a rare label as for a
    common one.
    """
    platt = LogisticRegression(C=100, class_weight="balanced")
    platt.fit(real_log_odds[:, None], real[POLARIZATION])
    probabilities = platt.predict_proba(log_odds[:, None])
    return np.asarray(probabilities[np.arange(len(posts)), posts[POLARIZATION]])


def judge_by_classifier(posts: pd.DataFrame, real: pd.DataFrame, audit: Audit) -> Judgement:
    classifier = make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        ),
        LogisticRegression(class_weight="balanced", solver="liblinear", random_state=audit.seed),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=audit.seed)
    out_of_fold = cross_val_predict(
        classifier, real["text"], real[POLARIZATION], cv=folds, method="decision_function"
    )
    auc = audited_auc(real, out_of_fold, audit)
    log_odds = classifier.fit(real["text"], real[POLARIZATION]).decision_function(posts["text"])
    return Judgement(label_probability(posts, log_odds, real, out_of_fold), auc, len(real))


def judge_by_yes_no(
    posts: pd.DataFrame, real: pd.DataFrame, audit: Audit, llm: Llm, prompts: Prompts = IN_ENGLISH
) -> Judgement:
    """Score by the log-odds of Yes against No, which suits LLMs too small to follow a rubric."""
    examples, sample = audit_posts(real, audit)

    def log_odds(texts: pd.Series) -> Scores:
        replies = llm.ask(questions(texts, examples, prompts))
        llm.refuse_unanswered([reply.fault for reply in replies])
        return np.array([reply.log_odds for reply in replies], dtype=float)

    # A real post without an answer counts as undecided; a synthetic one gets no score.
    real_log_odds = np.nan_to_num(log_odds(sample["text"]))
    auc = audited_auc(sample, real_log_odds, audit)
    judged = log_odds(posts["text"])
    scores = label_probability(posts, np.nan_to_num(judged), sample, real_log_odds)
    return Judgement(np.where(np.isnan(judged), np.nan, scores), auc, len(sample))


def audit_posts(real: pd.DataFrame, audit: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the real posts that the prompt shows as examples, and others to audit the judge on."""
    examples = balanced_sample(real, EXAMPLES, audit.seed)
    return examples, balanced_sample(real.drop(examples.index), audit.posts, audit.seed)


def questions(
    texts: pd.Series, examples: pd.DataFrame, prompts: Prompts = IN_ENGLISH
) -> list[Question]:
    """Return a question for each text, with the examples answered before the prompt's last turn."""
    shown = []
    for text, label in zip(examples["text"], examples[POLARIZATION], strict=True):
        question = prompts.render(YES_NO_PROMPT, post=text)[-1]
        shown += [question, Message("assistant", "Yes" if label else "No")]
    turns = (prompts.render(YES_NO_PROMPT, post=text) for text in texts)
    return [Question((*opening, *shown, question)) for *opening, question in turns]


def judge_by_rubric(
    posts: pd.DataFrame,
    real: pd.DataFrame,
    audit: Audit,
    llm: Llm,
    temperature: float,
    prompts: Prompts = IN_ENGLISH,
) -> Judgement:
    """Score as the paper does: a capable LLM rates relevance, label correctness and style."""
    sampling = rating_sampling(temperature)

    def score(texts: pd.Series, labels: Iterable[int]) -> Scores:
        requests = [
            Rating(
                prompts.render(
                    RUBRIC_PROMPT, post=text, label="polarized" if label else "not polarized"
                ),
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

    # Every real post is offered as polarized, so half of the labels are wrong. A missing score
    # counts as a rejection, as it does for a synthetic post.
    sample = balanced_sample(real, audit.posts, audit.seed)
    auc = audited_auc(sample, np.nan_to_num(score(sample["text"], [1] * len(sample))), audit)
    return Judgement(score(posts["text"], posts[POLARIZATION]), auc, len(sample))


def parse_score(reply: Reply) -> float:
    """Return the reply's score, or NaN unless the whole reply is one score from 0 to 1."""
    found = None if reply.fault else _SCORE.fullmatch(reply.text)
    return float(found[1]) if found and float(found[1]) <= 1 else nan
