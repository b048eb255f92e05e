"""Runs in a real MLflow store: live curves, faults, the registry and the report."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote

import mlflow
import pytest
import requests
from dvc.repo import Repo
from hypothesis import given
from hypothesis import strategies as st
from mlflow import MlflowClient
from ruamel.yaml import YAML

from polarlens import params, paths, progress
from polarlens.errors import PolarlensError
from polarlens.files import read_json, write_json, write_text
from polarlens.pipeline.stages import reporting
from polarlens.pipeline.tracking import sender
from polarlens.pipeline.tracking.lineage import read_lineage, shaping_parameters
from polarlens.pipeline.tracking.live import tracked
from polarlens.pipeline.tracking.outbox import entries, outbox
from polarlens.pipeline.tracking.redaction import describe, without_secrets
from project import PROJECT, commit, disk_full_after, run, set_params, tiny_project

PLAIN, DETECTOR = "plain-subtask1", "detector-eng"
POSTS = ["They are all liars and thieves", "The library opens at nine"]
# The pipeline in small: each stage's inputs, parameters and outputs.
STAGES = {
    "split": ([], ["split"], ["data/train.csv"]),
    "study": (["data/train.csv"], ["training.seed"], [f"models/study/{PLAIN}"]),
    "evaluate_study": ([f"models/study/{PLAIN}"], [], [f"metrics/test/{PLAIN}.json"]),
    "detector-eng": (["data/train.csv"], ["lexicon"], ["models/detector/eng"]),
    "evaluate_detector": (["models/detector/eng"], [], [f"metrics/test/{DETECTOR}.json"]),
    "evaluate": (["metrics/test"], [], ["metrics/details.json", "metrics/scores.json"]),
}


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def project(workspace, empty_store, monkeypatch):
    """A DVC project whose stages the tests play. Nothing is sent until a test asks for it."""
    Repo.init(no_scm=True).close()
    stages = {
        name: {"cmd": "true", "deps": inputs, "outs": outputs}
        | ({"params": [{"resolved.json": keys}]} if keys else {})
        for name, (inputs, keys, outputs) in STAGES.items()
    }
    YAML().dump({"stages": stages}, workspace / "dvc.yaml")
    write_json(params.resolved(), paths.RESOLVED_PARAMS)
    write_text("text\na post\n", "data/train.csv")
    paths.MLFLOW.mkdir()
    shutil.copy(empty_store, paths.MLFLOW)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT / "src"))
    monkeypatch.setenv("POLARLENS_TRACKING_ENTRY", "")  # so that it is removed afterwards
    monkeypatch.setattr(sender, "wake", lambda: None)
    return workspace


def client():
    local = f"sqlite:///{paths.MLFLOW.resolve()}/mlflow.db"
    return MlflowClient(os.environ.get("MLFLOW_TRACKING_URI", local))


def logged():
    experiment = client().get_experiment_by_name("polarlens")
    return client().search_runs([experiment.experiment_id])[::-1] if experiment else []


def sent():
    sender.send(outbox())
    assert not (fault := outbox() / "fault.txt").exists(), fault.read_text()
    return logged()


def eventually(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def curve(run, name="train_loss"):
    history = client().get_metric_history(run.info.run_id, f"curves/{name}")
    return sorted(point.step for point in history)


def save_model(weights="weights"):
    folder = paths.model("study", PLAIN)
    write_text(weights, folder / "model.safetensors")
    write_text("step,epoch,train_loss\n3,1.0,0.5\n", folder / paths.TRAINING_CURVE)
    write_json({"seed": 42, "training_posts": {"real": 1}}, folder / paths.TRAINING_RECORD)


def train(steps=(1, 2, 3), weights="weights"):
    with tracked("study"):
        for step in steps:
            progress.report(step, train_loss=1 / step)
        save_model(weights)


def score(f1=0.7):
    with tracked("evaluate_study"):
        write_json({PLAIN: {"f1": f1}, f"{PLAIN}-cad": {"auc": 0.6}}, paths.test_score(PLAIN))


def build_detector(folder, threshold=None):
    """Leave the detector as DVC does: scored, in its cache, and in place of the last one."""
    shutil.rmtree(target := paths.model("detector", "eng"), ignore_errors=True)
    shutil.copytree(folder, target)
    if threshold is not None:
        record = read_json(target / "detector.json")
        record["thresholds"]["polarization"] = threshold
        write_json(record, target / "detector.json")
    write_json({"folds": 3}, paths.detector_plan("eng"))
    write_json({f"{DETECTOR}-subtask1": {"f1": 0.8}}, paths.test_score(DETECTOR))


def finish_pipeline(detector_folder):
    build_detector(detector_folder)
    scores = {"dev": {"subtask1": {"macro": {"f1": 0.5}}}}
    write_json({"models": {PLAIN: {"system": "plain", "scores": scores}}}, paths.DETAILS)
    write_json({"plain": {"eng": {"subtask1": 0.7}}}, paths.SCORES)
    for suffix in reporting.FORMATS:
        write_text("the report", paths.report(suffix))
    with Repo() as repo:
        repo.commit(None, force=True)


def flagged_by(*versions):
    """Ask each registered version in a new process, which must run the code that came with it."""
    script = f"""if True:
        import mlflow
        for version in {versions}:
            model = mlflow.pyfunc.load_model(f"models:/polarlens-{DETECTOR}/{{version}}")
            print(model.predict({POSTS})["polarization"].tolist())
        import polarlens
        assert "/code/" in polarlens.__file__
    """
    store = os.environ | {"MLFLOW_TRACKING_URI": client().tracking_uri}
    output = subprocess.check_output([sys.executable, "-c", script], env=store, text=True)
    return list(map(json.loads, output.splitlines()))


def test_a_model_has_the_upstream_parameters_that_shaped_it_and_no_others(workspace):
    Repo.init(no_scm=True).close()
    shutil.copy(PROJECT / "dvc.yaml", workspace)
    set_params(workspace, {"generator.server": "ollama"})
    write_json(params.resolved(), paths.RESOLVED_PARAMS)
    stages = read_lineage().stages
    plain, augmented = (
        shaping_parameters(stages[f"study@{m}-subtask1"]) for m in ("plain", "augmented")
    )
    assert {"split.seed", "training.study.epochs"} <= plain.keys() < augmented.keys()
    assert {"augment.cap", "llm.servers.ollama.url"} <= augmented.keys() - plain.keys()
    assert not {"augment.swaps", "mask.rate", "llm.servers.gemini.url"} & augmented.keys()


def test_a_run_is_open_while_it_trains_and_gets_its_scores_later(project):
    with tracked("study"):
        progress.report(1, train_loss=0.9)
        (live,) = sent()
        assert (live.info.status, curve(live)) == ("RUNNING", [1])
        assert live.data.params["split.seed"] == "42"
        time.sleep(0.3)
        progress.report(2, train_loss=0.8)
        save_model()
    ended = time.time()
    score()
    (done,) = sent()
    assert (done.info.run_id, done.info.status) == (live.info.run_id, "FINISHED")
    assert done.info.start_time + 300 <= done.info.end_time <= ended * 1000
    assert curve(done) == [1, 2]
    assert done.data.metrics["test.subtask1.macro.f1"] == 0.7
    assert done.data.metrics["outside.cad.auc"] == 0.6
    assert not entries(outbox())


def test_only_a_changed_model_is_logged_again(project):
    train(), score()
    (first,) = sent()
    score()  # as after DVC has restored it
    train()  # as with `dvc repro --force`
    assert [each.info.run_id for each in sent()] == [first.info.run_id]
    train(weights="others"), score(0.2)
    assert [each.data.metrics["test.subtask1.macro.f1"] for each in sent()] == [0.7, 0.2]


def test_a_failed_training_says_so_without_its_message_and_is_resumed_in_its_run(project):
    with pytest.raises(ValueError, match="a post"), tracked("study"):
        for step in (1, 2, 3):
            progress.report(step, train_loss=1 / step)
        raise ValueError("a post")
    (failed,) = sent()
    assert failed.info.status == "FAILED" and "a post" not in str(failed)

    time.sleep(1)
    write_text("text\nanother post\n", "data/train.csv")
    train(weights="others")
    write_text("text\na post\n", "data/train.csv")
    train(steps=(3, 4))
    resumed, _ = sent()
    assert (resumed.info.run_id, resumed.info.status) == (failed.info.run_id, "FINISHED")
    assert curve(resumed) == [1, 2, 3, 4]
    assert resumed.info.end_time - resumed.info.start_time < 1000


@pytest.mark.slow
def test_a_killed_training_is_closed_without_another_command(project):
    script = """if True:
        import time
        from polarlens import progress
        from polarlens.pipeline.tracking.live import tracked
        with tracked("study"):
            progress.report(1, train_loss=0.9)
            time.sleep(100)
    """
    with subprocess.Popen([sys.executable, "-c", script]) as training:
        try:
            eventually(lambda: logged() and curve(logged()[0]))
            assert logged()[0].info.status == "RUNNING"
        finally:
            training.kill()
    eventually(lambda: logged()[0].info.status == "KILLED")


@pytest.mark.slow
def test_of_several_processes_only_the_first_logs(project, monkeypatch):
    script = """if True:
        from polarlens import progress
        from polarlens.pipeline.tracking.live import tracked
        with tracked("study"):
            progress.report(1, train_loss=0.9)
    """
    with tracked("study"):
        for rank in "01":
            spawned = {"TORCHELASTIC_RUN_ID": "any", "RANK": rank}
            subprocess.run([sys.executable, "-c", script], env=os.environ | spawned, check=True)
        save_model()
    (only,) = sent()
    assert curve(only) == [1]


@pytest.mark.slow
def test_each_version_is_its_own_detector_and_shares_its_weights(project, detector_folder):
    train(), score()
    finish_pipeline(detector_folder)
    for threshold in (0.001, 0.999, 0.001):
        build_detector(detector_folder, threshold)
        with tracked("evaluate_detector"):
            pass
    weights = [path for path in project.glob(".dvc/cache/**/*") if path.is_file()]
    in_cache = {path.stat().st_ino for path in weights}
    sent()
    shutil.rmtree("models")
    shutil.rmtree(".dvc/cache")

    assert len(client().search_model_versions()) == 2
    stored = {path.stat().st_ino for path in project.glob("mlflow/**/model/**/*.safetensors")}
    assert stored and stored <= in_cache
    assert flagged_by(1, 2) == [[1, 1], [0, 0]]
    assert not list(project.glob("mlflow/**/*.csv"))  # such as the posts that polarlens comes with
    requirements = next(project.glob("mlflow/**/requirements.txt")).read_text().split()
    assert f"mlflow=={mlflow.__version__}" in requirements
    assert any(line.startswith("onnxruntime==") for line in requirements)


def test_make_track_rebuilds_the_runs_once_and_leaves_out_stale_scores(
    project, detector_folder, monkeypatch, capsys
):
    monkeypatch.setattr(sender, "flush", lambda *_: sender.send(outbox()))
    save_model()
    write_json({PLAIN: {"f1": 0.7}}, paths.test_score(PLAIN))
    finish_pipeline(detector_folder)
    reporting.track(), reporting.track()
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "Logged 3 new runs to MLflow.",
        "Logged 0 new runs to MLflow.",
    ]
    model, detector, parent = logged()
    assert curve(model) == [3] and model.data.metrics["dev.subtask1.macro.f1"] == 0.5
    assert {each.data.tags["mlflow.parentRunId"] for each in (model, detector)} == {
        parent.info.run_id
    }
    assert parent.data.metrics == {"plain.eng.subtask1": 0.7}
    assert "report.html" in [each.path for each in client().list_artifacts(parent.info.run_id)]

    monkeypatch.setenv("DVC_EXP_NAME", "same-models")
    reporting.track()
    *_, second = logged()
    assert len(logged()) == 4 and second.info.run_name == "same-models"
    assert model.info.run_id in second.data.tags["mlflow.note.content"]

    save_model("not scored yet")
    reporting.track()
    assert PLAIN in capsys.readouterr().out and len(logged()) == 4


@contextmanager
def silent_port(listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        yield port.getsockname()[1]


@pytest.mark.slow
def test_runs_wait_out_a_fault_and_no_password_is_shown(project, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    train(), score()
    # A server that is down, a database without its driver, and a mistyped URI
    for scheme, cause in {"http": "API request", "mssql": "pyodbc", "htp": "unsupported"}.items():
        with silent_port(listens=False) as port:
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:hunter2@127.0.0.1:{port}/db")
            with pytest.raises(PolarlensError, match=f"{cause}.*\n`make track`") as fault:
                reporting.track()
        assert "hunter2" not in f"{fault.value}{capsys.readouterr()}"
        assert len(entries(outbox())) == 2

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert sender.flush() == 1
    (waited,) = logged()
    assert curve(waited) == [1, 2, 3] and "test.subtask1.macro.f1" in waited.data.metrics


@pytest.mark.slow
def test_the_pipeline_does_not_wait_long_for_a_hanging_server(
    project, detector_folder, monkeypatch, capsys
):
    train(), score()
    finish_pipeline(detector_folder)
    monkeypatch.setenv("DVC_STAGE", "track")
    monkeypatch.setattr(reporting, "PATIENCE_SECONDS", 1)
    with silent_port(listens=True) as port:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        reporting.track()
        assert "has not taken the runs" in capsys.readouterr().err


@pytest.mark.slow
def test_an_mlflow_that_cannot_be_imported_is_a_fault_like_another(project, monkeypatch):
    write_text("raise ImportError('no protobuf')", "broken/mlflow.py")
    monkeypatch.setenv("PYTHONPATH", f"{project / 'broken'}{os.pathsep}{PROJECT / 'src'}")
    train()
    with pytest.raises(PolarlensError, match="no protobuf"):
        sender.flush()
    assert len(sent()) == 1


def test_training_outlives_an_outbox_that_cannot_be_written(project, capsys):
    read_lineage()
    with disk_full_after(2000):
        train(steps=range(1, 100))
    assert capsys.readouterr().err.count("WARNING") == 1
    score()
    assert "FINISHED" in [each.info.status for each in sent()]

    shutil.rmtree(paths.MLFLOW)
    paths.MLFLOW.touch()
    train(weights="kept"), score()
    assert (paths.model("study", PLAIN) / "model.safetensors").read_text() == "kept"
    assert capsys.readouterr().err.count("WARNING") == 2


@given(st.text(":/@#?% ", max_size=3), st.booleans())
def test_no_part_of_a_password_is_described(signs, is_quoted):
    password = f"hunter{signs}horse"
    uri = f"mysql://me:{quote(password) if is_quoted else password}@127.0.0.1/db"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", uri)
        said = describe(ValueError(f"cannot parse {uri}, at {password.split('/')[0]}"))
    assert "hunter" not in said and "horse" not in said


def test_a_servers_key_is_no_parameter():
    command = str(["vllm", "--api-key", "hunter2", "--port", 80])
    for value in (command, "https://me:hunter2@host/v1", "https://host/v1?api_key=hunter2&a=b"):
        assert "hunter2" not in without_secrets(value)


@pytest.mark.slow
def test_a_server_gets_a_detector_that_loads(project, detector_folder, monkeypatch):
    with silent_port(listens=False) as port:
        url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    store = f"--backend-store-uri=sqlite:///{project}/mlflow/mlflow.db"
    lean = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}

    def answers():
        try:
            return requests.get(f"{url}/health").ok
        except requests.ConnectionError:
            return False

    with subprocess.Popen([*command, store], env=lean, start_new_session=True) as server:
        try:
            eventually(answers)
            monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
            train(), score()
            build_detector(detector_folder, threshold=0.001)
            with tracked("evaluate_detector"):
                pass
            assert sender.flush() == 2
            shutil.rmtree("models")
            assert flagged_by(1) == [[1, 1]]
            assert curve(logged()[0]) == [1, 2, 3]
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.mark.slow
def test_a_targeted_experiment_apart_is_logged_in_the_checkout(tmp_path, tiny_encoder, monkeypatch):
    tiny_project(tmp_path, tiny_encoder)
    commit(tmp_path)
    monkeypatch.chdir(tmp_path)
    experiment = ["dvc", "exp", "run", "--temp", "--name", "seven", "-Straining.seed=7"]
    assert "MLflow" not in run(tmp_path, *experiment, f"evaluate_study@{PLAIN}")
    eventually(lambda: not list(tmp_path.glob("mlflow/waiting/*/*/")))
    (model,) = logged()
    assert (model.info.run_name, model.info.status) == (PLAIN, "FINISHED")
    assert model.data.params["training.seed"] == "7"
    assert model.data.tags["dvc.experiment"] == "seven"
    head = run(tmp_path, "git", "rev-parse", "HEAD").strip()
    assert model.data.tags["mlflow.source.git.commit"] == head
    assert len(curve(model, "validation_loss")) == 6 < len(curve(model))
    assert 0.5 < model.data.metrics["test.subtask1.macro.f1"] <= 1
