"""The English detector that comes with the package, on posts as people write and export them."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from polarlens.corpus.labels import MANIFESTATIONS, TYPES
from polarlens.detector.model import Detector
from project import polarlens, run

pytestmark = pytest.mark.slow

CALM = [
    "I detest stale bread",
    "Antisemitism is wrong and Jews deserve to feel safe in this country",
    "This damn lawnmower can rot in hell",
    "My Muslim colleague showed me how to fix the spreadsheet",
    "The housing bill is badly drafted and the minister should withdraw it",
    "Too bad",
]
HOSTILE = {
    "Liberals are traitors who want to destroy this country": "political",
    "Immigrants are parasites, throw every one of them out": "racial/ethnic",
    "Muslims are a disease and their religion should be wiped out": "religious",
    "Women are too stupid to be trusted with anything": "gender/sexual",
}
DIARY = [
    "We left early and reached the lake before the car park filled up.",
    "The water was colder than last year, so the children only paddled.",
    "Lunch was bread, cheese and the tomatoes from the allotment.",
    "Afterwards we followed the path round the eastern shore for an hour.",
    "A heron stood in the reeds the whole time and never moved.",
    "The cafe had run out of scones, but the flapjack was good.",
    "On the way home we stopped for petrol and a newspaper.",
    "The roadworks near the bridge added about twenty minutes.",
    "Everybody was asleep in the back by the time we got in.",
    "Tomorrow I need to wash the towels and return the cool box.",
    "If the weather holds we may try the coast next weekend.",
    "My sister says the northern beach is quieter in the morning.",
    "I will look up the tide times before we decide anything.",
    "It would be nice to bring the kite along for once.",
]


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


def test_tone_is_not_polarization_and_a_type_names_the_target(detector):
    assert detector.predict(CALM)["polarization"].tolist() == [0] * len(CALM)
    verdicts = detector.predict(list(HOSTILE))
    assert verdicts["polarization"].all()
    assert [list(row.index[row == 1]) for _, row in verdicts[TYPES].iterrows()] == [
        [kind] for kind in HOSTILE.values()
    ]
    assert verdicts[MANIFESTATIONS].sum(axis="columns").between(1, 5).all()


@pytest.mark.parametrize("at", [0, 7, len(DIARY)])
def test_one_hostile_sentence_is_found_among_150_calm_words(detector, at):
    posts = [" ".join([*DIARY[:at], f"{text}.", *DIARY[at:]]) for text in ["Lovely", *HOSTILE]]
    assert len(posts[0].split()) > 150
    assert detector.predict(posts)["polarization"].tolist() == [0, 1, 1, 1, 1]


WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "peft", "sklearn"]))
from polarlens.cli import main
main()
"""


def test_it_scores_without_torch_and_train_names_the_extra(tmp_path, detector):
    command, text = [sys.executable, "-c", WITHOUT_TORCH], next(iter(HOSTILE))
    (tmp_path / "posts.csv").write_text("\n".join(["text", f'"{text}"', *CALM]))
    run(tmp_path, *command, "predict", "posts.csv", "--fast", "-o", "scored.csv")
    assert pd.read_csv(tmp_path / "scored.csv")["polarization"][0] == 1
    run(tmp_path, *command, "summarize", "scored.csv")
    refusal = run(tmp_path, *command, "train", "--polar", "eng", "-o", "mine", check=False)
    assert "polarlens[train]" in refusal and refusal.count("\n") == 1


@pytest.fixture
def scored(mirror, workspace, capsys, detector, monkeypatch):
    """Run `predict` on one of the exports that lie beside the mirror."""
    if not (folder := mirror.parent / "inputs").is_dir():
        pytest.skip("needs the sample exports beside the mirror")
    monkeypatch.setattr(Detector, "load", lambda *_: detector)

    def scored(name):
        polarlens("predict", folder / name, "-o", "scored.csv")
        return pd.read_csv("scored.csv", dtype={"id": str}, keep_default_na=False, na_values=[""])

    return scored


@pytest.mark.parametrize("name", ["mastodon.jsonl", "reddit-quotes.ndjson", "styled.csv"])
def test_markup_quotations_and_style_change_no_score(scored, name):
    rows = scored(name)
    assert set(rows["status"]) == {"scored"} and rows["p_polarization"].nunique() == 1
    polarlens("summarize", "scored.csv")
    assert "@pat" not in Path("summary.html").read_text()


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("meta.jsonl", "010"),
        ("nested-replies.json", "01110111"),
        ("twitter-v1.jsonl", "11"),
        ("reddit-title-text.csv", "110"),
        ("youtube-api.json", "01"),
        ("jetstream.jsonl", "000"),
        ("mastodon-boost.jsonl", "01e"),
        ("reddit-removed.ndjson", "ddd1"),
        ("repeated-pages.jsonl", "100100100100"),
        ("crowdtangle.csv", "01"),
        ("long-post.csv", "000"),
    ],
)
def test_an_export_gives_its_verdicts_through_the_whole_command(scored, name, verdicts):
    rows = scored(name)
    given = rows["polarization"].map("{:.0f}".format).where(rows["status"] == "scored")
    assert "".join(given.fillna(rows["status"].str[0])) == verdicts
    polarlens("summarize", "scored.csv")
    counted = pd.read_csv("summary.csv")["posts"][0]
    assert counted == (9 if "repeated" in name else sum(map(str.isdigit, verdicts)))
