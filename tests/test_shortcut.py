from typing import get_args

import pandas as pd
import pytest

from polarlens.corpus.labels import LABELS, TYPES
from polarlens.corpus.lexicon import holds_term, lexicon_terms
from polarlens.corpus.outside import gist, outside_posts
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.detector.remedies import apply_remedy
from polarlens.detector.settings import CrossValidation, Remedy
from polarlens.detector.training_posts import case_misleads, contrast_posts
from polarlens.evaluation.shortcut import (
    false_positives,
    flip_rate,
    probe_sentences,
    probe_verdicts,
)
from polarlens.experiments.crossvalidation import make_folds, out_of_fold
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
    assert (probe_verdicts(probes, fair, "neutral").mean(), flip_rate(probes, fair)) == (0, 0)
    assert probe_verdicts(probes, grudge, "neutral").mean() == pytest.approx(1 / 24)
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


@pytest.mark.parametrize("language", ["eng", "hau"])
def test_contrasts_are_labelled_pairs_and_no_probe_is_among_them(language):
    contrasts, (outside, test) = contrast_posts(language), outside_posts(language, [], False)
    assert contrasts["text"].is_unique and contrasts["polarization"].mean() == 0.5
    assert contrasts[TYPES].max(axis="columns").equals(contrasts["polarization"])
    assert contrasts[LABELS].any().all()
    probes = pd.concat([probe_sentences(language), outside.dev, test])
    assert set(contrasts["text"].map(gist)).isdisjoint(probes["text"].map(gist))
    assert contrast_posts("zho").empty


def test_letter_case_misleads_where_it_tells_the_label_or_is_seldom_seen(sample):
    lower = sample["text"].str.lower()
    assert not case_misleads(sample)
    assert case_misleads(sample.assign(text="@USER " + lower))
    telling = sample["text"].where(sample["polarization"] == 0, lower)
    assert case_misleads(sample.assign(text=telling))
