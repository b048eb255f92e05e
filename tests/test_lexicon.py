from math import log2
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarlens.corpus.lexicon import build_lexicon, find_terms, mask_terms
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.text import words
from polarlens.files import read_table

TERMS = {"left", "radical left", "woke"}


def test_pmi_counts_occurrences_per_ngram_order():
    posts = pd.DataFrame({"text": ["Bad bad day", "good day to all", "bad"]})
    lexicon = build_lexicon(
        posts.assign(polarization=[1, 0, 0]), Lexicon(threshold=0.5, min_count=1)
    )
    expected = {"bad bad": log2(5 / 2), "bad day": log2(5 / 2), "bad": log2((2 / 3) / (3 / 8))}
    assert dict(zip(lexicon["term"], lexicon["pmi"], strict=True)) == pytest.approx(expected)


def test_the_whole_train_file_gives_the_papers_tables(mirror):
    if not (tables := mirror.parent / "reference/lexicon-tables.csv").exists():
        pytest.skip("needs the paper's tables beside the mirror")
    posts = read_table(mirror / "polar/train/eng.csv")
    ours = build_lexicon(posts, Lexicon(threshold=0.75, min_count=10)).set_index("term")
    printed = pd.read_csv(tables, dtype=str, keep_default_na=False)
    assert (len(printed), len(ours)) == (84, 59 + 34)
    for term, pmi, polarized, total in printed.itertuples(index=False):
        # The paper splits one word at a combining mark, which moves every PMI by 0.00004.
        tolerance = 0.5 / 10 ** len(pmi.partition(".")[2]) + 0.00005
        printed_row = [float(pmi), int(polarized), int(total)]
        assert ours.loc[term].tolist() == pytest.approx(printed_row, abs=tolerance)


def test_a_whole_word_match_becomes_one_token():
    masked = mask_terms("The Radical  Left is WOKE, leftovers awoke", TERMS, 1, Random(0))
    assert masked == "The [BLIND] is [BLIND], leftovers awoke"


def test_the_rate_is_the_share_of_matches_masked():
    masked = mask_terms("woke " * 2000, TERMS, 0.85, Random(0))
    assert masked.count("[BLIND]") / 2000 == pytest.approx(0.85, abs=0.02)


@given(st.lists(st.sampled_from(["radical", "Left", "woke", "awoke", "İ", " ", ", ", "\n"])))
def test_masking_hides_every_term_or_none(pieces):
    text = "".join(pieces)
    assert mask_terms(text, TERMS, 0, Random(0)) == text
    assert not list(find_terms(mask_terms(text, TERMS, 1, Random(0)), TERMS))


def test_vowel_signs_do_not_split_a_word():
    assert words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_terms_are_found_in_a_script_without_spaces():
    assert words("我爱Python语言。") == ["我", "爱", "python", "语", "言"]
    assert mask_terms("他们是小丑啊", {"小 丑"}, 1, Random(0)) == "他们是[BLIND]啊"
