"""`predict` and `explain`, and the same detector on Ray and behind MLflow's server."""

import io
import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import requests

from polarlens.analysis import local
from polarlens.analysis.explain import explain
from polarlens.corpus.labels import LABELS
from polarlens.corpus.text import clean_post
from polarlens.detector.model import Detector
from polarlens.environment import set_library_defaults
from polarlens.errors import PolarlensError
from polarlens.files import read_json
from polarlens.transformer.inference.predictor import Predictor
from project import polarlens, run

pytestmark = pytest.mark.usefixtures("workspace")
HOSTILE, CALM = "Those liars and traitors hate this country", "The library opens at nine on Monday"
BIN = Path(sys.executable).parent


@pytest.fixture(scope="module")
def detector(detector_folder):
    return Detector.load(detector_folder)


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write_many(sample, count):
    posts = sample.sample(count, replace=True, random_state=0)[["text"]]
    posts.assign(id=range(count)).to_csv("posts.csv", index=False)


def test_every_post_gets_one_row_in_order_with_its_status(detector_folder, capsys):
    statuses = {
        HOSTILE: "scored",
        "NA": "scored",
        "": "empty",
        "@someone https://example.org/a": "empty",
        "[deleted]": "deleted",
        "the council met " * 900: "scored",
        "Die Regierung hat heute einen neuen Haushalt beschlossen": "other_language",
        "他们今天在北京开会讨论明年的预算": "other_language",
    }
    ids = ["1234567890123456789", "007", "", "", "x", "x", "-5", "1.2E+18"]
    posts = pd.DataFrame({"id": ids, "body": list(statuses), "status": "live", "p_x": "1"})
    posts.to_csv("posts.csv", index=False)
    polarlens("predict", "posts.csv", "--model", detector_folder, "-o", "out.csv")
    out = cells("out.csv")
    scores = [*LABELS, *(f"p_{label}" for label in LABELS)]
    assert list(out) == ["id", "status", *scores, "date", "text", "input_status", "input_p_x"]
    assert out["id"].tolist() == ids and out["status"].tolist() == list(statuses.values())
    has_score = out["status"].isin(["scored", "shortened"])
    assert (out[scores] != "").eq(has_score, axis="index").all(axis=None)
    assert out["polarization"][0] == "1"
    assert "text from body, id from id, date from nowhere" in capsys.readouterr().err
    assert sorted(path.name for path in Path().glob("out*")) == ["out.csv"]


def test_a_text_standard_input_and_the_api_agree(detector_folder, detector, capsys, monkeypatch):
    expected = detector.predict([HOSTILE, CALM])["p_polarization"].round(4).tolist()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{HOSTILE}\n{CALM}\n".encode())))
    for source in (["--text", HOSTILE, "--text", CALM], []):
        polarlens("predict", *source, "--model", detector_folder)
        assert (
            pd.read_csv(io.StringIO(capsys.readouterr().out))["p_polarization"].tolist() == expected
        )


def test_a_score_does_not_depend_on_a_posts_neighbours(detector, sample):
    together = detector.probabilities([*sample["text"], "the council met " * 900])
    alone = pd.concat(detector.probabilities([text]) for text in sample["text"].head(40))
    assert together.head(40).to_numpy() == pytest.approx(alone.to_numpy(), abs=1e-6)


@pytest.mark.parametrize(
    "extra",
    ["https://t.co/x1", "bit.ly/3abc", "@bob", "@bob.bsky.social", "@bob@host.example", "u/bob_1"],
)
def test_a_link_or_a_mention_changes_nothing(detector, extra):
    plain, *added = (
        detector.predict(t) for t in (HOSTILE, f"{extra} {HOSTILE}", f"{HOSTILE} {extra}")
    )
    assert all(map(plain.equals, added)) and "bob" not in clean_post(extra)


