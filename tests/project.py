"""The project's files, and ways to vary a copy of them."""

import os
import re
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

import demo
from polarlens.cli import app
from scratch import copy_project

PROJECT = Path(__file__).resolve().parents[1]
REPRO = [sys.executable, PROJECT / "scripts/repro.py"]
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
REMOVE = object()


def set_params(folder, changes):
    yaml = YAML(typ="safe")
    tree = yaml.load(folder / "params.yaml")
    for key, value in changes.items():
        *path, leaf = key.split(".")
        section = tree
        for step in path:
            section = section[step]
        if value is REMOVE:
            del section[leaf]
        else:
            section[leaf] = value
    yaml.dump(tree, folder / "params.yaml")


def tiny_project(folder, encoder):
    """A copy in the demo profile, with one tiny model for every encoder."""
    copy_project(folder, "demo")
    names = ("study", "eng_encoder", "hau_encoder", "hau_unaugmented", "multilingual")
    recipes = [f"training.{name}" for name in names]
    recipes += [f"detector.encoders.{name}" for name in ("english", "multilingual")]
    settings = {"model": encoder, "epochs": 6, "learning_rate": 2e-3, "freeze_embeddings": False}
    for recipe in [*recipes, "crossvalidation.encoder"]:
        set_params(folder, {f"{recipe}.{key}": value for key, value in settings.items()})
    set_params(folder, {"training.study.head_boost": 1.0})


def run(folder, *command, check=True):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (result.returncode == 0) == check, result.stdout[-4000:]
    return result.stdout


def polarlens(*arguments):
    """In this process, so that its errors are raised."""
    app(list(map(str, arguments)), standalone_mode=False)


@contextmanager
def disk_full_after(size):
    """The system refuses a write as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def commit(folder):
    demo.commit(folder, "Run")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def stages_run(output):
    return set(re.findall(r"Running stage '([^']+)'", output))
