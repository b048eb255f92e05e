"""The stages of one version of the pipeline: as dvc.yaml defines them, and as they last ran."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from polarlens import params, paths
from polarlens.params import flatten, is_within

DEFINITION, LOCK = "dvc.yaml", "dvc.lock"
# Every stage follows these two, but through them nothing shapes a result.
SETUP = ("check", "preflight")

_parse = cache(params.parse)


class Stage(NamedTuple):
    name: str
    command: str
    inputs: list[str]
    keys: list[str]  # the parameters, or sections of them, that it reads
    outputs: list[str]

    @property
    def scored_model(self) -> str | None:
        """The name of the model whose test scores it writes."""
        scores = self.output_in(paths.test_score("any").parent)
        return scores.stem if scores else None

    def output_in(self, folder: Path) -> Path | None:
        return next((path for path in map(Path, self.outputs) if folder in path.parents), None)

    def parameters(self, resolved: dict[str, Any]) -> dict[str, Any]:
        """Return the values that it reads, by dotted key."""
        values = flatten(resolved).items()
        return {key: v for key, v in values if any(is_within(key, read) for read in self.keys)}


def read_stages(repo: Any, folder: Path) -> dict[str, Stage]:
    """Read the folder's dvc.yaml, with its loops unrolled by the folder's parameters."""
    from dvc.parsing import DataResolver  # slow to import, and every tracked stage imports this

    definition = _parse((folder / DEFINITION).read_bytes())
    stages = DataResolver(repo, str(folder), definition).resolve()["stages"]
    return {
        name: Stage(
            name,
            stage["cmd"],
            stage.get("deps", []),
            [key for entry in stage.get("params", []) for key in _keys(entry)],
            [_path(entry) for kind in ("outs", "metrics") for entry in stage.get(kind, [])],
        )
        for name, stage in stages.items()
        if name not in SETUP
    }


def read_lock(folder: Path) -> dict[str, Any]:
    """Read each stage's last run. Revisions share most of these, so each is parsed only once."""
    content = (folder / LOCK).read_bytes() if (folder / LOCK).exists() else b""
    entries = re.split(rb"(?m)^(?=  \S)", content)[1:]
    return {name: run for entry in entries for name, run in _parse(entry).items()}


def upstream(stages: dict[str, Stage], files: Iterable[str]) -> list[str]:
    """List the stages that write these files, and all stages before them."""
    found, wanted = [], list(files)
    for path in wanted:
        for name, stage in stages.items():
            outputs = stage.outputs
            if name not in found and any(is_in(path, o) or is_in(o, path) for o in outputs):
                found.append(name)
                wanted += [each for each in stage.inputs if each not in wanted]
    return found


def is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _path(entry: str | dict[str, Any]) -> str:
    return entry if isinstance(entry, str) else next(iter(entry))


def _keys(entry: str | dict[str, list[str] | None]) -> list[str]:
    return [entry] if isinstance(entry, str) else entry[_path(entry)] or []
