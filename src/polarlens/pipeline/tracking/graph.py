"""Ask DVC what a stage reads and writes, and which parameters shaped its inputs."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from polarlens import paths
from polarlens.files import read_json, write_json
from polarlens.params import flatten, is_within

_DEFINITION = Path("dvc.yaml")
_STORED = paths.CHECKPOINTS.with_name("graph.json")
_SERVERS = "llm.servers"


@dataclass(frozen=True)
class Stage:
    name: str
    command: str
    inputs: list[str]
    outputs: list[str]
    upstream: list[str]  # every stage before it, however far
    keys: list[str]  # of the resolved parameters that it or an upstream stage reads

    def output_in(self, folder: Path) -> Path | None:
        return next((path for path in map(Path, self.outputs) if folder in path.parents), None)

    def parameters(self) -> dict[str, Any]:
        """Return the parameters that shaped its outputs, without the LLM servers that none uses."""
        every = flatten(read_json(paths.RESOLVED_PARAMS))
        read = {k: v for k, v in every.items() if any(is_within(k, key) for key in self.keys)}
        used = [f"{_SERVERS}.{value}" for key, value in read.items() if key.endswith(".server")]
        return {
            key: value
            for key, value in read.items()
            if not is_within(key, _SERVERS) or any(is_within(key, server) for server in used)
        }


@dataclass(frozen=True)
class Graph:
    stages: dict[str, Stage]
    cache: Path  # where DVC keeps the outputs' files, by their MD5


def read_graph() -> Graph:
    """Return the graph. DVC takes a second to build it, so it is stored for the next stage."""
    sources = (_DEFINITION, paths.PARAMS, paths.RESOLVED_PARAMS)
    key = hashlib.sha256(b"".join(map(Path.read_bytes, (Path(__file__), *sources)))).hexdigest()
    with suppress(OSError, KeyError):
        return _restored(read_json(_STORED)[key])
    record = _ask_dvc()
    write_json({key: record}, _STORED)
    return _restored(record)


def _restored(record: dict[str, Any]) -> Graph:
    stages = {stage["name"]: Stage(**stage) for stage in record["stages"]}
    return Graph(stages, Path(record["cache"]))


def _ask_dvc() -> dict[str, Any]:
    from dvc.repo import Repo
    from networkx import descendants

    with Repo() as repo:
        graph, cache = repo.index.graph, repo.cache.local.path
    stages = []
    for stage in graph:
        upstream = descendants(graph, stage)  # DVC's edges point at what a stage depends on
        resolved = (
            dependency
            for each in (stage, *upstream)
            for dependency in each.params
            if Path(dependency.def_path) == paths.RESOLVED_PARAMS
        )
        described = Stage(
            name=stage.addressing,
            command=str(stage.cmd),
            inputs=[each.def_path for each in stage.deps if each not in stage.params],
            outputs=[each.def_path for each in stage.outs],
            upstream=[each.addressing for each in upstream],
            keys=sorted({key for dependency in resolved for key in dependency.params}),
        )
        stages.append(asdict(described))
    return {"stages": stages, "cache": cache}


def out_of_date(graph: Graph) -> set[str]:
    """Name the stages whose outputs are missing, or do not follow from the files before them.

    An edit that no run has seen yet counts for nothing, since the outputs still belong to the
    stored fingerprints and resolved parameters.
    """
    from dvc.repo import Repo

    with Repo() as repo:
        changed = set(repo.status())
    changed -= {s.name for s in graph.stages.values() if str(paths.RESOLVED_PARAMS) in s.outputs}
    return {s.name for s in graph.stages.values() if changed & {s.name, *s.upstream}}
