"""Training that is killed, shared between processes, short of disk, or learns nothing."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
from transformers import AutoConfig, set_seed

from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table, write_json, write_table
from polarlens.pipeline.stages import setup
from polarlens.pipeline.stages.training import train
from polarlens.transformer.classifier import load_classifier, save_classifier
from polarlens.transformer.training.checkpoints import INTERVAL_VARIABLE, Checkpoints
from polarlens.transformer.training.start import start_classifier
from polarlens.transformer.training.steps import Training
from project import PROJECT, disk_full_after, run, set_params
from test_training import LABEL, LORA, recipe_for

ARGUMENTS = ["study", "model", "study", "eng", "subtask1", "data/train.csv"]
STAGE = [sys.executable, PROJECT / "src/stage.py", "training.train", *ARGUMENTS]
MODEL = Path("models/study/model")
CURVE = MODEL / "curve.csv"


@pytest.fixture
def configure(workspace, sample, monkeypatch):
    monkeypatch.setenv(INTERVAL_VARIABLE, "0")
    setup.check()
    write_table(sample, "data/train.csv")
    write_table(sample, "data/split/eng/validation.csv")
    return lambda recipe: set_params(workspace, {"training.study": recipe.model_dump()})


def start(recipe, posts, seed=0, model_seed=0):
    set_seed(model_seed)
    classifier = start_classifier(recipe, LABEL, [])
    return Training(classifier, posts["text"], posts[LABEL], recipe, seed)


def checkpoints(fingerprint="of the code"):
    return Checkpoints(Path(".cache/checkpoints"), fingerprint)


def break_off(training, after):
    for step in training.steps(checkpoints()):
        if step > after:
            break


@pytest.mark.slow
def test_a_killed_training_resumes_and_ends_as_an_unbroken_one(configure, tiny_encoder, workspace):
    with_dropout = shutil.copytree(tiny_encoder, workspace / "start")
    AutoConfig.from_pretrained(tiny_encoder, hidden_dropout_prob=0.1).save_pretrained(with_dropout)
    configure(recipe_for(str(with_dropout), epochs=12, keep="best", eval_steps=4))
    run(workspace, *STAGE)
    unbroken = [path.read_bytes() for path in (MODEL / "model.safetensors", CURVE)]
    assert not list(Path(".cache/checkpoints").iterdir())
    with subprocess.Popen([sys.executable, "-u", *STAGE[1:]], stdout=subprocess.PIPE) as killed:
        assert any(line.startswith(b"step 40:") for line in killed.stdout)
        killed.kill()
    assert "Resuming after step" in (output := run(workspace, *STAGE)) and "step 36:" not in output
    assert [path.read_bytes() for path in (MODEL / "model.safetensors", CURVE)] == unbroken
    assert not list(Path(".cache/checkpoints").iterdir())


def test_adapters_resume_too(configure, tiny_llama, sample):
    recipe = recipe_for(tiny_llama, adapter=LORA.model_copy(update={"lora_dropout": 0.1}))
    break_off(start(recipe, sample), after=4)
    resumed, unbroken = start(recipe, sample), start(recipe, sample)
    assert list(resumed.steps(checkpoints())) == list(unbroken.steps())[4:]
    assert resumed.losses == unbroken.losses


def test_a_checkpoint_of_other_settings_is_never_used(configure, tiny_encoder, sample):
    recipe = recipe_for(tiny_encoder)
    break_off(start(recipe, sample), after=2)
    others = [
        start(recipe_for(tiny_encoder, learning_rate=1e-3), sample),
        start(recipe_for(tiny_encoder, epochs=2), sample),
        start(recipe, sample, seed=1),
        start(recipe, sample, model_seed=1),
        start(recipe, sample.assign(polarization=1 - sample["polarization"])),
        start(recipe, sample.assign(text=sample["text"] + " the")),
    ]
    assert [next(training.steps(checkpoints())) for training in others] == [1] * 6
    assert next(start(recipe, sample).steps(checkpoints(), "other validation posts")) == 1
    assert next(start(recipe, sample).steps(checkpoints("of other code"))) == 1
    assert next(start(recipe, sample).steps(checkpoints())) == 3


def test_a_full_disk_leaves_the_last_whole_checkpoint(configure, tiny_encoder, sample):
    recipe = recipe_for(tiny_encoder)
    break_off(start(recipe, sample), after=2)
    training = start(recipe, sample)
    with pytest.raises((PolarlensError, OSError), match="too large"), disk_full_after(100_000):
        break_off(training, after=5)
    assert len(list(Path(".cache/checkpoints").iterdir())) == 1
    assert next(start(recipe, sample).steps(checkpoints())) == 3


def test_a_full_disk_leaves_a_table_as_it_was_and_no_model_that_loads(tmp_path, tiny_encoder):
    classifier, table = start_classifier(recipe_for(tiny_encoder), LABEL, []), tmp_path / "t.csv"
    save_classifier(classifier, tmp_path / "model")
    write_table(pd.DataFrame({"id": ["old"]}), table)
    with pytest.raises(OSError), disk_full_after(100_000):
        write_table(pd.DataFrame({"id": range(100_000)}), table)
    with pytest.raises(Exception, match="too large"), disk_full_after(100_000):
        save_classifier(classifier, tmp_path / "model")
    assert read_table(table)["id"].tolist() == ["old"] and not list(tmp_path.glob("*.partial"))
    with pytest.raises(PolarlensError, match="unfinished"):
        load_classifier(tmp_path / "model")


KILLED_WHILE_WRITING = """
import os, signal
from polarlens.files import replacing
with replacing("scores.json") as file:
    file.write(b'{"f1": 0.')
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.slow
def test_a_kill_while_writing_leaves_the_old_result(workspace):
    write_json({"f1": 0.5}, "scores.json")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING])
    assert killed.returncode == -signal.SIGKILL and read_json("scores.json") == {"f1": 0.5}


def test_a_model_that_predicts_one_class_is_a_failure(configure, tiny_encoder, sample):
    write_table(sample.assign(polarization=0), "data/train.csv")
    configure(recipe_for(tiny_encoder))
    with pytest.raises(PolarlensError, match="model has failed: it gives all 160 held-out posts"):
        train(*ARGUMENTS)
    assert not MODEL.exists() and not CURVE.exists()


def test_weights_that_are_not_numbers_give_no_score(tiny_encoder):
    classifier = start_classifier(recipe_for(tiny_encoder), LABEL, [])
    torch.nn.init.constant_(classifier.model.classifier.bias, torch.nan)
    with pytest.raises(PolarlensError, match="has diverged"):
        classifier.predict_logits(["a post"])


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(
    configure, workspace, tiny_llama, sample, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    # Llama has no dropout. The last batch has one post, which leaves the second process idle.
    write_table(sample.head(129), "data/train.csv")
    results = []
    for processes in (1, 2):
        configure(recipe_for(tiny_llama, epochs=2, learning_rate=3e-4, processes=processes))
        output = run(workspace, *STAGE)
        assert output.count("step 18: validation") == 1
        results.append((read_table(CURVE), load_classifier(MODEL).predict_logits(sample["text"])))
    (one_curve, one), (two_curve, two) = results
    assert one.std() > 0.5 and not torch.equal(one, two)
    torch.testing.assert_close(one, two, atol=0.15, rtol=0)
    assert two_curve["train_loss"].tolist() == pytest.approx(one_curve["train_loss"], abs=0.01)