def test_half_an_emoji_and_a_missing_text_are_posts_too(detector):
    verdicts = detector.predict([f"{HOSTILE}\ud83d", None, float("nan")])
    assert verdicts["status"].tolist() == ["scored", "empty", "empty"]


def test_it_replaces_only_its_own_earlier_result(detector_folder):
    for name in ("posts.csv", "notes.csv"):
        Path(name).write_text(f"id,text\n1,{CALM}\n")
    Path("link.csv").symlink_to("posts.csv")
    for out, message in {
        "posts.csv": "is an input",
        "link.csv": "is an input",
        "notes.csv": "exists",
    }.items():
        with pytest.raises(PolarlensError, match=message):
            polarlens("predict", "posts.csv", "--model", detector_folder, "-o", out)
        assert Path(out).read_text() == f"id,text\n1,{CALM}\n"
    for text in (CALM, HOSTILE):
        polarlens("predict", "--text", text, "--model", detector_folder, "-o", "out.csv")
    assert cells("out.csv")["text"].tolist() == [HOSTILE]


@pytest.mark.slow
def test_a_killed_run_goes_on_with_each_row_once(detector_folder, sample, monkeypatch):
    write_many(sample, 6000)
    command = ["predict", "posts.csv", "--model", detector_folder, "-o"]
    with subprocess.Popen([BIN / "polarlens", *command, "out.csv"]) as killed:
        while not Path("out.csv.progress").exists():
            assert killed.poll() is None
            time.sleep(0.02)
        killed.kill()
    assert not Path("out.csv").exists()
    with Path("out.csv.partial").open("a") as partial:
        partial.write('9999,scored,"half a row')
    for suffix in ("partial", "progress"):
        shutil.copy(f"out.csv.{suffix}", f"other.csv.{suffix}")

    done, seen, predict = read_json("out.csv.progress")["rows"], [], Detector.predict
    monkeypatch.setattr(Detector, "predict", lambda *a: seen.extend(a[1]) or predict(*a))
    polarlens(*command, "out.csv")
    assert len(seen) == 6000 - done
    assert cells("out.csv")["id"].tolist() == list(map(str, range(6000)))
    write_many(sample, 3)
    polarlens(*command, "other.csv")
    assert len(cells("other.csv")) == 3


def test_what_the_first_release_stored_gives_the_same_results(mirror):
    if not (stored := mirror.parent / "released/ae65926.tar.gz").exists():
        pytest.skip("needs the release's files beside the mirror")
    with tarfile.open(stored) as archive:
        archive.extractall(filter="data")
    polarlens("predict", "posts.csv", "--model", "detector", "-o", "now.csv")
    now, then = pd.read_csv("now.csv"), pd.read_csv("scored.csv")
    # The release scored them on a CPU whose 8-bit sums overflowed.
    pd.testing.assert_frame_equal(now.drop(columns=LABELS), then.drop(columns=LABELS), atol=0.15)
    assert (now["polarization"] == then["polarization"]).mean() > 0.98
    old = Detector.load("detector")
    assert old.predict("the council met " * 900)["status"][0] == "shortened"
    assert Detector.load("detector", fast=True).predict([CALM])["status"][0] == "scored"
    polarlens("summarize", "scored.csv", "--labels", "sample.csv", "-o", "again.html")
    assert Path("again.csv").read_bytes() == Path("summary.csv").read_bytes()


def test_fast_needs_no_encoder_but_the_student(detector_folder, detector, sample):
    folder = shutil.copytree(detector_folder, Path("copy"))
    shutil.rmtree(folder / "encoders/english-42")
    sample[["text"]].to_csv("posts.csv", index=False)
    polarlens("predict", "posts.csv", "--model", folder, "--fast", "-o", "out.csv")
    full = detector.predict(sample["text"])
    assert (pd.read_csv("out.csv")["polarization"] == full["polarization"]).mean() > 0.9


