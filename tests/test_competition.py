import zipfile

import pandas as pd
import pytest
from typer.testing import CliRunner

from polarlens.cli import app
from polarlens.corpus.labels import SUBTASKS, TYPES
from polarlens.errors import PolarlensError
from polarlens.files import read_table
from project import PROJECT, run

GOLD = PROJECT / "data/sample/test"


def polarlens(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def posts():
    return read_table(GOLD / "eng.csv")


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def test_the_official_metric_joins_by_id(tmp_path):
    gold = pd.DataFrame({"id": list("abcd"), "polarization": [1, 1, 0, 0]})
    guess = pd.DataFrame({"ID": list("dcba"), "Polarization": ["no", "no", "no", "yes"]})
    files = saved(guess, tmp_path / "guess.csv", sep=";"), saved(gold, tmp_path / "gold.csv")
    assert polarlens("score", *files).stdout == f"unknown\tsubtask1\t{(2 / 3 + 4 / 5) / 2:.4f}\n"


def test_a_per_subtask_file_is_scored_against_a_combined_one_and_the_reverse(tmp_path, posts):
    types = saved(posts[["id", *TYPES]].assign(other=0), tmp_path / "types.csv")
    for files in [(types, GOLD / "eng.csv"), (GOLD / "eng.csv", types)]:
        result = polarlens("score", *files)
        assert result.stdout == "eng\tsubtask2\t0.8000\n"
        assert "eng subtask1, eng subtask3" in result.stderr


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda t: t.iloc[2:], "2 missing"),
        (lambda t: pd.concat([t, t.head(1)]), "1 repeated"),
        (lambda t: pd.concat([t, t.head(1).assign(id="eng_new")]), r"1 extra \(eng_new\)"),
        (lambda t: pd.concat([t, t.head(1).assign(id="stray")]), r"1 extra \(stray\)"),
        (lambda t: t.assign(polarization=0.7), "line 2: polarization is '0.7'"),
        (lambda t: t.drop(columns="religious"), "subtask2, but not religious"),
        (lambda t: t[["id", "text"]], "no label column"),
        (lambda t: t.assign(id=t["id"].str.replace("eng", "hau")), "predictions are for hau"),
    ],
)
def test_faulty_predictions_are_named(tmp_path, posts, change, fault):
    with pytest.raises(PolarlensError, match=fault):
        polarlens("score", saved(change(posts), tmp_path / "guess.csv"), GOLD / "eng.csv")


def test_a_submission_has_the_competitions_layout_and_scores_as_its_source(tmp_path, posts):
    hausa = read_table(GOLD / "hau.csv")[["id", "polarization"]]
    files = saved(posts.iloc[:, ::-1], tmp_path / "a.csv"), saved(hausa, tmp_path / "b.csv")
    polarlens("submit", *files, "-o", tmp_path / "zips")
    with zipfile.ZipFile(tmp_path / "zips/subtask_1.zip") as archive:
        assert archive.namelist() == ["subtask_1/pred_eng.csv", "subtask_1/pred_hau.csv"]
    with zipfile.ZipFile(tmp_path / "zips/subtask_3.zip") as archive:
        written = pd.read_csv(archive.open("subtask_3/pred_eng.csv"))
    assert written.equals(posts[["id", *SUBTASKS["subtask3"]]])
    assert polarlens("score", tmp_path / "zips", GOLD).stdout.count("1.0000") == 4
    with pytest.raises(PolarlensError, match="--overwrite"):
        polarlens("submit", *files, "-o", tmp_path / "zips")


@pytest.mark.parametrize(
    ("ids", "fault"), [(["eng_1", "eng_1"], "1 repeated"), (["eng_1", "7"], "the id 7 does not")]
)
def test_a_faulty_submission_writes_nothing(tmp_path, ids, fault):
    file = saved(pd.DataFrame({"id": ids, "polarization": 1}), tmp_path / "guess.csv")
    with pytest.raises(PolarlensError, match=fault):
        polarlens("submit", file, "-o", tmp_path / "zips")
    assert not (tmp_path / "zips").exists()


def test_the_installed_command_fails_without_a_traceback(tmp_path):
    output = run(tmp_path, "polarlens", "score", "absent.csv", GOLD, check=False)
    assert output.startswith("polarlens: cannot read absent.csv")
