from functools import partial
from math import isnan, nan

import numpy as np
import pandas as pd
import pytest

from asking import llm_of
from fake_server import completion, serving
from polarlens.errors import PolarlensError
from polarlens.synthetic.judges import (
    judge_by_classifier,
    judge_by_rubric,
    judge_by_yes_no,
    label_probability,
    parse_score,
)
from polarlens.synthetic.llm.request import Reply
from polarlens.synthetic.selection import funnel, select_posts
from polarlens.synthetic.settings import Audit

AUDIT = Audit(posts=40, min_auc=0.7, seed=42)


def test_the_classifier_judge_prefers_right_labels_to_wrong_ones(sample):
    posts, real = sample.iloc[::5], sample.drop(sample.index[::5])
    right = judge_by_classifier(posts, real, AUDIT)
    flipped = posts.assign(polarization=1 - posts["polarization"])
    wrong = judge_by_classifier(flipped, real, AUDIT)
    assert right.auc > 0.8 and right.scores.mean() > 0.7
    assert right.scores + wrong.scores == pytest.approx(1)


def test_a_classifier_that_could_learn_nothing_is_refused(sample):
    noise = sample.assign(polarization=np.random.default_rng(0).integers(0, 2, len(sample)))
    with pytest.raises(PolarlensError, match="too near chance"):
        judge_by_classifier(sample, noise, AUDIT)


def test_an_llm_that_knows_nothing_is_refused(workspace, tiny_llama, sample):
    with llm_of(tiny_llama) as llm:
        with pytest.raises(PolarlensError, match="too near chance: its AUC on 40 real posts"):
            judge_by_yes_no(sample, sample, AUDIT.model_copy(update={"min_auc": 0.8}), llm)
        with pytest.raises(PolarlensError, match="40 of 40 requests unanswered"):
            judge_by_rubric(sample, sample, AUDIT, llm, 0.3)


@pytest.mark.parametrize("judge", [partial(judge_by_rubric, temperature=0.3), judge_by_yes_no])
def test_a_post_that_the_judge_will_not_look_at_stays_unscored(workspace, sample, judge):
    polarized = sample.loc[sample["polarization"] == 1, "text"].tolist()

    def respond(_, body):
        asked = body["messages"][-1]["content"]
        if "forbidden" in asked:
            return completion(message=None)
        yes = any(text in asked for text in polarized)
        listed = [{"token": "Yes", "logprob": 5.0 * yes - 6}, {"token": "No", "logprob": -3.0}]
        return completion(f'{{"score": {yes:d}}}', logprobs={"content": [{"top_logprobs": listed}]})

    posts = pd.DataFrame({"text": [polarized[0], "forbidden"], "polarization": 1})
    with serving(respond) as (url, _), llm_of("any", url=url) as llm:
        scores = judge(posts, sample, AUDIT, llm).scores
    assert scores.tolist() == pytest.approx([1, nan], nan_ok=True, abs=0.01)


def test_only_a_whole_score_in_range_is_read():
    good = ['{"score": 0.85}', "0.85", '```json {"score":.85}```']
    assert [parse_score(Reply(text)) for text in good] == [0.85] * 3
    bad = [Reply("85"), Reply("-0.5"), Reply("1. Relevance"), Reply(""), Reply("0.8", cut_off=True)]
    assert all(isnan(parse_score(reply)) for reply in bad)


def test_calibration_removes_a_judges_bias_and_overconfidence():
    random = np.random.default_rng(0)
    true_log_odds = random.normal(size=5000)
    real = pd.DataFrame({"polarization": (random.logistic(size=5000) < true_log_odds).astype(int)})
    posts = pd.DataFrame({"polarization": [1, 1, 0]})
    scores = label_probability(posts, 3 * np.array([0, 2, 2]) + 4, real, 3 * true_log_odds + 4)
    assert scores == pytest.approx([0.5, 0.88, 0.12], abs=0.03)


JUDGED = pd.DataFrame(
    {
        "id": ["at", "below", "unscored", "dropped"],
        "score": [0.7, 0.6999, nan, nan],
        "dropped": [None, None, None, "copy"],
        "polarization": 1,
        "origin": "test",
    }
)


def test_selection_keeps_scores_at_the_threshold_and_never_an_unscored_post():
    assert select_posts(JUDGED, 0.7)["id"].tolist() == ["at"]
    assert select_posts(JUDGED, 0.0)["id"].tolist() == ["at", "below"]


def test_an_unjudged_set_is_still_screened():
    assert select_posts(JUDGED, None)["id"].tolist() == ["at", "below", "unscored"]


def test_keeping_nothing_is_a_failure():
    with pytest.raises(PolarlensError, match=r"judge\.threshold 0\.9: the best score is 0\.700"):
        select_posts(JUDGED, 0.9)


def test_the_funnel_accounts_for_every_post():
    counts = funnel(JUDGED, select_posts(JUDGED, 0.7))
    expected = {"generated": 4, "dropped": {"copy": 1}, "scored": 2, "unscored": 1, "kept": 1}
    assert {key: counts[key] for key in expected} == expected
