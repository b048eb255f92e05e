"""`sample` and `summarize`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from polarlens.errors import PolarlensError
from polarlens.evaluation.statistics import prediction_powered, wilson
from project import polarlens

pytestmark = pytest.mark.usefixtures("workspace")


def population(size, rate, separation, random):
    """True labels, and the scores of a model that raises many false alarms."""
    truth = (random.random(size) < rate).astype(int)
    return truth, expit(random.normal(separation * truth - 1.2, 1.2))


@pytest.fixture
def truth():
    """Writes results.csv: 4,000 posts in the weeks from 2 and 16 March, 5% of them polarized."""
    truth, scores = population(4000, 0.05, 3, np.random.default_rng(0))
    posts = pd.DataFrame(
        {"id": range(4000), "status": "scored", "polarization": (scores > 0.5) * 1}
    )
    posts["p_polarization"] = scores.round(4)
    posts["date"] = ["2026-03-08T23:59:59Z", "2026-03-16T00:00:00Z"] * 2000
    posts["text"] = [f"Post {n} on {'the Greens' if n < 50 else 'evergreens'}" for n in range(4000)]
    posts["forum"] = ["'=town"] * 1000 + ["<i>news</i>"] * 3000
    posts.loc[:49, "polarization"] = 0
    top = "'@bob.bsky.social u/carol <script>alert(1)</script> dave@mail.example"
    posts.loc[3998, ["text", "polarization", "p_polarization"]] = [top, 1, 1.0]
    posts.loc[3999, ["status", "polarization", "p_polarization"]] = ["deleted", None, None]
    posts.to_csv("results.csv", index=False)
    return truth


def labelled(truth, size=400):
    polarlens("sample", "results.csv", "-n", size)
    sheet = pd.read_csv("sample.csv")
    rows = sheet["text"].str.extract(r"Post (\d+)")[0].fillna(3998).astype(int)
    return sheet.assign(polarization=np.where(truth[rows], "Yes", "no"))


def summary(*options):
    polarlens("summarize", "results.csv", *options)
    return Path("summary.html").read_text(), pd.read_csv("summary.csv", index_col="value")


def test_without_labels_it_speaks_of_flags_and_keeps_posts_as_text(truth):
    Path("groups.txt").write_text("Greens, green party\n\nNobody\n")
    page, table = summary("--by", "Forum", "--groups", "groups.txt")
    assert "Share flagged" in page and "share polarized" not in page.lower()
    assert "corrected_share" not in table
    assert not re.search(r'<script|<i>|(src|href)="[^#]|bob|bsky|carol|dave', page)
    assert "&lt;script&gt;alert(1)" in page and page.count("<svg") == 1
    assert re.search(r"deleted</td><td[^>]*>1<", page)
    assert table["posts"].to_dict() == {
        **{"all posts": 3999, "2026-03-02": 2000, "2026-03-09": 0, "2026-03-16": 1999},
        **{"Greens": 50, "Nobody": 0, "<i>news</i>": 2999, "'=town": 1000},
    }
    assert np.isnan(table.loc["2026-03-09", "share_flagged"])
    assert "0.0% (0.0% to 7.1%)" in page


def test_labels_correct_the_share_in_any_order_and_as_far_as_they_go(truth):
    sheet = labelled(truth)
    assert list(sheet) == ["key", "polarization", "text"]
    sheet.loc[300:, "polarization"] = ""
    sheet.sort_values("text").rename(columns=str.title).to_csv("labels.csv", sep=";", index=False)
    page, table = summary("--labels", "labels.csv")
    overall = table.loc["all posts"]
    assert overall["labelled"] == 300 and overall["flagged_low"] > 0.15
    assert 0.02 < overall["corrected_low"] < truth.mean() < overall["corrected_high"] < 0.09
    assert table.loc[["2026-03-02", "2026-03-16"], "labelled"].sum() == 300
    assert "Share polarized, corrected" in page
    with pytest.raises(PolarlensError, match=r"sample\.csv exists"):
        polarlens("sample", "results.csv")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sheet: sheet.drop(columns="key"),
        lambda sheet: sheet.drop(7),
        lambda sheet: sheet.assign(polarization=sheet["polarization"].mask(sheet.index == 7)),
        lambda sheet: pd.concat([sheet, sheet.head(1)]),
        lambda sheet: sheet.assign(text=sorted(sheet["text"])),
        lambda sheet: sheet.assign(key=sheet["key"].str.replace("s0-", "s1-")),
        lambda sheet: sheet.assign(
            key=sheet["key"].str.replace(r"-\w{8}-", "-00000000-", regex=True)
        ),
    ],
)
def test_labels_that_are_no_random_sample_of_these_posts_are_refused(truth, spoil):
    spoil(labelled(truth, 60)).to_csv("labels.csv", index=False)
    with pytest.raises(PolarlensError, match="not a random sample"):
        summary("--labels", "labels.csv")


def test_the_summary_never_takes_the_place_of_the_results(truth):
    with pytest.raises(PolarlensError, match="is an input"):
        summary("-o", "results.html")


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.4])
@pytest.mark.parametrize("size", [50, 300])
@pytest.mark.parametrize("separation", [0, 3, 8])
def test_the_interval_covers_the_true_share(rate, size, separation):
    random = np.random.default_rng(1)
    truth, scores = population(20_000, rate, separation, random)
    draws = (random.choice(len(truth), size, replace=False) for _ in range(800))
    shares = np.array([prediction_powered(truth[d], scores[d], scores.mean()) for d in draws])
    assert ((shares[:, 1] <= truth.mean()) & (truth.mean() <= shares[:, 2])).mean() > 0.91
    if separation and rate == 0.4:
        _, low, high = wilson(rate, size)
        assert (shares[:, 2] - shares[:, 1]).mean() < 0.75 * (high - low)


@pytest.mark.parametrize("rate", [0.1, 0.4])
def test_a_large_sample_gives_what_ppi_python_does(rate):
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    truth, scores = population(200_000, rate, 2, np.random.default_rng(2))
    theirs = truth[:2000].astype(float), scores[:2000], scores[2000:]
    ours = prediction_powered(*theirs[:2], scores.mean())
    assert ours.value == pytest.approx(ppi_mean_pointestimate(*theirs).item(), abs=3e-4)
    assert ours[1:] == pytest.approx(np.ravel(ppi_mean_ci(*theirs, alpha=0.05)), abs=1e-3)


def test_zero_of_fifty_is_0_to_7_percent():
    share = prediction_powered(np.zeros(50), np.linspace(0, 0.6, 50), 0.3)
    assert share == pytest.approx((0, 0, 0.0713), abs=1e-4)
