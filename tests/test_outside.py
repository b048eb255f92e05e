"""The corpora besides POLAR, and the scores on them."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from polarlens.corpus.outside import gist, outside_posts
from polarlens.corpus.text import clean_post
from polarlens.evaluation.outside import described, outside_scores
from polarlens.files import read_table


@pytest.mark.slow
@pytest.mark.parametrize("language", ["eng", "hau"])
def test_nothing_trains_on_a_post_that_measures_or_is_in_polar(mirror, language):
    polar = pd.concat(map(read_table, mirror.glob(f"polar/*/{language}.csv")))["text"].dropna()
    outside, test = outside_posts(language, polar := polar.map(clean_post))
    learnt = pd.concat([outside.train, outside.unlabelled, outside.long])
    parts = [
        set(texts.map(gist)) for texts in (polar, learnt["text"], outside.dev["text"], test["text"])
    ]
    assert sum(map(len, parts)) == len(set().union(*parts))
    assert not learnt["id"].str.startswith(("mupid", "masakhanews")).any()
    assert (outside.train.groupby("corpus")["polarization"].nunique() == 2).all()
    assert set(test.groupby("corpus")["hostile"].mean()) <= {0, 0.5, 1}
    assert not learnt["text"].str.contains(r"\[(?:NAME|USER|linebreak)\]").any()


def test_the_probes_need_no_download_and_a_language_may_have_none(monkeypatch):
    monkeypatch.setenv("POLARLENS_MIRROR", "nowhere")
    outside, test = outside_posts("eng", [], published=False)
    assert set(test["corpus"]) == {"counter", "hatred", "mention", "swearing"}
    assert outside.train.empty and set(outside.dev["id"]).isdisjoint(test["id"])
    outside, test = outside_posts("zho", [])
    assert all(table.empty for table in (*outside, test))


def test_the_scores_agree_with_scikit_learn():
    gold = pd.DataFrame({"corpus": ["edos"] * 6 + ["mention"] * 2, "hostile": [1, 1, 1] + [0] * 5})
    chances = pd.DataFrame({"polarization": [0.9, 0.6, 0.3, 0.7, 0.3, 0.1, 0.8, 0.2]})
    chances["political"] = chances["polarization"] * [0.9, 0.2, 0.9, 0.9, 0, 0, 0, 0]
    scores = outside_scores(gold, chances, {"polarization": 0.5, "political": 0.01})
    truth, given = gold["hostile"][:6], chances["polarization"][:6]
    expected = {"f1": f1_score(truth, given > 0.5, average="macro"), "political": 0.5}
    assert scores["edos"] == pytest.approx(
        expected | {"auc": roc_auc_score(truth, given)}, abs=1e-4
    )
    assert list(described(scores).values()) == ["50.0%", "0.667", "50.0%"]
    assert outside_scores(gold, chances[["political"]], {"political": 0.5}) == {}
