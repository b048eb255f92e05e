"""Make a lasting MLflow model of a detector's folder, which the next run may replace.

Its weights are hard links to DVC's cache. Those files never change, and a link outlives `dvc gc`.
"""

import hashlib
import os
import platform
import re
import shutil
from importlib.metadata import requires, version
from pathlib import Path

from ruamel.yaml import YAML

import polarlens
from polarlens.files import replacing
from polarlens.pipeline.tracking.outbox import home


def package_detector(detector: Path, target: Path, dvc_cache: Path) -> None:
    """Write the detector's files to `target`, with the code and the requirements that run it."""

    def place(source: str, destination: str) -> None:
        if source.endswith(".safetensors"):
            _share(Path(source), Path(destination), dvc_cache)
        else:
            shutil.copyfile(source, destination)

    shutil.copytree(detector, target, copy_function=place)
    _copy_code(target / "code/polarlens")
    (target / "requirements.txt").write_text("".join(f"{line}\n" for line in _requirements()))
    yaml = YAML(typ="safe")
    yaml.default_flow_style = False
    environment = {
        "python": platform.python_version(),
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    yaml.dump(environment, target / "python_env.yaml")
    model = yaml.load(target / "MLmodel")
    model["flavors"]["python_function"] |= {
        "code": "code",
        "env": {"virtualenv": "python_env.yaml"},
        "python_version": platform.python_version(),
    }
    yaml.dump(model, target / "MLmodel")


def _copy_code(target: Path) -> None:
    """Copy polarlens, which no package index has, without its data files: some hold posts."""
    package = Path(*polarlens.__path__)
    for file in [*package.rglob("*.py"), package / "readers/platforms.yaml"]:
        (copy := target / file.relative_to(package)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _requirements() -> list[str]:
    """Pin the installed versions of what a detector needs. Some need torch, so that counts."""
    names = ["mlflow"]
    for line in requires("polarlens") or []:
        if "extra ==" not in line or re.search(r"extra == .train.", line):
            names.append(re.split(r"[^\w.-]", line)[0])
    pins = []
    for name in dict.fromkeys(names):
        try:
            # A local label, as in 2.13.0+cpu, is on no index.
            pins.append(f"{name}=={version(name).partition('+')[0]}")
        except ModuleNotFoundError:  # it is for another version of Python
            continue
    return pins


def _share(weights: Path, target: Path, dvc_cache: Path) -> None:
    """Link to the weights in DVC's cache, or else to the one copy of them in MLflow's folder."""
    name = md5(weights)
    try:
        os.link(dvc_cache / name[:2] / name[2:], target)
    except OSError:  # such as a cache on another disk
        if not (kept := home() / "weights" / name).exists():
            with replacing(kept) as copy, weights.open("rb") as original:
                shutil.copyfileobj(original, copy)
        link_or_copy(kept, target)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def md5(path: Path) -> str:
    """Hash a file as DVC does."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
