"""The whole graph under real DVC, on the bundled sample, with tiny models and a small real LLM."""

import json
import re
import shlex
import shutil
import sys
from collections import Counter
from itertools import count, product
from pathlib import Path

import pytest
import requests
from moto.server import ThreadedMotoServer

import base
import bench
import publish
from benchmark import llm, measure, scoring, training
from polarlens import params
from polarlens.corpus.download import Publication
from polarlens.corpus.labels import SUBTASKS
from polarlens.detector.model import Detector
from polarlens.detector.standalone import Defaults
from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table, write_json, write_table
from polarlens.pipeline.fingerprints import Source
from polarlens.pipeline.stages import detector as detector_stages
from polarlens.pipeline.stages import evaluation, reporting
from project import (
    PROJECT,
    REMOVE,
    REPRO,
    SMALL_LLM,
    commit,
    edit,
    polarlens,
    run,
    set_params,
    stages_run,
    tiny_project,
)
from results_page.benchmark import benchmark_section

pytestmark = pytest.mark.slow

SCORING = {"evaluate", "report", "track"}
COSTLY = re.compile(
    r"(counterfactuals|synthesize|judge\w*|study|member|encoders|student|detector)@"
)
LEFT_OUT = {
    "eng": ["eng_lora_850", "eng_lora_full", "eng_encoder_300"],
    "hau": ["hau_df2", "hau_df3"],
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_encoder, tiny_llama):
    folder = tmp_path_factory.mktemp("pipeline")
    tiny_project(folder, tiny_encoder)
    changes = {
        "generator.model": SMALL_LLM,
        "augment.source": "llm",
        "augment.cap": 2,
        "augment.swaps": 12,
        "augment.sampling.max_new_tokens": 40,
        "llm.max_unanswered": 0.9,
        "judge.threshold": 0.0,
        "training.lora.model": tiny_llama,
    }
    for language, names in LEFT_OUT.items():
        for name in names:
            changes |= {f"members.{name}": REMOVE, f"ensemble.{language}.weights.{name}": REMOVE}
    set_params(folder, changes)
    run(folder, *REPRO, "1")
    commit(folder)
    return folder


@pytest.fixture
def project(first_run):
    yield first_run
    run(first_run, "git", "reset", "--hard")
    run(first_run, "git", "clean", "--force", "-d")
    run(first_run, "dvc", "checkout", "--force")


def costly(output):
    return set(filter(COSTLY.match, stages_run(output)))


def test_every_system_is_scored_and_a_second_repro_runs_nothing(project):
    scores = read_json(project / "metrics/scores.json")
    assert "mean nothing" in scores.pop("warning")
    three = {"eng": ["subtask1", "subtask2", "subtask3"]}
    assert {s: {lang: list(f1) for lang, f1 in scores[s].items()} for s in scores} == {
        **dict.fromkeys(["plain", "masked", "augmented"], three),
        "ajt": {"eng": ["subtask1"], "hau": ["subtask1"]},
        "detector": three | {"hau": three["eng"]},
    }
    assert "pipelines are up to date" in run(project, "dvc", "repro")
    # As a stage, this only warns of a fault.
    assert "Left out" not in run(project, "python", "src/stage.py", "reporting.track")
    assert run(project, "git", "status", "--porcelain") == ""


def test_no_model_trains_on_a_held_out_post_and_git_holds_no_synthetic_one(project):
    split = project / "data/split"
    held_out = [p for p in split.glob("*/*.csv") if p.stem != "train"]
    texts = {text for path in held_out for text in read_table(path)["text"]}
    training = [read_table(path) for path in (project / "data/training").iterdir()]
    assert len(training) == 9 + 4 and all(texts.isdisjoint(posts["text"]) for posts in training)
    tracked = run(project, "git", "ls-files", "data", "models").split()
    assert all(
        path.startswith(("data/corpora/", "data/sample/", "data/sources/")) for path in tracked
    )