def test_a_repost_is_scored_once_and_gets_its_own_row(detector, monkeypatch):
    texts, seen, logits = [CALM, HOSTILE, "", f"@bob {CALM}", HOSTILE], [], Predictor.logits
    alone = pd.concat(map(detector.predict, texts), ignore_index=True)
    monkeypatch.setattr(Predictor, "logits", lambda *a: seen.extend(a[1]) or logits(*a))
    pd.testing.assert_frame_equal(detector.predict(texts), alone)
    assert len(seen) == 2


@pytest.mark.slow
def test_scoring_needs_no_slow_import_and_leaves_no_trace(detector_folder, workspace, monkeypatch):
    (home := workspace / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    # ONNX Runtime's telemetry would store an id there.
    for name in ("XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    monkeypatch.setenv("POLARLENS_DEVICE", "cpu")
    output = run(workspace, "polarlens", "predict", "--text", CALM, "--model", detector_folder)
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "onnxruntime" in imported and not imported & {"torch", "transformers", "sklearn"}
    assert not list(home.iterdir())


def test_workers_give_the_same_verdicts(detector, sample, monkeypatch):
    texts = [*sample["text"], "[removed]", "", " ".join(sample["text"].head(30))]
    chunks = [texts[start : start + 9] for start in range(0, len(texts), 9)]
    expected = [detector.predict(chunk) for chunk in chunks]
    monkeypatch.setenv("OMP_NUM_THREADS", str(2 * local.CORES_PER_WORKER))
    monkeypatch.setattr(local, "CHUNKS_BEFORE_WORKERS", 1)
    before, most = set(multiprocessing.active_children()), 0
    for verdicts, right in zip(local.score_with(detector, chunks, False), expected, strict=True):
        pd.testing.assert_frame_equal(verdicts, right)
        most = max(most, len(set(multiprocessing.active_children()) - before))
    assert most == 2 and set(multiprocessing.active_children()) == before


@pytest.mark.parametrize("device", ["cuda:99", "graphics card"])
def test_a_device_that_torch_cannot_use_is_named(detector_folder, monkeypatch, device):
    monkeypatch.setenv("POLARLENS_DEVICE", device)
    for command in (["predict", "--text"], ["explain"]):
        with pytest.raises(PolarlensError, match=f"cannot compute on {device}.*\n.*=cpu"):
            polarlens(*command, CALM, "--model", detector_folder)


def test_choosing_the_cpu_hides_the_gpus_from_every_library(monkeypatch):
    monkeypatch.setattr(os, "environ", {"POLARLENS_DEVICE": " CPU", "CUDA_VISIBLE_DEVICES": "0,1"})
    set_library_defaults()
    assert os.environ["CUDA_VISIBLE_DEVICES"] == ""


def test_explain_gives_each_words_effect_and_the_verdict_without_the_lexicon(
    detector, detector_folder, capsys
):
    term = next(term for term in detector.lexicon if " " not in term)
    found = explain(detector, f"Monday {term} library")
    whole, without = detector.probabilities([f"Monday {term} library", "Monday library"])[
        "polarization"
    ]
    assert found.terms == [term] and found.masked.probability == pytest.approx(without)
    assert found.effects[term] == pytest.approx(whole - without) and whole > without
    polarlens("explain", f"Monday {term} library", "--model", detector_folder)
    assert f"Without the lexicon's terms ({term})" in capsys.readouterr().out
    with pytest.raises(PolarlensError, match="its status is deleted"):
        explain(detector, "[removed]")


def served(folder):
    import mlflow.pyfunc

    return mlflow.pyfunc.load_model(str(folder))


def test_the_served_model_reads_the_text_column(detector_folder, detector):
    model, texts = served(detector_folder), [HOSTILE, CALM]
    expected = detector.predict(texts)["p_polarization"].tolist()
    table = pd.DataFrame({"id": [7, 8], "author": ["ann", "bo"], "Body": texts}, index=[5, 2])
    alone = table[["Body"]].set_axis(["anything"], axis="columns")
    for posts in (table, table.to_dict("list"), table.to_dict("records"), alone, texts):
        assert model.predict(posts)["p_polarization"].tolist() == pytest.approx(expected)
    assert model.predict(HOSTILE)["p_polarization"].tolist() == pytest.approx(expected[:1])
    assert model.predict(table.assign(Body=[None, CALM]))["status"].tolist() == ["empty", "scored"]
    assert model.predict([]).empty and model.predict(table.head(0)).empty
    for unclear in (table.drop(columns="Body"), table.assign(text=texts)):
        with pytest.raises(PolarlensError, match="text"):
            model.predict(unclear)


def test_the_first_releases_signature_never_has_an_id_scored(detector_folder, detector):
    folder = shutil.copytree(detector_folder, Path("copy"))
    with (folder / "MLmodel").open("a") as file:
        file.write("""signature:\n  inputs: '[{"type": "string", "required": true}]'\n""")
    model, table = served(folder), pd.DataFrame({"text": [HOSTILE], "id": ["a1"], "author": "ann"})
    expected = detector.predict(HOSTILE)["p_polarization"].tolist()
    for posts in ([HOSTILE], table, pd.DataFrame({"anything": [HOSTILE]})):
        assert model.predict(posts)["p_polarization"].tolist() == pytest.approx(expected)
    for first in ("id", "author"):
        with pytest.raises(PolarlensError, match=f"only the first column, {first}"):
            model.predict(table[[first, "text"]])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.slow
def test_mlflow_serves_the_folder(detector_folder, detector):
    port, texts = free_port(), [HOSTILE, "[deleted]"]
    serve = [
        "models",
        "serve",
        "-m",
        detector_folder,
        "--env-manager",
        "local",
        "--port",
        str(port),
    ]
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    server = subprocess.Popen(["mlflow", *serve], env=os.environ | path, start_new_session=True)
    try:
        session, reply, deadline = requests.Session(), None, time.monotonic() + 180
        session.trust_env = False
        while reply is None:
            assert server.poll() is None and time.monotonic() < deadline
            with suppress(requests.ConnectionError):
                reply = session.post(f"http://127.0.0.1:{port}/invocations", json={"inputs": texts})
            time.sleep(0.5)
        records = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
        columns = {"id": ["0", "1"], "text": texts}
        for body in ({"dataframe_records": records}, {"inputs": records}, {"inputs": columns}):
            assert session.post(reply.url, json=body).json() == reply.json()
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    scored, deleted = json.loads(reply.text, parse_constant=pytest.fail)["predictions"]
    assert scored == pytest.approx(detector.predict(texts).iloc[0].to_dict())
    assert (deleted["status"], deleted["p_polarization"]) == ("deleted", None)


ON_A_LOCAL_CLUSTER = """
import subprocess, sys, ray
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=2**28)
sys.exit(subprocess.call([*sys.argv[1:], "--ray", cluster["gcs_address"]]))
"""


@pytest.mark.slow
@pytest.mark.parametrize("mode", [[], ["--fast"]])
def test_a_ray_cluster_gives_the_same_file(detector_folder, sample, workspace, monkeypatch, mode):
    # Without this file Ray asks the clouds' metadata addresses, even with usage statistics off.
    (workspace / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    monkeypatch.setenv("HOME", str(workspace))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only, on Linux too
    write_many(sample, 1100)
    with Path("posts.csv").open("a") as posts:
        posts.write("[deleted],x\n")
    command = ["predict", "posts.csv", "--model", detector_folder, *mode, "-o"]
    monkeypatch.setenv("POLARLENS_DEVICE", "cpu")
    polarlens(*command, "here.csv")
    monkeypatch.setenv("POLARLENS_DEVICE", "cuda:99")  # its workers must keep off any GPU
    run(workspace, sys.executable, "-c", ON_A_LOCAL_CLUSTER, "polarlens", *command, "there.csv")
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()
