"""Tell which parameters shaped a stage's outputs, and whether those are up to date."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from polarlens import paths
from polarlens.files import read_json, write_json
from polarlens.params import is_within
from polarlens.pipeline.graph import DEFINITION, Stage, read_stages, upstream

_STORED = paths.CHECKPOINTS.with_name("lineage.json")
_SERVERS = "llm.servers"


class Lineage(NamedTuple):
    stages: dict[str, Stage]  # each with the keys of all stages before it too
    cache: Path  # where DVC keeps the outputs' files, by their MD5


def read_lineage() -> Lineage:
    """Return the lineage. DVC takes a second to give it, so it is stored for the next stage."""
    sources = (Path(__file__), Path(DEFINITION), paths.PARAMS)
    key = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    record = None
    with suppress(OSError):
        record = read_json(_STORED).get(key)
    if not record:
        write_json({key: (record := _ask_dvc())}, _STORED)
    stages = (Stage(**stage) for stage in record["stages"])
    return Lineage({stage.name: stage for stage in stages}, Path(record["cache"]))


def _ask_dvc() -> dict[str, Any]:
    from dvc.repo import Repo

    with Repo() as repo:
        stages, cache = read_stages(repo, Path.cwd()), repo.cache.local.path
    widened = []
    for stage in stages.values():
        keys = {key for name in upstream(stages, stage.outputs) for key in stages[name].keys}
        widened.append(stage._replace(keys=sorted(keys))._asdict())
    return {"stages": widened, "cache": cache}


def shaping_parameters(stage: Stage) -> dict[str, Any]:
    """Return the values behind a stage of the lineage, without the LLM servers that none uses."""
    read = stage.parameters(read_json(paths.RESOLVED_PARAMS))
    used = [f"{_SERVERS}.{value}" for key, value in read.items() if key.endswith(".server")]
    return {
        key: value
        for key, value in read.items()
        if not is_within(key, _SERVERS) or any(is_within(key, server) for server in used)
    }


def out_of_date(stages: dict[str, Stage]) -> set[str]:
    """Name the stages whose outputs are missing, or do not follow from the files before them.

    An edit that no run has seen yet counts for nothing, since the outputs still belong to the
    stored fingerprints and resolved parameters.
    """
    from dvc.repo import Repo

    with Repo() as repo:
        changed = set(repo.status())
    return {name for name, s in stages.items() if changed & {name, *upstream(stages, s.outputs)}}
