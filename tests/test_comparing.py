"""Sweeps and `polarlens compare`, on one tiny project whose sweep is killed and resumed."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from types import SimpleNamespace
from xml.etree import ElementTree

import psutil
import pytest

import sweep
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_table
from polarlens.pipeline.comparing.checkout import open_checkout
from polarlens.pipeline.comparing.revisions import read_revisions
from polarlens.pipeline.comparing.staleness import changes_since_scoring
from project import PROJECT, REPRO, commit, edit, polarlens, run, set_params, tiny_project
from sweep_runs import snapshot

pytestmark = pytest.mark.slow

RELEASE = "ae65926"
MODEL = "augmented-subtask1"
TARGET = f"evaluate_study@{MODEL}"
CAPS = ["--param=augment.cap", "--values=1 4", f"--target={TARGET}", "--seeds=2", "--jobs=2"]
SWEEP = [sys.executable, PROJECT / "scripts/sweep.py"]


def users_state(folder):
    commands = ["rev-parse HEAD", "diff", "diff --cached", "stash list", "status --porcelain"]
    state = [run(folder, "git", *each.split()).replace("?? results/\n", "") for each in commands]
    return [*state, run(folder, "git", "for-each-ref", "refs/exps/celery", "refs/heads")]


def experiments(folder):
    """Each experiment's commit, by its name without the hash."""
    refs = run(folder, "git", "for-each-ref", "refs/exps/??/*/*").splitlines()
    return {ref.rpartition("/")[2][:-9]: ref.split()[0] for ref in refs}


def stored(folder, revision, path):
    return json.loads(run(folder, "git", "show", f"{revision}:{path}"))


