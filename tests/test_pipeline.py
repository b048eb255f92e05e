"""The whole graph under real DVC, on the bundled sample, with tiny models and a small real LLM."""

import json
import shutil
import time

import pytest
from mlflow import MlflowClient

from polarlens.files import read_json, read_table, write_table
from project import REMOVE, SMALL_LLM, commit, run, set_params, stages_run
from scratch import copy_project

pytestmark = pytest.mark.slow

SCORING = {"evaluate", "track"}
LEFT_OUT = {
    "eng": ["eng_lora_850", "eng_lora_full", "eng_encoder_300"],
    "hau": ["hau_df2", "hau_df3"],
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_encoder, tiny_llama):
    folder = tmp_path_factory.mktemp("pipeline")
    copy_project(folder, "demo")
    changes = {
        "generator.model": SMALL_LLM,
        "augment.source": "llm",
        "augment.cap": 2,
        "augment.swaps": 12,
        "augment.sampling.max_new_tokens": 40,
        "judge.threshold": 0.0,
        "training.lora.model": tiny_llama,
    }
    for recipe in ("study", "eng_encoder", "hau_encoder"):
        settings = {"model": tiny_encoder, "learning_rate": 2e-3, "freeze_embeddings": False}
        changes |= {f"training.{recipe}.{key}": value for key, value in settings.items()}
    for language, names in LEFT_OUT.items():
        for name in names:
            changes |= {f"members.{name}": REMOVE, f"ensemble.{language}.weights.{name}": REMOVE}
    set_params(folder, changes)
    run(folder, "dvc", "repro")
    commit(folder)
    return folder


@pytest.fixture
def project(first_run):
    yield first_run
    run(first_run, "git", "reset", "--hard")
    run(first_run, "dvc", "checkout", "--force")


def runs_in(store):
    client = MlflowClient(f"sqlite:///{store}")
    return client, client.search_runs([client.get_experiment_by_name("polarlens").experiment_id])


def test_every_system_is_scored_and_a_second_repro_runs_nothing(project):
    scores = read_json(project / "metrics/scores.json")
    assert "mean nothing" in scores.pop("warning")
    three = {"eng": ["subtask1", "subtask2", "subtask3"]}
    assert {s: {lang: list(f1) for lang, f1 in scores[s].items()} for s in scores} == {
        **dict.fromkeys(["plain", "masked", "augmented"], three),
        "ajt": {"eng": ["subtask1"], "hau": ["subtask1"]},
    }
    assert "pipelines are up to date" in run(project, "dvc", "repro")
    assert run(project, "git", "status", "--porcelain") == ""


def test_no_model_trains_on_a_held_out_post_and_git_holds_no_synthetic_one(project):
    split = project / "data/split"
    held_out = [p for p in split.glob("*/*.csv") if p.stem != "train"]
    texts = {text for path in held_out for text in read_table(path)["text"]}
    training = [read_table(path) for path in (project / "data/training").iterdir()]
    assert len(training) == 8 and all(texts.isdisjoint(posts["text"]) for posts in training)
    tracked = run(project, "git", "ls-files", "data", "models").split()
    assert all(path.startswith(("data/sample/", "data/sources/")) for path in tracked)


def test_loss_curves_show_in_dvc_plots(project):
    plots = json.loads(run(project, "dvc", "plots", "show", "--json", "--split"))
    points = plots["data"]["metrics/curves/plain-subtask1.csv"][0]["anchor_definitions"]
    assert {p["field"] for p in points["<DVC_METRIC_DATA>"]} == {"train_loss", "validation_loss"}