def test_dvc_plots_overlays_the_curves_that_one_compares(project):
    # DVC warns of the curves of the members that are left out.
    shown = run(project, "sh", "-c", "dvc plots show --json --split 2> /dev/null")
    plots = json.loads(shown)["data"]
    lines = {
        name.removeprefix("dvc.yaml::"): {
            Path(point.get("filename", name)).stem
            for point in plot["anchor_definitions"]["<DVC_METRIC_DATA>"]
        }
        for name, (plot,) in plots.items()
    }
    assert lines == {
        **{s: {f"{data}-{s}" for data in ("plain", "masked", "augmented")} for s in SUBTASKS},
        "english_members": {"eng_lora_500", "eng_encoder_full"},
        "hausa_members": {"hau_df1", "hau_original"},
        **{f"metrics/curves/{p.name}": {p.stem} for p in project.glob("metrics/curves/*")},
    }


def test_one_target_gives_one_models_fresh_score_and_a_queue_goes_back_for_nothing(project):
    """B is queued and run. With B in the workspace, A is queued, and then B again."""
    target, change = "evaluate_study@plain-subtask2", "-Straining.seed=5"
    model = {f"{stage}@plain-subtask2" for stage in ("study", "predict_study", "evaluate_study")}

    def queued(name, *changes):
        run(project, "dvc", "exp", "run", "--queue", "--name", name, *changes, target)
        run(project, "dvc", "exp", "run", "--run-all")
        return stages_run(run(project, "dvc", "queue", "logs", name))

    assert queued("there", change) == {"check", *model}
    assert stages_run(run(project, "dvc", "exp", "run", change, target)) == {"check", target}
    diff = json.loads(run(project, "dvc", "metrics", "diff", "--json"))
    assert list(diff) == ["metrics/test/plain-subtask2.json"]
    assert queued("back", "-Straining.seed=42") == {"check", target}


def test_comments_rerun_nothing_and_inference_and_reporting_retrain_nothing(project):
    source = project / "src/polarlens"
    for path in source.rglob("*.py"):
        path.write_text(f"# A comment\n{path.read_text()}".replace('"""Return', '"""Give'))
    assert stages_run(run(project, "dvc", "repro")) == {"check"}

    edit(source / "transformer/inference/graph.py", "_BLOCK = 32", "_BLOCK = 16")
    edit(source / "experiments/charts.py", '"font.size": 9', '"font.size": 8')
    output = run(project, "dvc", "repro", "--force", "--single-item", "detect@eng", check=False)
    assert "have changed since `check` ran" in output
    output = run(project, *REPRO, "1")
    scoring = product(["detector", "detect", "evaluate_detector"], ["eng", "hau"])
    assert stages_run(output) == {"check", *map("@".join, scoring), "thresholds", *SCORING}


@pytest.mark.parametrize(
    ("stage", "call"),
    [
        ("detector.build", lambda: detector_stages.build("eng")),
        ("detector.gather", lambda: detector_stages.gather("eng")),
        ("reporting.report", reporting.report),
    ],
)
def test_a_fingerprint_covers_every_function_that_its_stage_calls(
    project, monkeypatch, stage, call
):
    monkeypatch.chdir(project)
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        call()
    finally:
        sys.setprofile(None)
    units = {(Path(code.co_filename), code.co_qualname.partition(".")[0]) for code in called}
    ours = {(p, name) for p, name in units if p.is_relative_to(PROJECT / "src") and "<" not in name}
    assert len(ours) > 15 and ours <= set(Source(PROJECT / "src").reached(stage))


