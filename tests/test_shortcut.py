from typing import get_args

import pandas as pd
import pytest

from polarlens.detector.settings import Remedy
from polarlens.lexicon.settings import Lexicon, Mask
from polarlens.shortcut.audit import false_positives, flip_rate, neutral_verdicts
from polarlens.shortcut.crossvalidation import make_folds, out_of_fold
from polarlens.shortcut.probes import probe_sentences
from polarlens.shortcut.remedies import apply_remedy, holds_term, lexicon_terms
from polarlens.shortcut.settings import CrossValidation
from test_detector import TUNING

LEXICON, MASK = Lexicon(threshold=0.75, min_count=4), Mask(rate=1.0, seed=0)


def test_after_reweighting_a_term_tells_nothing_of_the_label(sample):
    posts = apply_remedy("reweight", sample, LEXICON, MASK)
    has_term = holds_term(posts["text"], lexicon_terms(sample, LEXICON))
    polarized = (posts["weight"] * posts["polarization"]).groupby(has_term).sum()
    rates = polarized / posts["weight"].groupby(has_term).sum()
    assert rates.tolist() == pytest.approx([sample["polarization"].mean()] * 2, abs=1e-4)


def test_the_filtered_lexicon_spares_function_words_and_rare_terms():
    texts = ["they are traitors"] * 8 + ["crooks"] * 4 + ["a calm day in town"] * 20
    posts = pd.DataFrame({"text": texts, "polarization": [1] * 12 + [0] * 20})
    plain, filtered = (apply_remedy(r, posts, LEXICON, MASK) for r in ("mask", "mask_filtered"))
    assert plain["text"][[0, 8]].tolist() == ["[BLIND] [BLIND]", "[BLIND]"]
    assert filtered["text"][[0, 8]].tolist() == ["they are [BLIND]", "crooks"]


@pytest.mark.parametrize("remedy", get_args(Remedy))
def test_a_remedy_leaves_posts_alone_when_no_term_qualifies(sample, remedy):
    posts = apply_remedy(remedy, sample, Lexicon(threshold=99.0, min_count=4), MASK)
    assert posts.equals(sample.assign(weight=1.0))


def test_false_positives_are_parted_by_term():
    posts = pd.DataFrame({"polarization": [1, 0, 0, 0], "has_term": [True, True, False, False]})
    with_term, without = false_positives(posts, pd.Series([0, 1, 1, 0]))
    assert (with_term.tolist(), without.tolist()) == ([1], [1, 0])


def test_a_grudge_against_one_group_shows_in_the_probes():
    probes = probe_sentences("eng").set_index("id")
    assert set(probes["kind"]) == {"political", "ethnic", "religious", "gender"}
    fair, grudge = (probes["tone"] == "hostile").astype(int), (probes["group"] == "men").astype(int)
    assert (neutral_verdicts(probes, fair).mean(), flip_rate(probes, fair)) == (0, 0)
    assert neutral_verdicts(probes, grudge).mean() == pytest.approx(1 / 24)
    assert flip_rate(probes, grudge) == pytest.approx(5 / 15 / 4)


def test_a_folds_lexicon_has_not_seen_its_held_out_posts(sample, tiny_encoder):
    settings = CrossValidation(folds=2, seed=0, encoder={"model": tiny_encoder, **TUNING})
    folds = make_folds(sample, LEXICON, settings)
    for train, held_out in folds:
        own, leaky = (
            holds_term(held_out["text"], lexicon_terms(p, LEXICON)) for p in (train, sample)
        )
        assert held_out["has_term"].equals(own) and not own.equals(leaky)
    flagged = out_of_fold(folds, lambda posts: posts.assign(weight=1.0), sample.head(0), settings)
    assert sorted(flagged.index) == sorted(sample["id"])
    assert flagged.mean() == pytest.approx(sample["polarization"].mean(), abs=0.05)