def test_a_larger_cap_writes_only_the_new_posts_and_retrains_one_model(project):
    output = run(project, "dvc", "exp", "run", "--name", "more", "-S", "augment.cap=4")
    assert "12 new requests, 12 cached" in output
    chain = {f"{stage}@subtask1" for stage in ("counterfactuals", "judge", "select", "augment")}
    model = {"study@augmented-subtask1", "predict_study@augmented-subtask1"}
    rerun = {"check", *chain, *model, "thresholds", *SCORING}
    assert stages_run(output) == rerun
    diff = json.loads(run(project, "dvc", "metrics", "diff", "--json", "--all"))
    changed = {key for key, score in diff["metrics/scores.json"].items() if score.get("diff")}
    assert "augmented.eng.subtask1" in diff["metrics/scores.json"]
    assert changed <= {"augmented.eng.subtask1"}

    client, runs = runs_in(project / "mlflow/mlflow.db")
    runs = {r.info.run_name: r for r in runs if r.data.tags.get("dvc.experiment") == "more"}
    parent, head = runs.pop("more"), run(project, "git", "rev-parse", "HEAD").strip()
    assert parent.data.params["augment.cap"] == "4"
    assert len(runs) == 9 + 4 + 2
    for child in runs.values():
        assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert child.data.tags["mlflow.source.git.commit"] == head
    model, scores = runs["augmented-subtask1"], read_json(project / "metrics/scores.json")
    assert model.data.metrics["test.macro.f1"] == scores["augmented"]["eng"]["subtask1"]
    assert model.data.params["recipe.learning_rate"] == "0.002"
    assert len(client.get_metric_history(model.info.run_id, "validation_loss")) == 2


def test_a_new_weight_trains_nothing_and_is_logged_where_the_user_says(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mine.db'}")
    output = run(project, "dvc", "exp", "run", "-S", "ensemble.eng.weights=validation")
    assert stages_run(output) == {"check", "vote@eng", *SCORING}
    models = read_json(project / "metrics/details.json")["models"]
    weights = models["ajt-eng"]["weights"]
    f1 = {name: models[name]["scores"]["validation"]["macro"]["f1"] for name in weights}
    assert weights == pytest.approx({n: f1[n] / sum(f1.values()) for n in f1}, abs=1e-3)
    assert len(runs_in(tmp_path / "mine.db")[1]) == 16


def test_a_new_threshold_calls_no_llm(project):
    before = read_json(project / "metrics/synthetic/eng.json")["kept"]
    best = [read_table(path)["score"].max() for path in project.glob("data/synthetic/*/judged.csv")]
    shutil.move(project / ".cache", project / "replies")  # or the cache would hide a call
    output = run(project, "dvc", "exp", "run", "-S", f"judge.threshold={min(best)}")
    assert not (project / ".cache").exists()
    shutil.move(project / "replies", project / ".cache")
    assert not [s for s in stages_run(output) if s.startswith(("counterf", "synthesize", "judge"))]
    assert "member@hau_df1" in stages_run(output)
    assert "member@hau_original" not in stages_run(output)
    assert read_json(project / "metrics/synthetic/eng.json")["kept"] < before


def test_other_test_labels_change_the_scores_and_nothing_that_is_learnt(project):
    before = read_json(project / "metrics/scores.json")
    for path in project.glob("data/sample/test/*.csv"):
        posts = read_table(path)
        labels = posts.select_dtypes("number")
        write_table(posts.assign(**(1 - labels)), path)
    output = run(project, "dvc", "repro")
    assert stages_run(output) == {"fetch@eng", "fetch@hau", "split@eng", "split@hau", *SCORING}
    assert read_json(project / "metrics/scores.json")["ajt"] != before["ajt"]


def test_a_bad_value_stops_the_run_before_any_work(project):
    output = run(project, "dvc", "exp", "run", "-S", "training.lora.epochs=0", check=False)
    assert stages_run(output) == {"check"}
    assert "training.lora.epochs" in output and "Traceback" not in output


def test_missing_data_fails_within_seconds(tmp_path, monkeypatch):
    copy_project(tmp_path, "small")
    monkeypatch.setenv("POLARLENS_MIRROR", str(tmp_path / "nowhere"))
    start = time.monotonic()
    output = run(tmp_path, "dvc", "repro", check=False)
    assert time.monotonic() - start < 30
    assert "POLARLENS_MIRROR" in output and "make demo" in output and "Traceback" not in output
