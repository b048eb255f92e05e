import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, bootstrap, mannwhitneyu, ttest_rel

from polarlens.evaluation.metrics import macro_f1
from polarlens.evaluation.outside import outside_estimates, outside_scores
from polarlens.evaluation.paired import paired_test
from polarlens.evaluation.statistics import (
    estimate_auc,
    estimate_f1,
    estimate_mean,
    holm,
    verdict,
    wilson,
)
from polarlens.experiments.diagnostics import (
    calibration_error,
    reliability,
    tell_apart,
    typical_words,
)
from polarlens.experiments.page import Section, as_html, as_latex, as_markdown

RANDOM = np.random.default_rng(0)
GOLD = RANDOM.random((400, 1)) < 0.4
GUESS = GOLD ^ (RANDOM.random((400, 1)) < 0.2)


def test_the_interval_is_that_of_scipys_bootstrap():
    theirs = bootstrap(
        (GOLD[:, 0], GUESS[:, 0]),
        lambda gold, guess: macro_f1(gold[:, None], guess[:, None]),
        paired=True,
        method="percentile",
        n_resamples=2000,
        rng=0,
    )
    assert estimate_f1(GOLD, GUESS).interval == pytest.approx(theirs.confidence_interval, abs=0.005)


def test_pairing_finds_a_difference_that_lies_within_both_intervals():
    mended = GUESS.copy()
    mended[:60] = GOLD[:60]
    better, worse = estimate_f1(GOLD, mended), estimate_f1(GOLD, GUESS)
    assert better.interval[0] < worse.interval[1]
    difference = better.minus(worse)
    assert verdict(difference, difference.p) == "higher"
    assert verdict(worse.minus(better), difference.p) == "lower"
    assert verdict(difference, 0.2) == "no measurable difference after correction"
    assert (worse.minus(worse).p, verdict(worse.minus(worse), 1)) == (1, "no measurable difference")


def test_equally_good_systems_are_rarely_told_apart():
    def system():
        return estimate_f1(GOLD[:150], GOLD[:150] ^ (RANDOM.random((150, 1)) < 0.2))

    assert sum(system().minus(system()).p < 0.05 for _ in range(60)) <= 8


def test_where_only_seeds_vary_the_test_is_students():
    ours, theirs = [0.7, 0.8, 0.78], [0.6, 0.62, 0.7]
    difference, p = paired_test(*([estimate_mean([v] * 50) for v in arm] for arm in (ours, theirs)))
    students = ttest_rel(ours, theirs)
    assert p == pytest.approx(students.pvalue)
    assert difference.interval == pytest.approx(students.confidence_interval(), abs=0.002)


@pytest.mark.parametrize("counts", [(3, 3), (2, 2), (3, 5)])
def test_a_few_lucky_seeds_are_rarely_taken_for_a_gain(counts):
    random = np.random.default_rng(0)

    def arm(seeds):
        return [estimate_mean(random.random(100) < random.uniform(0.2, 0.6)) for _ in range(seeds)]

    assert sum(paired_test(*map(arm, counts))[1] < 0.05 for _ in range(100)) <= 8


def test_a_large_difference_passes_the_correction_for_hundreds_of_tests():
    large, p = paired_test([estimate_f1(GOLD, GOLD)], [estimate_f1(GOLD, GUESS)])
    assert large.p * 500 > 0.05 > p * 500
    small, p = paired_test([estimate_mean(np.linspace(-1, 1.1, 400))], [estimate_mean([0] * 400)])
    assert p == small.p > 0.05


def test_the_interval_of_an_auc_is_that_of_scipys_bootstrap():
    gold, given = GOLD[:, 0], (GOLD[:, 0] + np.random.default_rng(1).normal(size=400)).round(1)

    def auc(labels, given):
        gold = labels == 1
        return mannwhitneyu(given[gold], given[~gold]).statistic / gold.sum() / (~gold).sum()

    theirs = bootstrap((gold, given), auc, paired=True, method="percentile", n_resamples=999, rng=0)
    assert estimate_auc(gold, given).interval == pytest.approx(theirs.confidence_interval, abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_every_outside_figure_has_an_interval_around_its_published_value(seed):
    random = np.random.default_rng(seed)
    chances = pd.DataFrame(random.random((120, 2)).round(1), columns=["polarization", "political"])
    thresholds = {"polarization": random.uniform(0.3, 0.7), "political": 0.2}
    for hostile, figures in [
        (0, {"flagged"}),
        (random.random(120) < 0.5, {"f1", "auc", "political"}),
    ]:
        posts = pd.DataFrame({"corpus": "edos", "hostile": hostile}, chances.index)
        estimates = outside_estimates(posts, chances, thresholds)
        assert set(estimates) == figures
        for name, value in outside_scores(posts, chances, thresholds)["edos"].items():
            low, high = estimates[name].interval
            assert low < estimates[name].value == pytest.approx(value, abs=1e-4) and value < high


def test_holm_and_wilson_give_the_textbook_values():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]
    assert wilson(0, 50) == pytest.approx((0, 0, 0.0713), abs=1e-4)
    assert wilson(7 / 30, 30)[1:] == pytest.approx(binomtest(7, 30).proportion_ci(method="wilson"))


def test_calibration_error_is_the_distance_from_the_true_share():
    gold, given = pd.Series([1, 1, 0, 0, 0]), pd.Series([1, 1, 1, 1, 0.1])
    assert calibration_error(reliability(gold, given)) == pytest.approx((4 * 0.5 + 0.1) / 5)


def test_synthetic_posts_are_told_apart_by_style_and_not_by_label(sample):
    made, real = sample.iloc[::2].query("polarization == 1"), sample.iloc[1::2]
    assert tell_apart(made, real) < 0.7
    assert tell_apart(made.assign(text=made["text"] + " WOW!!"), real) > 0.95
    assert tell_apart(made.head(2), real) is None


def test_typical_words_are_shared_by_several_errors():
    texts = pd.Series(["the border news", "the border vote", "the border wall", "news", "vote"])
    assert typical_words(texts, pd.Series([True] * 3 + [False] * 2)) == "border"


def test_a_cell_stays_text_in_every_format():
    sections = [Section("Title", "Note", [{"Name": "<b>a|b_c 5%", "Count": 3}, {"Name": "x"}])]
    assert "&lt;b&gt;a|b_c 5%" in as_html("Report", [], sections)
    assert "| \\<b>a\\|b_c 5% | 3 |\n| x | - |" in as_markdown("Report", [], sections)
    assert "b\\_c 5\\%" in as_latex("Report", [], sections)