def test_a_larger_cap_retrains_one_model_and_going_back_none(project, monkeypatch):
    before = read_json(project / "metrics/scores.json")["augmented"]["eng"]["subtask1"]
    output = run(project, "dvc", "exp", "run", "--name", "more", "-S", "augment.cap=4")
    assert "12 new requests, 12 cached" in output
    chain = {f"{stage}@subtask1" for stage in ("counterfactuals", "judge", "select", "augment")}
    model = {
        "study@augmented-subtask1",
        *(f"{s}_study@augmented-subtask1" for s in ("predict", "evaluate")),
    }
    rerun = {"check", *chain, *model, "thresholds", *SCORING}
    assert stages_run(output) == rerun
    diff = json.loads(run(project, "dvc", "metrics", "diff", "--json", "--all"))
    changed = {key for key, score in diff["metrics/scores.json"].items() if score.get("diff")}
    after = read_json(project / "metrics/scores.json")["augmented"]["eng"]["subtask1"]
    shown = diff["metrics/scores.json"]["augmented.eng.subtask1"]
    assert (shown["old"], shown["new"]) == (before, after)
    assert changed <= {"augmented.eng.subtask1"}

    show = re.search(r"(?m)^dvc exp show .*", (PROJECT / "README.md").read_text())[0]
    monkeypatch.setenv("COLUMNS", "160")
    table = run(project, *shlex.split(show, comments=True), "--no-pager").splitlines()
    assert max(map(len, table)) <= 160 and "…" not in "".join(table)
    (row,) = (line.split() for line in table if "[more]" in line)
    assert str(after) in row and "4" in row

    # And back, as the README says.
    run(project, "git", "checkout", "params.yaml")
    assert not costly(run(project, "dvc", "repro"))
    assert run(project, "git", "status", "--porcelain") == ""


def test_a_new_weight_trains_nothing(project):
    output = run(project, "dvc", "exp", "run", "-S", "ensemble.eng.weights=validation")
    assert stages_run(output) == {
        "check",
        "vote@eng",
        "evaluate_ensemble@eng",
        "thresholds",
        *SCORING,
    }
    models = read_json(project / "metrics/details.json")["models"]
    weights = read_json(project / "metrics/weights/eng.json")
    f1 = {name: models[name]["scores"]["validation"]["subtask1"]["macro"]["f1"] for name in weights}
    assert weights == pytest.approx({n: f1[n] / sum(f1.values()) for n in f1}, abs=1e-3)


def test_a_value_that_the_profile_had_already_reruns_nothing(project):
    output = run(project, "dvc", "exp", "run", "-S", "training.study.batch_size=8")
    assert stages_run(output) == {"check"}


def test_a_new_threshold_calls_no_llm(project):
    before = read_json(project / "metrics/synthetic/eng.json")["kept"]
    best = [read_table(path)["score"].max() for path in project.glob("data/synthetic/*/judged.csv")]
    targets = ["select", "select_ajt", "member@hau_df1", "member@hau_original"]
    set_params(project, {"judge.threshold": float(min(best))})
    output = run(project, *REPRO, "1", *targets)
    assert "new requests" not in output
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
    output = run(project, *REPRO, "1")
    rerun = {stage for stage in stages_run(output) if not stage.startswith("evaluate_")}
    reading = map("@".join, product(["fetch", "split", "outside"], ["eng", "hau"]))
    assert rerun == {*reading, *SCORING}
    assert read_json(project / "metrics/scores.json")["ajt"] != before["ajt"]


def test_the_report_is_offline_and_holds_every_system_but_no_post(project):
    scores = read_json(project / "metrics/scores.json")
    page, *tables = ((project / f"reports/report.{s}").read_text() for s in ("html", "md", "tex"))
    assert page.count("<svg") == 3 and not re.search(r'(src|href)="[^#]|<script|<link', page)
    posts = [text for path in project.glob("data/s*/*/*.csv") for text in read_table(path)["text"]]
    for text in (page, *tables):
        assert "mean nothing" in text and "no measurable difference" in text
        assert not [post for post in posts if len(str(post)) > 20 and post in text]
    row = re.search(r"\| hau subtask2 \| detector \| (\S+) \((\S+) to (\S+)\)", tables[0])
    value, low, high = map(float, row.groups())
    assert low < value < high
    assert value == pytest.approx(scores["detector"]["hau"]["subtask2"], abs=6e-4)


def test_a_detector_needs_no_llm_and_its_submission_scores_as_reported(project, tmp_path):
    graph = run(project, "dvc", "dag", "--dot", "detector@eng")
    assert "encoders@eng" in graph and not re.search("counterfactuals|synthesize|judge", graph)
    assert "mean nothing" in (project / "models/detector/eng/README.md").read_text()
    posts = "data/sample/test"
    run(project, "polarlens", "submit", posts, "--model", "models/detector", "-o", tmp_path)
    scores = read_json(project / "metrics/scores.json")["detector"]
    rows = [
        line.split() for line in run(project, "polarlens", "score", tmp_path, posts).splitlines()
    ]
    assert len(rows) == 6
    for language, subtask, f1 in rows:
        assert float(f1) == pytest.approx(scores[language][subtask], abs=1e-4)