def killed_after_one_experiment(folder):
    """Kill the sweep's own process alone, and return its output and the processes that survive."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*SWEEP, *CAPS], cwd=folder, **streams) as process:
        output = ""
        while "Finished 1" not in output:
            output += (line := process.stdout.readline())
            assert line, output
        workers = psutil.Process(process.pid).children()
        theirs = [child for worker in workers for child in worker.children()]
        process.kill()
        output += process.stdout.read()
    assert len(workers) >= 2
    alive = psutil.wait_procs(workers + theirs, timeout=2)[1]
    return output, [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture(scope="module")
def swept(tmp_path_factory, tiny_encoder):
    tiny_project(folder := tmp_path_factory.mktemp("swept"), tiny_encoder)
    set_params(folder, {"augment.cap": 4})
    commit(folder)
    run(folder, *REPRO, "1", "evaluate_study@plain-subtask1")
    commit(folder)
    run(folder, "dvc", "exp", "run", "--queue", "--name", "theirs", "-S", "mask.rate=0.5", "mask")
    set_params(folder, {"judge.threshold": 0.6})
    (folder / "staged.txt").write_text("staged")
    run(folder, "git", "add", "staged.txt")
    (folder / "posts.txt").write_text("not for git")

    before = users_state(folder)
    first, survivors = killed_after_one_experiment(folder)
    between, finished = users_state(folder), experiments(folder)
    second = run(folder, *SWEEP, *CAPS, "--baseline=evaluate_study@plain-subtask1")
    return SimpleNamespace(
        folder=folder,
        outputs=(first, second),
        states=(before, between, users_state(folder)),
        survivors=survivors,
        finished=finished,
        commits=experiments(folder),
    )


@pytest.fixture
def copy(swept, tmp_path):
    """A copy of the project to change."""
    ignored = shutil.ignore_patterns(".cache", "mlflow", "tmp", "__pycache__")
    return shutil.copytree(swept.folder, tmp_path / "copy", ignore=ignored)


@pytest.fixture
def compare(capsys):
    def shown(folder, *arguments):
        with chdir(folder):
            polarlens("compare", *arguments)
        output = capsys.readouterr().out
        assert max(map(len, output.splitlines())) <= 100
        return re.sub(r"\s+", " ", output)

    return shown


def test_a_killed_sweep_resumes_and_leaves_the_users_work_alone(swept):
    before, between, after = swept.states
    assert before == between == after and "celery" in before[-1]
    assert not swept.survivors
    assert 0 < len(swept.finished) < 4 and swept.finished.items() < swept.commits.items()
    assert not any(name in swept.outputs[1] for name in swept.finished)
    assert len(swept.commits) == 6
    assert not (swept.folder / ".cache/sweep").exists()


def test_a_stage_that_experiments_share_runs_once(swept):
    first, second = (
        Counter(re.findall(r"(\w+)-s4\d-\w+: running (\w+)", o)) for o in swept.outputs
    )
    assert first["1", "counterfactuals"] == first["1", "judge"] == 1 and first["1", "study"] == 2
    assert second["1", "counterfactuals"] == 0 and second["4", "judge"] <= 1
    assert second["subtask1", "study"] == 1  # the checkout had trained the other seed


def test_dvc_knows_the_experiments_which_hold_uncommitted_changes_but_no_stray_file(swept, copy):
    experiment = swept.commits["cap-sweep-1-s43"]
    assert f"{experiment[:7]} [cap-sweep-1-s43-" in run(copy, "dvc", "exp", "list")
    assert "posts.txt" not in run(copy, "git", "ls-tree", "--name-only", experiment)
    run(copy, "git", "checkout", "--force", experiment)
    run(copy, "dvc", "checkout", "--force", "--allow-missing")
    assert "up to date" in run(copy, "dvc", "status", TARGET)
    used = json.loads((copy / "resolved.json").read_text())
    assert (used["augment"]["cap"], used["judge"]["threshold"]) == (1, 0.6)
    assert json.loads((copy / f"metrics/models/{MODEL}.json").read_text())["seed"] == 43


def test_the_page_has_a_row_for_each_value_with_the_pipelines_own_scores(swept):
    page = (swept.folder / "results/cap-sweep.md").read_text()
    header, _, *rows = re.search(r"(?m)(^\|.*\n)+", page)[0].splitlines()
    assert [row.split()[1] for row in rows] == ["plain-subtask1", "1", "4"]
    means = dict(zip(header.split(" | "), rows[2].split(" | "), strict=True))
    commits = [swept.commits[f"cap-sweep-4-s{seed}"] for seed in (42, 43)]
    scores = [stored(swept.folder, each, f"metrics/test/{MODEL}.json") for each in commits]
    for column, key in {"subtask1.f1": MODEL, "hatred.flagged": f"{MODEL}-hatred"}.items():
        mean = sum(each[key][column.partition(".")[2]] for each in scores) / 2
        assert float(means[column].split()[0]) == pytest.approx(mean, abs=6e-4)
    assert "| subtask1.f1 | 4 | plain-subtask1 |" in page and "over seeds" in page
    plot = " ".join(ElementTree.parse(swept.folder / "results/cap-sweep.svg").getroot().itertext())
    for text in (page, " ".join(plot.split())):
        assert all(part in text for part in ["profile demo", "seeds 42, 43", "cores of", "encoder"])


def test_a_sweep_takes_only_experiments_of_its_own_code_data_and_parameters(copy):
    def is_finished():
        with chdir(copy), open_checkout() as repo, snapshot(repo) as taken:
            runs = sweep.plan(taken, "any", sweep.Setting(TARGET, ["augment.cap=1"]), 1).runs
            return bool(taken.finished(runs))

    commit(copy)  # as a user may between a kill and the next run
    assert is_finished()
    for path, old, new in [
        ("src/polarlens/transformer/training/fit.py", "def fit", "STEPS = 1\ndef fit"),
        ("data/sources/counterfactuals/demo.csv", "museum", "gallery"),
        ("params.yaml", "threshold: 0.6", "threshold: 0.5"),
    ]:
        edit(copy / path, old, new)
        assert not is_finished()
        run(copy, "git", "checkout", "--", path)
    shutil.rmtree(copy / ".dvc/cache")
    assert not is_finished()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--param=augment.kap", "cannot set augment.kap=1"),
        ("--values=1 many", "augment.cap: Input should be a valid integer"),
        ("--values=1 1", "two different VALUES"),
        ("--target=mask", f"scores no model; these do: .*{TARGET}"),
        ("--target=evaluate_study@masked-subtask1", "no parameter that its stages read differs"),
    ],
)
def test_a_faulty_sweep_is_refused_before_it_runs(swept, monkeypatch, change, message):
    monkeypatch.chdir(swept.folder)
    monkeypatch.setattr(sys, "argv", ["sweep.py", *CAPS, change])
    with pytest.raises(SystemExit, match=message):
        sweep.main()


def test_a_failed_stage_ends_the_sweep_with_its_message_and_no_experiment(tmp_path, tiny_encoder):
    tiny_project(tmp_path, tiny_encoder)
    commit(tmp_path)
    changes = ["--param=lexicon.threshold", "--values=98.0 99.0", "--jobs=1"]
    output = run(tmp_path, *SWEEP, *CAPS, *changes, check=False)
    assert "no term qualifies" in output and "Traceback" not in output
    assert output.count("running lexicon") == 1 and "failed. The same command" in output
    assert not experiments(tmp_path) and not (tmp_path / "results").exists()


def test_the_seeds_are_those_that_the_target_trains_with(swept):
    with chdir(swept.folder), open_checkout() as repo, snapshot(repo) as taken:
        setting = sweep.Setting("evaluate_detector@eng", ["detector.seeds=[7,9]"])
        detector = sweep.plan(taken, "any", setting, 2).runs
        ensemble = sweep.plan(taken, "any", sweep.Setting("evaluate_ensemble@hau"), 2).runs
    assert detector[1].changes[1:] == ["detector.seeds=[10,12]"]
    assert [each.changes for each in ensemble] == [["training.seed=42"], ["training.seed=43"]]


def test_the_ablation_is_a_sweep_of_five_kinds_of_data(copy):
    output = run(copy, sys.executable, PROJECT / "scripts/ablate.py", "1", "2")
    assert "2 experiment(s) finished earlier, 3 to run" in output
    table = (copy / "results/ablation.md").read_text()
    means = dict(re.findall(r"(?m)^\| (\w+) \| (\d\.\d+) \|", table))
    assert list(means) == ["plain", "oversampled", "masked", "unjudged", "judged"]
    assert len(set(means.values())) > 1 and "| subtask1.f1 | judged | unjudged |" in table
    commits, added = experiments(copy), []
    for name in ("cap-sweep-4-s42", "ablation-unjudged-s42", "ablation-oversampled-s42"):
        posts = stored(copy, commits[name], f"metrics/models/{MODEL}.json")["training_posts"]
        added.append(sum(posts.values()) - posts["real"])
    assert 0 < added[0] < added[1] and added[2] > 0


def test_revisions_that_differ_in_a_seed_form_one_arm(swept, compare):
    shown = compare(swept.folder, "cap-sweep-1-*", "cap-sweep-4-*")
    assert re.match(r"A cap-sweep-1-\S+, cap-sweep-1-\S+ training.seed: 4\d, 4\d B ", shown)
    assert "augment.cap: 1 -> 4" in shown and f"{MODEL} (seeds: A 2, B 2)" in shown
    assert re.search(r"\w+\.\w+ B \S+ \S+ [+-]\S+ \(\S+ to \S+\) \S+ \w+", shown)
    # The plain model was not trained again with the second seed.
    assert re.search(r"Stale in \S+s43\S+ \S+s43\S+ as training.seed changed \D*plain-sub", shown)
    assert shown.count("plain-subtask1") == shown.count("Stale") == 1


def test_a_difference_is_that_of_the_pipelines_own_scores(swept, compare):
    commits = [swept.commits[f"cap-sweep-4-s{seed}"] for seed in (42, 43)]
    shown = compare(swept.folder, *commits, "--model", "aug*")
    scores = [stored(swept.folder, each, f"metrics/test/{MODEL}.json") for each in commits]
    rows = re.findall(r"(\w+)\.(\w+) B (\S+) (\S+)", shown)
    assert rows and "training.seed: 42 -> 43" in shown and "Stale" not in shown
    for corpus, measure, *values in rows:
        key = MODEL if corpus == "subtask1" else f"{MODEL}-{corpus}"
        expected = [each[key][measure] for each in scores]
        assert list(map(float, values)) == pytest.approx(expected, abs=6e-4)


def test_without_arguments_head_is_compared_with_the_workspace_or_its_experiments(copy, compare):
    shown = compare(copy / "src")
    assert shown.startswith("A HEAD B workspace judge.threshold: 0.7 -> 0.6 No score")
    assert compare(copy, "cap-sweep-1-s42-*").startswith("A HEAD B cap-sweep-1-s42")
    run(copy, "git", "checkout", "params.yaml")
    assert "cap-sweep-4-s43" in (shown := compare(copy)) and "workspace" not in shown
    assert f"{MODEL}: Not compared, as A has no predictions" in shown


def test_a_score_is_stale_once_its_code_or_an_earlier_stage_has_changed(copy, compare):
    edit(
        path := copy / "src/polarlens/pipeline/stages/training.py",
        "import pandas",
        "# A\nimport pandas",
    )
    assert "Stale" not in compare(copy)
    edit(path, "set_seed(seed)", "set_seed(seed + 1)")
    assert "Stale in workspace, as the code of training.train changed" in compare(copy)

    run(copy, "git", "checkout", path)
    set_params(copy, {"split.seed": 1})
    assert "Stale in workspace, as split.seed changed" in compare(copy)
    run(copy, "dvc", "repro", "split@eng")
    with chdir(copy), open_checkout() as repo, read_revisions(repo, {"now": None}) as (now,):
        assert "data/split/eng/validation.csv" in changes_since_scoring(now, "plain-subtask1")
    assert "Stale in workspace, as data/" in (shown := compare(copy))
    assert "plain-subtask1: Not compared, as missing in workspace" in shown


def test_the_first_release_is_read_and_is_not_called_stale(compare):
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=PROJECT).returncode:
        pytest.skip("needs the project's history")
    shown = compare(PROJECT, RELEASE, f"{RELEASE}~0")
    assert "no fingerprints" in shown and "Stale" not in shown


def test_scores_on_different_posts_are_not_paired(copy, compare):
    test = copy / "data/sample/test/eng.csv"
    write_table(read_table(test).iloc[1:], test)
    run(copy, "dvc", "repro", "split@eng")
    shown = compare(copy)
    assert "Not compared, as on different posts or labels: subtask1.f1." in shown
    assert "subtask1.f1 B" not in shown


def test_what_cannot_be_compared_gets_a_clear_message(copy, compare, tmp_path, monkeypatch):
    def refused(message, folder, *arguments):
        with pytest.raises(PolarlensError, match=message):
            compare(folder, *arguments)

    refused("nowhere is no commit and no finished experiment", copy, "nowhere")
    refused("theirs is no commit and no finished experiment", copy, "theirs")
    refused("no model is named best; there are .*plain-subtask1", copy, "--model", "best")
    refused("in a checkout", tmp_path)
    shutil.rmtree(copy / ".dvc/cache")
    refused("dvc pull", copy, "cap-sweep-1-s42-*", "cap-sweep-4-s42-*")
    (copy / "params.yaml").write_text("profile: [")
    refused("cannot read the pipeline of workspace", copy)
    monkeypatch.setitem(sys.modules, "dvc", None)
    refused("extra `pipeline`", copy)
