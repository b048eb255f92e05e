"""`sample` and `summarize`."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from polarlens.analysis.quotation import quotation
from polarlens.analysis.sample import read_sample
from polarlens.analysis.scored import Scored
from polarlens.analysis.trend import trend_days
from polarlens.errors import PolarlensError
from polarlens.evaluation.statistics import prediction_powered, wilson
from polarlens.seeds import derive_seed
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
    top = "'@bob.bsky.social u/carol <script>alert(1)</script> <svg onload=x> dave@mail.example"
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
    assert "&lt;svg onload=x&gt;" in page and page.count("<svg") == 1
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


def write_results(texts, **columns):
    """Write results.csv, in which the posts that say "liars" are flagged."""
    flags = [int("liars" in text) for text in texts]
    posts = {"id": range(len(texts)), "status": "scored", "polarization": flags}
    posts |= {"p_polarization": [0.1 + 0.8 * flag for flag in flags], "date": "", "text": texts}
    pd.DataFrame(posts | columns).to_csv("results.csv", index=False)


def test_a_post_that_was_exported_twice_counts_once():
    day, later = "2026-03-14T10:00:00Z", "2026-03-15T10:00:00Z"
    rows = [
        *[("a", "They are liars", day, "scored")] * 3,
        *[("b", "[removed]", day, "deleted")] * 2,
        ("a", "They are liars", later, "scored"),
        ("a", "Edited since", day, "scored"),
        ("c", "They are liars", day, "scored"),
        *[("", "Good morning", day, "scored"), ("NA", "Good morning", day, "scored")] * 2,
    ]
    ids, texts, dates, statuses = zip(*rows, strict=True)
    write_results(texts, id=ids, date=dates, status=statuses, forum="town")
    page, table = summary("--by", "forum")
    assert table[["posts", "flagged"]].to_numpy().tolist() == [[8, 3]] * 3
    assert "3 repeats were left out" in page and page.count("They are liars") == 1
    assert re.search(r">scored</td><td[^>]*>8<", page) and re.search(
        r"deleted</td><td[^>]*>1<", page
    )
    polarlens("sample", "results.csv")
    drawn = pd.read_csv("sample.csv")["text"].value_counts().to_dict()
    assert drawn == {"Good morning": 4, "They are liars": 3, "Edited since": 1}


def write_with_repeats():
    """Write 100 posts, 10 of them polarized, and then each of those 10 another 10 times."""
    ids = [*range(100), *list(range(10)) * 10]
    # The first release wrote the end of these texts as it is; now it would be an escape.
    texts = [f"Post {n} on {'liars' if n < 10 else 'buses'};'=so" for n in ids]
    write_results(texts, id=ids)
    return texts


def first_releases_sheet(texts, size):
    hashed = "".join(f"{row}\0{text}\0" for row, text in enumerate(texts))
    digest = hashlib.sha256(hashed.encode()).hexdigest()[:8]
    rows = sorted(range(len(texts)), key=lambda row: derive_seed("sample", 0, row))[:size]
    keys = [f"s0-{digest}-{number}" for number in range(1, size + 1)]
    labels = [int("liars" in texts[row]) for row in rows]
    return pd.DataFrame(
        {"key": keys, "polarization": labels, "text": [texts[r] for r in rows]}, rows
    )


@pytest.mark.parametrize("size", [40, 200])
def test_a_sheet_that_the_first_release_drew_among_repeats_still_serves(size):
    sheet = first_releases_sheet(write_with_repeats(), size)
    sheet.to_csv("labels.csv", index=False)
    kept = sheet.loc[sheet.index < 100, "polarization"]
    labels = read_sample(Path("labels.csv"), Scored.read(Path("results.csv")))
    assert labels["polarization"].to_dict() == kept.to_dict()
    overall = summary("--labels", "labels.csv")[1].loc["all posts"]
    assert (overall["posts"], overall["labelled"]) == (100, len(kept))
    assert overall["corrected_share"] == pytest.approx(0.1, abs=0.03)


def test_a_sample_of_a_file_with_repeats_has_each_post_once_and_may_skip_none():
    write_with_repeats()
    polarlens("sample", "results.csv", "-n", 60)
    sheet = pd.read_csv("sample.csv")
    assert sheet["text"].nunique() == 60
    sheet["polarization"] = sheet["text"].str.contains("liars")
    sheet.to_csv("labels.csv", index=False)
    assert summary("--labels", "labels.csv")[1].loc["all posts", "labelled"] == 60
    sheet.drop(7).to_csv("labels.csv", index=False)
    with pytest.raises(PolarlensError, match="not a random sample"):
        summary("--labels", "labels.csv")


def test_a_type_on_a_post_that_is_not_polarized_is_refused():
    write_results([f"Post {n}" for n in range(40)], political=0, p_political=0.1)
    polarlens("sample", "results.csv", "--all-labels")
    sheet = pd.read_csv("sample.csv").assign(polarization=0)
    sheet.loc[0, ["polarization", "political"]] = 1
    sheet.to_csv("labels.csv", index=False)
    labels = read_sample(Path("labels.csv"), Scored.read(Path("results.csv")))
    assert labels["political"].tolist() == [1] + [0] * 39
    sheet.loc[4, "political"] = 1
    sheet.to_csv("labels.csv", index=False)
    with pytest.raises(PolarlensError, match="line 6: political is 1, but polarization is 0"):
        summary("--labels", "labels.csv")


@pytest.mark.parametrize("verdict", ["0.5", "2", "-1", "nan", ""])
def test_a_verdict_that_is_neither_0_nor_1_is_refused(verdict):
    write_results(["One", "Two"], polarization=["1.0", verdict])
    with pytest.raises(PolarlensError, match="line 3: its status or scores were changed"):
        summary()


@pytest.mark.parametrize("odd", ["1970-01-01", "1899-12-30", "2099-12-31", "9999-12-31"])
def test_an_odd_date_is_outside_the_trend_and_the_page_says_so(odd):
    dates = [f"{day}T10:00:00Z" for day in ("2026-03-14", odd, "2026-03-15")]
    write_results(["One", "Two", "Three"], date=dates)
    page, table = summary("--period", "day")
    assert table["posts"].to_dict() == {"all posts": 3, "2026-03-14": 1, "2026-03-15": 1}
    assert "1 post has no date, or an impossible one" in page
    write_results(["One", "Two"], date=["", dates[1]])
    assert "there is no trend" in summary()[0]


def test_a_stray_date_is_outside_the_trend_and_the_page_says_so():
    write_results(["A post"] * 6, date=["2026-03-14T10:00:00Z"] * 5 + ["2001-01-01T00:00:00Z"])
    page, table = summary("--period", "day")
    assert table["posts"].to_dict() == {"all posts": 6, "2026-03-14": 5}
    assert "1 post is dated far from the others (2001-01-01)" in page


@pytest.mark.parametrize(
    ("kept", "stray"),
    [
        (["2020-03-14"] * 9, ["2001-01-01", "2026-01-21"]),
        (["2026-03-14"] * 99 + ["2025-06-01"], ["2019-05-05"]),
        (["2016-11-08"] * 20 + ["2024-11-05"] * 200, []),
        (["2012-01-01", "2019-01-01", "2026-01-01"], []),
        ([f"{year}-01-20" for year in range(1973, 2026, 4)], []),
    ],
)
def test_a_trend_loses_only_the_dates_that_stray_from_it(kept, stray):
    assert trend_days(pd.Series([*kept, "", *stray])).index.tolist() == list(range(len(kept)))


@pytest.mark.parametrize(
    "name",
    [
        '<p><span class="h-card"><a href="https://social.example/@quill" class="u-url mention">'
        "@<span>quill</span></a></span></p>",
        '<a href="https://social.example/@quill">https://social.example/@quill</a>',
        "RT @quill:",
        "one;'@quill\n'@quill@social.example",
        "\uff20quill &#64;quill @@quill .@quill",
        "@quill.bsky.social quill.bsky.social",
        "@zoë_quill @ann-quill",
        "/u/quill u/quill U/quill /user/quill u/ann\\_quill",
        "[quill](https://www.reddit.com/user/quill) [@quill](https://social.example/@quill)",
        "x.com/quill t.me/quill social.example/@quill mastodon.online/@quill",
        "quill@mail.example quillé@mail.example hey@quill _@quill_ quill#1234",
        '<a href="https://forum.example/members/7">Ann quill</a> [url=https://x.com/a]quill[/url]',
        "[Ann quill](tg://user?id=7) [USER=7]quill[/USER] twitch.tv/quill quill.tumblr.com",
    ],
)
def test_no_username_reaches_the_page(name):
    write_results([f"{name} they are liars"], id="at://quill.example/1", author="quill")
    page, _ = summary()
    assert "they are liars" in page and "quill" not in page + Path("summary.csv").read_text()


def test_a_quotation_keeps_the_words_around_names():
    text = "@ann says [the bill](https://news.example/a) is bad and/or worse @ 5.30, 他们说@bo 不对"
    expected = "@USER says the bill HTTPURL is bad and/or worse @ 5.30, 他们说@USER 不对"
    assert quotation(text) == expected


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
