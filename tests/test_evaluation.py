import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support

from polarlens.corpus.labels import TYPES
from polarlens.errors import PolarlensError
from polarlens.evaluation.ensemble import soft_vote, validation_weights
from polarlens.evaluation.metrics import macro_f1, score_subtasks
from polarlens.evaluation.thresholds import best_threshold, decide
from polarlens.files import read_table

PAPERS_WEIGHTS = {
    "eng": {
        "llm_500_full": 0.40,
        "llm_850": 0.25,
        "llm_fulldata": 0.10,
        "rbase-300-full1": 0.15,
        "rbase-fulldata": 0.10,
    },
    "hau": {"df_1": 0.2, "df_2": 0.2, "df_3": 0.3, "original": 0.3},
}


@given(st.integers(0, 1000), st.sampled_from([1, 5]), st.sampled_from([0.02, 0.5]))
def test_macro_f1_is_scikit_learns(seed, labels, rate):
    gold, predicted = np.random.default_rng(seed).random((2, 30, labels)) < rate
    classes = [0, 1] if labels == 1 else None
    expected = f1_score(gold, predicted, labels=classes, average="macro", zero_division=0)
    assert macro_f1(gold, predicted) == pytest.approx(expected)


@given(st.integers(0, 1000), st.sampled_from([0.02, 0.5]))
def test_precision_and_recall_are_scikit_learns(seed, rate):
    draws = np.random.default_rng(seed).random((2, 30, len(TYPES))) < rate
    gold, predicted = (pd.DataFrame(draw.astype(int), columns=TYPES) for draw in draws)
    ours = pd.DataFrame(score_subtasks(gold, predicted, "model")["subtask2"]["labels"])
    theirs = precision_recall_fscore_support(gold, predicted, zero_division=0)
    assert ours.to_numpy() == pytest.approx(np.array(theirs), abs=1e-4)


def test_scores_join_by_id_and_cover_both_classes_of_subtask_1():
    gold = pd.DataFrame({"polarization": [1, 1, 0]}, index=list("xyz"))
    decisions = pd.DataFrame({"polarization": [0, 0, 1, 1]}, index=list("zyxw"))
    scores = score_subtasks(gold, decisions, "model")["subtask1"]
    assert scores["macro"] == {"precision": 0.75, "recall": 0.75, "f1": 0.6667}
    expected = {"precision": 1, "recall": 0.5, "f1": 0.6667, "support": 2}
    assert scores["labels"]["polarization"] == expected
    with pytest.raises(PolarlensError, match=r"model has the wrong ids: 1 missing \(y\)"):
        score_subtasks(gold, decisions.drop("y"), "model")


def test_a_threshold_is_the_best_of_the_grid_and_a_tie_goes_towards_one_half():
    assert best_threshold([0, 0, 1, 1], [0.02, 0.11, 0.16, 0.9]) == 0.15
    assert best_threshold([0, 1], [0.01, 0.99]) == 0.5
    assert best_threshold([0, 0], [0.2, 0.7]) == 0.5


@pytest.mark.parametrize(("language", "f1"), [("hau", 0.8336), ("eng", 0.8079)])
def test_the_authors_probabilities_give_the_known_scores(mirror, language, f1):
    def member(name):
        table = read_table(mirror / f"ajt/result/public/{language}/{name}.csv")
        return table.set_index("id")["prob_class1"]

    weights = PAPERS_WEIGHTS[language]
    votes = soft_vote({name: member(name) for name in weights}, weights).to_frame("polarization")
    gold = read_table(mirror / f"polar/test/{language}.csv").set_index("id")
    scores = score_subtasks(gold, decide(votes, {"polarization": 0.5}), "vote")
    assert scores["subtask1"]["macro"]["f1"] == f1


A, B = pd.Series({"x": 1.0, "y": 0.0}), pd.Series({"y": 0.4, "x": 0.2})


def test_votes_are_matched_by_id_and_weights_need_not_add_up_to_one():
    votes = soft_vote({"a": A, "b": B}, {"a": 3, "b": 1})
    assert votes.to_dict() == pytest.approx({"x": 0.8, "y": 0.1})


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({"a": A}, "no probabilities for the member b"),
        ({"a": A, "b": B, "c": B}, "no weight for the member c"),
        ({"a": A, "b": B.drop("x")}, r"member b .* 1 missing \(x\)"),
        ({"a": A, "b": B.where(B > 0.3)}, r"member b .* 1 missing \(x\)"),
        ({"a": A.drop("x"), "b": B}, r"1 extra \(x\)"),
        ({"a": pd.concat([A, A.head(1)]), "b": B}, r"member a .* 1 repeated \(x\)"),
    ],
)
def test_a_missing_member_or_id_is_an_error(members, fault):
    with pytest.raises(PolarlensError, match=fault):
        soft_vote(members, {"a": 1, "b": 1})


def test_validation_weighs_a_member_by_its_macro_f1():
    weights = validation_weights({"a": A, "b": B}, pd.Series({"x": 1, "y": 0}))
    assert weights == pytest.approx({"a": 1, "b": 1 / 3})