def test_the_train_command_builds_the_pipelines_detector(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    settings = Defaults.model_validate({k: params.resolved()[k] for k in Defaults.model_fields})
    monkeypatch.setattr(Defaults, "load", lambda: settings)
    monkeypatch.setattr(Publication, "get", lambda _, name: Path("data/sample", name).read_bytes())
    monkeypatch.setattr("polarlens.corpus.outside.CATALOGUE", {})
    polarlens("train", "--polar", "eng", "-o", tmp_path)
    weights = (f"encoders/{name}/model.safetensors" for name in ("english-42", "student"))
    for name in ("detector.json", "ngrams.safetensors", *weights):
        assert (tmp_path / name).read_bytes() == Path("models/detector/eng", name).read_bytes()


def test_the_results_page_gives_the_pipelines_scores(project, monkeypatch):
    monkeypatch.chdir(project)
    shutil.copytree(PROJECT / "results", "results")
    for part in base.TARGETS:
        record = {"command": "make base", "machine": "a machine", "minutes": 1}
        write_json(record | base.results_of(part), f"results/base/{part}.json")
    publish.main()
    page, scores = Path("results/README.md").read_text(), read_json("metrics/scores.json")
    rows = re.findall(r"(?m)^\| (\w+) (subtask\d) \| (\w+) \| (\S+) \| (\S+) \(", page)
    assert len(rows) == 9 + 2 + 6 and Path("results/scores.svg").exists()
    for language, subtask, system, *ours in rows:
        assert ours == [f"{scores[system][language][subtask]:.3f}"] * 2
    internal = re.findall(r"(?m)^\| subtask\d \| \w+ \| (\S+) \| (\S+) \|", page)
    assert len(internal) == 9 and all(here == in_base for here, in_base in internal)
    # The report's audit and those of the parts, which here are of the same models.
    audited = re.findall(r"(?m)^\| (?:eng|hau) (?!subtask|\|).*", page)
    assert list(Counter(row.replace(" - |", "") for row in audited).values()) == [2] * 7


def test_the_benchmark_measures_both_sides_and_8_bits_keep_the_scores(
    project, monkeypatch, tiny_encoder, tiny_llama
):
    monkeypatch.chdir(project)
    for part in (measure, training, scoring, llm):  # a process each would take minutes
        monkeypatch.setattr(part, "apart", lambda contender, *arguments: contender(*arguments))
    monkeypatch.setattr(llm, "PEERS_WRITINGS", 2)
    changes = {"generator.model": tiny_llama, "training.study.model": tiny_encoder}
    changes |= {"synthesize.eng.hard_negatives": 3, "synthesize.eng.sampling.max_new_tokens": 5}
    set_params(project, changes | {"judge.audit.posts": 20})
    recipe, folder = bench._base_recipe(), Path("models/detector/eng")
    rows = [*training.quality(recipe, 2), *scoring.speed(folder), *bench.llm()["rows"]]
    assert all(row[side]["rate"] > 0 for row in rows for side in ("ours", "theirs"))
    for row in rows[:2]:
        ours, theirs = (sum(row[side]["quality"].values()) / 2 for side in ("ours", "theirs"))
        assert row["f1_gain"][0] == pytest.approx(ours - theirs)
    assert rows[2]["ours"]["quality"] == pytest.approx(rows[2]["theirs"]["quality"], abs=0.05)
    record = {"profile": "demo", "machine": "", "command": "", "rows": rows}
    assert len(benchmark_section("cpu", [record]).table) == 7


@pytest.mark.parametrize("side", [(training.polarlens,), (training.trainer, True)])
def test_the_training_benchmark_times_a_whole_epoch(side, monkeypatch, tiny_encoder, sample):
    contender, *options = side
    ticks = count()
    monkeypatch.setattr(training, "now", lambda: next(ticks))
    recipe = bench._base_recipe().model_copy(update={"model": tiny_encoder, "batch_size": 8})
    assert contender(recipe, sample.head(40), 0, *options)["rate"] == 8
    assert next(ticks) == training.WARM_UP_STEPS + 5


def test_an_own_corpus_is_one_more_word_and_retrains_nothing_else(project, sample):
    own = project / "data/corpora/mine.csv"
    sample[["text", "polarization"]].to_csv(own, sep=";", index=False)
    set_params(project, {"languages": ["eng", "hau", "mine"]})
    output = run(project, *REPRO, "1")
    own.unlink()
    trained = {s for s in stages_run(output) if s.startswith(("study", "member", "encoders"))}
    assert trained == {"encoders@mine"}
    scores = read_json(project / "metrics/scores.json")["detector"]["mine"]
    assert list(scores) == ["subtask1"] and scores["subtask1"] > 0.7
    assert "mine detector" in (project / "reports/report.md").read_text()
    assert "the user's own" in (project / "models/detector/mine/README.md").read_text()


@pytest.fixture(params=["folder", "s3"])
def remote(request, tmp_path, monkeypatch):
    """The `dvc remote` commands that set it up."""
    if request.param == "folder":
        yield [["add", "--default", "storage", tmp_path / "storage"]]
        return
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    requests.put(f"{url}/results", timeout=30).raise_for_status()
    yield [
        ["add", "--default", "storage", "s3://results/polarlens"],
        ["modify", "storage", "endpointurl", url],
    ]
    server.stop()


def test_a_collaborator_pulls_every_result_and_carries_on(project, remote, tmp_path):
    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", "--quiet", project, clone)
    for folder, command in product([project, clone], remote):
        run(folder, "dvc", "remote", *command)
    run(project, "dvc", "push")
    run(clone, "dvc", "pull")
    assert json.loads(run(clone, "dvc", "status", "--json")) == {}
    assert not stages_run(run(clone, "dvc", "repro"))
    texts = ["They are all liars and thieves", "The library opens at nine"]
    theirs, ours = (Detector.load(f / "models/detector/eng") for f in (project, clone))
    assert ours.predict(texts).equals(theirs.predict(texts))

    set_params(clone, {"augment.cap": 3})
    assert "6 new requests, 12 cached" in run(clone, "dvc", "repro", "counterfactuals@subtask1")


def test_experiments_apart_run_their_own_code_and_share_the_reply_cache(project):
    stage = project / "src/polarlens/pipeline/stages/corpus.py"
    original = stage.read_text()
    edit(stage, "    write_table(terms,", '    print("as queued")\n    write_table(terms,')
    run(project, "dvc", "exp", "run", "--queue", "--name", "queued", "lexicon")
    stage.write_text(original)
    run(project, "dvc", "exp", "run", "--run-all")
    assert "as queued" in run(project, "dvc", "queue", "logs", "queued")

    experiment = ["dvc", "exp", "run", "-Sgenerator.seed=7", "counterfactuals@subtask1"]
    assert "12 new requests" in run(project, *experiment, "--temp")
    assert "0 new requests, 6 cached" in run(project, *experiment, "-Saugment.cap=1")


def test_a_model_with_one_verdict_for_all_gets_no_score(project, monkeypatch):
    monkeypatch.chdir(project)
    path = "data/predictions/hau/ajt.csv"
    write_table(read_table(path).assign(polarization=0.1), path)
    with pytest.raises(PolarlensError, match="ajt-hau has failed"):
        evaluation.ensemble("hau")


def test_a_missing_model_stops_the_run_before_any_work(project):
    changes = ["-Straining.lora.model=/no/such/model", "-Ssplit.seed=1"]
    output = run(project, "dvc", "exp", "run", *changes, check=False)
    assert stages_run(output) == {"check", "split@eng", "split@hau", "preflight"}
    assert "cannot load the model /no/such/model" in output


def test_a_bad_value_stops_the_run_before_any_work(project):
    output = run(project, "dvc", "exp", "run", "-S", "training.lora.epochs=0", check=False)
    assert stages_run(output) == {"check"}
    assert "training.lora.epochs" in output and "Traceback" not in output
