"""Parts of the graph under real DVC, and the studies built on them."""

import re
import sys
import time
from itertools import pairwise
from typing import get_args

import pytest

import demo
from polarlens.detector.settings import Remedy
from polarlens.files import read_json, read_table
from project import PROJECT, REPRO, commit, run, set_params, stages_run, tiny_project
from repro import job_environments
from scratch import copy_project, repro_in

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path, tiny_encoder):
    tiny_project(tmp_path, tiny_encoder)
    commit(tmp_path)
    return tmp_path


def test_joint_training_and_a_second_encoder_are_parameters(project):
    changes = [
        "detector.train_with=[eng]",
        "detector.use.hau=[english,multilingual]",
        "detector.contrasts=true",
        "detector.lowercase=true",
    ]
    run(
        project,
        "dvc",
        "exp",
        "run",
        *(f"-S{change}" for change in changes),
        "evaluate_detector@hau",
    )
    record = read_json(project / "metrics/detectors/hau.json")
    assert record["training_posts"] == {"hau": 100, "eng": 160}
    assert read_table(project / "data/detector/hau/train.csv")["text"].str.islower().all()
    assert record["lowercase"] and record["contrast_posts"] > 3000
    folder = read_json(project / "models/detector/hau/detector.json")
    assert folder["encoders"] == ["english-42", "multilingual-42"]


def test_the_shortcut_study_compares_every_remedy(project):
    run(project, "dvc", "repro", "select@subtask1")
    run(project, sys.executable, PROJECT / "scripts/shortcut.py")
    rows = re.findall(r"(?m)^\| ([\w, ]+) \| \d", (project / "results/shortcut.md").read_text())
    assert rows == [*get_args(Remedy), "counterfactuals"]


def test_two_jobs_overlap_and_leave_the_lock_of_dvc_repro(project, monkeypatch):
    # For a small part of the graph, DVC's own order comes from a set.
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    targets = ["study@masked-subtask1", "encoders@eng"]
    run(project, "dvc", "repro", *targets)
    serial = (project / "dvc.lock").read_text()
    run(project, "git", "clean", "--force", "-dx", "-e", "/mlflow")  # its sender may be writing
    output = run(project, *REPRO, "2", *targets)
    assert (project / "dvc.lock").read_text() == serial
    events = re.findall(r"Running stage|Updating lock", output)
    assert ("Running stage", "Running stage") in pairwise(events)
    assert not stages_run(run(project, *REPRO, "2", *targets))

    set_params(project, {"lexicon.threshold": 99.0})
    output = run(project, *REPRO, "2", "--quiet", targets[0], check=False)
    assert "no term qualifies" in output and "Traceback" not in output
    assert stages_run(output) == {"lexicon"} and "mask" not in output


def test_the_demo_ends_with_an_experiment_that_retrains_one_model(
    tmp_path, tiny_encoder, monkeypatch, capfd
):
    target = "evaluate_study@augmented-subtask1"
    monkeypatch.setattr(demo, "copy_project", lambda copy, _: tiny_project(copy, tiny_encoder))
    monkeypatch.setattr(demo, "repro_in", lambda *arguments: repro_in(*arguments, target))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    demo.main("2", tmp_path)
    shown = capfd.readouterr().out
    counts = re.findall(r"Stage (\d+) of (\d+)", shown)
    assert counts == [(str(number), str(len(counts))) for number in range(1, len(counts) + 1)]
    assert len(counts) > 10 and "Running stage" not in shown
    assert "No effect" not in shown and "reports/report.html" in shown
    experiment, diff, compare = map(str.split, shown.splitlines()[-3:])
    trained = {s for s in stages_run(run(tmp_path, *experiment, target)) if s.startswith("study")}
    assert trained == {"study@augmented-subtask1"}
    assert "metrics/test/augmented-subtask1.json" in run(tmp_path, *diff)
    assert "augment.cap" in run(tmp_path, *compare)


def test_each_job_gets_a_gpu_of_its_own():
    def devices(jobs):
        return [job["CUDA_VISIBLE_DEVICES"] for job in job_environments(jobs, ["3", "5", "6"])]

    assert (devices(2), devices(8)) == (["3", "5"], ["3", "5", "6"])
    assert job_environments(1, ["3", "5"]) == [{}]


def test_missing_data_fails_within_seconds(tmp_path, monkeypatch):
    copy_project(tmp_path, "small")
    monkeypatch.setenv("POLARLENS_MIRROR", str(tmp_path / "nowhere"))
    start = time.monotonic()
    output = run(tmp_path, "dvc", "repro", check=False)
    assert time.monotonic() - start < 30
    assert "POLARLENS_MIRROR" in output and "make demo" in output and "Traceback" not in output
