"""`polarlens train`."""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from polarlens import params
from polarlens.corpus.labelled import read_own_labels
from polarlens.detector.model import Detector
from polarlens.detector.standalone import Defaults
from polarlens.errors import PolarlensError
from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions
from polarlens.transformer.classifier import load_classifier
from project import PROJECT, polarlens, run

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture
def own(sample):
    rude = sample["polarization"].map({1: "Yes", 0: "no"})
    calm = (sample["polarization"] == 0).map({True: "TRUE", False: "FALSE"})
    return pd.DataFrame(
        {"Comment": sample["text"], "Rude?": rude, "calm": calm.mask(sample.index < 40)}
    )


def read(posts, labels=()):
    posts.to_csv("own.csv", index=False)
    return read_own_labels(PostFile(Path("own.csv"), ReadOptions()), list(labels))


@pytest.mark.slow
def test_a_wheel_carries_the_settings_of_the_small_profile(workspace):
    pip = [sys.executable, "-m", "pip"]
    run(workspace, *pip, "install", "--no-deps", "--quiet", "--target", "installed", PROJECT)
    expected = {key: params.resolved()[key] for key in Defaults.model_fields}
    (workspace / "params.yaml").unlink()
    show = "import polarlens.detector.standalone as s; print(s.__file__, repr(s.Defaults.load()))"
    output = run(workspace / "installed", sys.executable, "-c", show)
    assert output.endswith(f"{Defaults.model_validate(expected)!r}\n") and "installed" in output


def test_labels_of_any_name_are_learnt_each_on_its_own(own, tiny_encoder, capsys):
    own.to_excel("own.xlsx", index=False)
    polarlens("train", "own.xlsx", "-o", "mine", "--encoder", tiny_encoder, "--learning-rate", 2e-3)
    assert re.search(r"Rude\? +24 +\d+( +[\d.]+ \([\d.]+ to [\d.]+\)){3}", capsys.readouterr().out)
    verdicts = Detector.load("mine").predict(own["Comment"], any_language=True)
    assert list(verdicts) == ["status", "Rude?", "calm", "p_Rude?", "p_calm"]
    assert (verdicts["Rude?"] == (own["Rude?"] == "Yes")).mean() > 0.85
    assert (verdicts["calm"] == (own["Rude?"] == "no")).mean() > 0.8
    assert "the user's own" in Path("mine/README.md").read_text()
    with pytest.raises(PolarlensError, match="mine exists"):
        polarlens("train", "own.xlsx", "-o", "mine")


def test_it_starts_from_a_detector_with_other_labels(own, detector_folder):
    own.to_csv("own.csv", index=False)
    start = shutil.copytree(detector_folder, Path("start"))
    polarlens("train", "own.csv", "-o", "mine", "--from", start, "--label", "rude?")
    before = load_classifier(start / "encoders/english-42")
    shutil.rmtree(start)
    after = load_classifier(next(Path("mine/encoders").glob("english*")))
    assert after.labels == ["Rude?"]
    assert after.model.get_input_embeddings().weight.equal(
        before.model.get_input_embeddings().weight
    )


def test_a_blank_is_unknown_and_a_repeated_post_counts_once(own):
    repeats = own.iloc[[50, 51]].assign(
        calm=[own["calm"][50], "0" if own["calm"][51] == "TRUE" else "1"]
    )
    posts = read(pd.concat([own, repeats]).assign(likes=range(162)))
    assert list(posts) == ["Rude?", "calm"] and len(posts) == 160
    assert posts["calm"].isna().sum() == 41 and posts["Rude?"].notna().all()


def test_bad_labels_and_too_few_are_refused_before_any_training(own, sample):
    with pytest.raises(PolarlensError, match=r"line 5: Rude\? is 'maybe'"):
        read(own.assign(**{"Rude?": own["Rude?"].mask(own.index == 3, "maybe")}))
    with pytest.raises(PolarlensError, match=r"too little data.*calm has \d+ and \d+"):
        read(own.head(70))
    with pytest.raises(PolarlensError, match="not polarized cannot be political"):
        read(sample.assign(political=1))
    with pytest.raises(PolarlensError, match="too little data"):
        own.head(20).to_csv("few.csv", index=False)
        polarlens("train", "few.csv", "-o", "mine")
    assert not list(Path().glob("mine*"))
