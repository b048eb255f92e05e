from math import isnan, nan

import numpy as np
import pandas as pd
import pytest

from polarlens.errors import PolarlensError
from polarlens.judging import classifier, rubric, yes_no
from polarlens.judging.selection import funnel, select_posts
from polarlens.judging.settings import Audit, Judge
from polarlens.judging.verdicts import label_probability
from polarlens.llm.request import Reply

AUDIT = Audit(posts=40, min_auc=0.7, seed=42)
CLASSIFIER = Judge(kind="classifier", model=None, temperature=None)


def test_the_classifier_judge_prefers_right_labels_to_wrong_ones(sample):
    posts, real = sample.iloc[::5], sample.drop(sample.index[::5])
    right = classifier.judge_posts(posts, real, CLASSIFIER, AUDIT)
    flipped = posts.assign(polarization=1 - posts["polarization"])
    wrong = classifier.judge_posts(flipped, real, CLASSIFIER, AUDIT)
    assert right.auc > 0.8 and right.scores.mean() > 0.7
    assert right.scores + wrong.scores == pytest.approx(1)


def test_a_classifier_that_could_learn_nothing_is_refused(sample):
    noise = sample.assign(polarization=np.random.default_rng(0).integers(0, 2, len(sample)))
    with pytest.raises(PolarlensError, match="too near chance"):
        classifier.judge_posts(sample, noise, CLASSIFIER, AUDIT)


@pytest.mark.parametrize(("kind", "module"), [("yes_no", yes_no), ("rubric", rubric)])
def test_an_llm_that_knows_nothing_is_refused(workspace, tiny_llama, sample, kind, module):
    judge = Judge(kind=kind, model=tiny_llama, temperature=0.3)
    with pytest.raises(PolarlensError, match="too near chance: its AUC on 40 real posts"):
        module.judge_posts(sample, sample, judge, AUDIT.model_copy(update={"min_auc": 0.8}))


def test_a_rubric_reply_without_a_score_leaves_its_post_unscored(sample, monkeypatch):
    truth = dict(zip(sample["text"], sample["polarization"], strict=True))

    def garbles_unknown_posts(_model, requests):
        assert {request.sampling.temperature for request in requests} == {0.3}
        posts = [request.messages[-1].content.partition("Post: ")[2] for request in requests]
        return [Reply(f'{{"score": {truth.get(post, "high")}}}') for post in posts]

    monkeypatch.setattr(rubric, "ask", garbles_unknown_posts)
    known = sample.loc[sample["polarization"] == 1, "text"].iloc[0]
    posts = pd.DataFrame({"text": [known, "unknown"], "polarization": 1})
    judge = Judge(kind="rubric", model="any", temperature=0.3)
    scores = rubric.judge_posts(posts, sample, judge, AUDIT).scores
    assert scores.tolist() == pytest.approx([1, nan], nan_ok=True)


def test_only_a_whole_score_in_range_is_read():
    good = ['{"score": 0.85}', "0.85", '```json {"score":.85}```']
    assert [rubric.parse_score(Reply(text)) for text in good] == [0.85] * 3
    bad = [Reply("85"), Reply("-0.5"), Reply("1. Relevance"), Reply(""), Reply("0.8", cut_off=True)]
    assert all(isnan(rubric.parse_score(reply)) for reply in bad)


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
