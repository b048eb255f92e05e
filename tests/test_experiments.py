"""docs/experiments.md, followed as it is written."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from dvc.repo import Repo
from dvc.utils.hydra import apply_overrides

from polarlens import params
from polarlens.corpus.languages import POLAR_NAMES, WITHOUT_SUBTASK3
from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic import method
from project import PROJECT, REPRO, edit, run, set_params, stages_run, tiny_project

GUIDE = (PROJECT / "docs/experiments.md").read_text("utf-8")
COMMANDS = re.findall(r"(?m)^dvc exp run .*", GUIDE.replace("\\\n", ""))
METHOD_FILE, METHOD = re.search(r"(?s)Write `(\S+\.py)`.*?```python\n(.*?)```", GUIDE).groups()


def command_with(word):
    return next(command for command in COMMANDS if word in command)


def follow(command, folder):
    """Change the parameters as DVC does for this command."""
    apply_overrides(folder / "params.yaml", [w for w in shlex.split(command)[3:] if w != "-S"])


def add_own_corpus(folder, sample):
    (folder / "data/corpora").mkdir(parents=True, exist_ok=True)
    sample[["text", "polarization"]].to_csv(folder / "data/corpora/mine.csv", index=False)


@pytest.mark.parametrize("command", [c for c in COMMANDS if "methods" not in c])
def test_a_command_is_valid_and_some_stage_makes_each_input(workspace, sample, command):
    add_own_corpus(workspace, sample)
    (workspace / "src/prompts").mkdir(parents=True)
    (workspace / "src/prompts/mine.txt").write_text("Calm down: $post")
    shutil.copy(PROJECT / "dvc.yaml", workspace)
    follow(command, workspace)
    params.validate(resolved := params.resolved(), Parameters)
    with Repo.init(no_scm=True) as repo:
        stages = repo.index.stages
    made = {f"{out.def_path}/" for stage in stages for out in stage.outs}
    given = ("src", "params.yaml", "data/corpora", "data/sample", "data/sources")
    for dep in (dep for stage in stages for dep in stage.deps):
        path = f"{dep.def_path}/"
        assert path.startswith((*given, *made)) or any(out.startswith(path) for out in made), path
        if dep.def_path == "resolved.json":
            assert not [key for key in getattr(dep, "params", []) if missing(resolved, key)]


def missing(tree, key):
    first, _, rest = key.partition(".")
    return first not in tree or (bool(rest) and missing(tree[first], rest))


@pytest.mark.slow
def test_both_systems_and_a_new_method_run_on_an_own_corpus(tmp_path, tiny_encoder, sample):
    tiny_project(tmp_path, tiny_encoder)
    add_own_corpus(tmp_path, sample)
    (tmp_path / METHOD_FILE).write_text(METHOD)
    for word in ("[mine]", "methods"):
        follow(command_with(word), tmp_path)
    shutil.copytree(tmp_path / "data/sources/eng", tmp_path / "data/sources/mine")
    ensemble = {
        "ajt.languages": ["mine"],
        "members": {"full": {"language": "mine", "recipe": "multilingual", "share": 1.0}},
        "synthesize.default.source": "demo.csv",
    }
    set_params(tmp_path, ensemble | {"judge.threshold": 0.0, "lexicon.min_count": 3})
    run(tmp_path, *REPRO, "1", "evaluate", "report", "thresholds")

    scores = read_json(tmp_path / "metrics/scores.json")
    systems = ["plain", "masked", "augmented", "dropout", "ajt", "detector"]
    assert {name: list(scores[name]["mine"]) for name in scores if name != "warning"} == {
        name: ["subtask1"] for name in systems
    }
    report = (tmp_path / "reports/report.md").read_text()
    assert "| mine subtask1 | dropout | plain |" in report and "| mine dropout |" in report
    assert not re.search(r"\b(eng|hau)\b", report)
    real = len(read_table(tmp_path / "data/split/mine/train.csv"))
    origins = read_json(tmp_path / "metrics/models/dropout-subtask1.json")["training_posts"]
    assert sum(origins.values()) == 2 * real and 0 < origins["dropout"] <= real

    edit(tmp_path / METHOD_FILE, "seed=42", "seed=7")
    own = {f"{stage}method@dropout-subtask1" for stage in ("", "train_", "predict_", "evaluate_")}
    assert stages_run(run(tmp_path, *REPRO, "1", "evaluate")) == {"check", *own, "evaluate"}


@pytest.mark.parametrize(
    ("augment", "fault"),
    [
        (lambda posts, _: None, "must return a table"),
        (lambda posts, _: posts[["text"]], "must return a table of text, polarization"),
        (lambda posts, _: posts.head(3).assign(text=" "), "gave 3 posts no text"),
        (lambda posts, _: pd.concat([posts, posts[["text"]].head(2)]), "gave 2 posts"),
    ],
)
def test_a_method_that_returns_unfit_posts_is_named(monkeypatch, sample, augment, fault):
    monkeypatch.setattr(method, "find_method", lambda *_: augment)
    with pytest.raises(PolarlensError, match=f"the method mine {fault}"):
        method.apply_method("mine", {}, sample, method.Tools(["polarization"], {}, None, None))


def test_what_is_known_of_polar_agrees_with_its_files(mirror):
    headers = {n: pd.read_csv(mirror / f"polar/train/{n}.csv", nrows=0) for n in POLAR_NAMES}
    assert [name for name in headers if "stereotype" not in headers[name]] == WITHOUT_SUBTASK3
