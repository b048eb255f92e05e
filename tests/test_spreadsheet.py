"""No output holds a formula, and what was escaped comes back whole."""

import csv
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from polarlens.analysis.scored import Scored
from polarlens.analysis.spreadsheet import CELL_CHARACTERS, as_csv, escape, unescape
from project import polarlens
from stand_in import score

pytestmark = pytest.mark.usefixtures("workspace")
AWKWARD = st.text("=+-@\uff1d'\" \t\r\n;,1a", max_size=12)
TEXTS = [
    "Doors open at nine;=1+1;come early",
    "a\t@SUM(1)",
    "First line\n=2+2\r\n- a point\r+more",
    'x;"=3+3";y',
    "x; '=kept",
    " =SUM(1,2)",
    "'=typed so",
    "ends in a semicolon;",
]


def formulas(content):
    """Return the cells that begin like a formula, under any separator that a spreadsheet uses."""
    text = content.decode("utf-8-sig")
    cells = [
        cell
        for separator in ",;\t"
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        for cell in row
    ]
    cells += [cell.lstrip('"') for cell in re.split(r"[;\t\r\n]", text)]  # no regard for quotes
    formula = re.compile(r"\s*[=+\-@\uff1d]")
    return [cell for cell in cells if formula.match(cell) and not re.fullmatch(r"[+-]\d+", cell)]


@settings(max_examples=500)
@given(AWKWARD, st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=3))
@example("=a", [('a;"=1', "\n=1"), ("a;", "=1")])
def test_no_cell_is_a_formula_and_every_text_can_be_had_back(title, rows):
    table = [["id", title, "text"], *(["x", *row] for row in rows)]
    content = as_csv(pd.DataFrame(table[1:], columns=table[0]))
    assert not formulas(content)
    read = csv.reader(io.StringIO(content.decode(), newline=""))
    assert [list(map(unescape, row)) for row in read] == table


def test_plain_text_and_numbers_stay_as_they_are():
    for text in ("-5", "+1.5", "a - b = c", "one; two", "it's\n'quoted'", "me@example.org"):
        assert escape(text) == text


def test_an_escaped_text_still_fits_in_a_cell():
    content = as_csv(pd.DataFrame({"text": [";=" * 20_000]}), header=False)
    assert len(content.strip().strip(b'"')) == CELL_CHARACTERS and not formulas(content)


def test_a_result_and_standard_output_hold_no_formula(detector_folder, capfdbinary):
    pd.DataFrame({"id": "=1+1", "text": TEXTS, "=a;=b": "@home;-x"}).to_csv(
        "posts.csv", index=False, lineterminator="\r\n"
    )
    polarlens("predict", "posts.csv", "--model", detector_folder, "--any-language")
    polarlens("predict", "posts.csv", "--model", detector_folder, "--any-language", "-o", "out.csv")
    content = Path("out.csv").read_bytes()
    assert capfdbinary.readouterr().out == content and not formulas(content)
    out = pd.read_csv("out.csv")
    assert out["text"][0] == "Doors open at nine;'=1+1;come early"
    assert (out["id"][0], out["'=a;'=b"][0]) == ("'=1+1", "'@home;'-x")


@pytest.mark.parametrize("label", ["-ve tone", "=x", "@y", "a;+b", "'=z", "key"])
def test_texts_and_labels_survive_every_command(label):
    texts = [f"{text} {'liars' * (n == 0)}{n};" for text in TEXTS for n in range(5)]
    posts = pd.DataFrame({"text": texts, "+forum": "town;=1"})
    posts.to_json("posts.jsonl", orient="records", lines=True)
    score("posts.jsonl", labels=[label])
    scored = Scored.read(Path("scored.csv"))
    assert scored.labels == [label] and scored.posts["text"].tolist() == texts

    polarlens("sample", "scored.csv")
    sheet = pd.read_csv("sample.csv")
    sheet[sheet.columns[1]] = sheet["text"].str.contains("liars").astype(int)
    sheet.to_csv("labels.csv", index=False, lineterminator="\r\n")
    Path("groups.txt").write_text("=doors\n")
    options = ["--labels", "labels.csv", "--by", "+forum", "--groups", "groups.txt"]
    polarlens("summarize", "scored.csv", *options)
    summary = pd.read_csv("summary.csv")
    assert summary["value"].map(unescape).tolist() == ["all posts", "=doors", "town;=1"]
    assert set(summary["label"].map(unescape)) == {label}
    assert summary.loc[0, ["labelled", "corrected_share"]].tolist() == [40, 0.2]
    for name in ("scored.csv", "sample.csv", "summary.csv"):
        assert not formulas(Path(name).read_bytes())
