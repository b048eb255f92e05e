"""Tell whether a score was computed before something that shapes it changed.

`dvc status` answers that for the workspace alone, and only once `check` has run. Here each stage's
last run is held against the revision's own parameters, code and other runs.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

from dvc_data.hashfile.tree import Tree

from polarlens import paths
from polarlens.params import flatten
from polarlens.pipeline.comparing.revisions import Revision
from polarlens.pipeline.graph import is_in, upstream


def changes_since_scoring(revision: Revision, model: str) -> list[str]:
    """Name what has changed since the model's scores were computed. Nothing means not stale."""
    stages = upstream(revision.stages, revision.sources(model))
    causes = [cause for stage in stages for cause in _changed_settings(revision, stage)]
    # A changed file is mostly the effect of one of those, so it is named only without them.
    causes = causes or [path for stage in stages for path in _changed_files(revision, stage)]
    return sorted(set(causes), key=lambda cause: (" " in cause, cause))  # parameters first


def differing_keys(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    return [key for key in one | other if one.get(key) != other.get(key)]


def _changed_settings(revision: Revision, name: str) -> Iterator[str]:
    stage, run = revision.stages[name], revision.lock.get(name, {})
    inputs = {each["path"]: each["md5"] for each in run.get("deps", [])}
    if stage.command != run.get("cmd") or set(stage.inputs) != set(inputs):
        yield f"the stage {name}"
        return
    used = {key: v for file in run.get("params", {}).values() for key, v in flatten(file).items()}
    yield from differing_keys(used, stage.parameters(revision.as_stages_read))
    for entry, fingerprint in revision.fingerprints.items():
        digest = inputs.get((paths.FINGERPRINTS / entry).as_posix())
        if digest and digest != _md5(f"{fingerprint}\n".encode()):
            yield f"the code of {entry}"


def _changed_files(revision: Revision, name: str) -> Iterator[str]:
    # The user's own data is not in git, but `check` has hashed it.
    given = {each["path"]: each["md5"] for each in revision.lock.get("check", {}).get("deps", [])}
    known = given | revision.files | revision.outputs
    for used in revision.lock[name].get("deps", []):
        path = used["path"]
        now = known.get(path) or _hash_of_outputs(revision, path, used.get("nfiles", 0))
        if now and now != used["md5"] and not is_in(path, paths.FINGERPRINTS.name):
            yield path


def _hash_of_outputs(revision: Revision, folder: str, files_then: int) -> str | None:
    """Hash a folder of several stages' outputs as DVC does, if all that it held is known."""
    listing = [
        {"md5": digest, "relpath": path.removeprefix(f"{folder}/")}
        for path, digest in revision.files.items()
        if is_in(path, folder)
    ]
    if len(listing) < max(files_then, 1) or any(file["md5"].endswith(".dir") for file in listing):
        return None
    return f"{_md5(Tree.from_list(listing, 'md5').as_bytes())}.dir"


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
