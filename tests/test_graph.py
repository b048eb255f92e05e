"""dvc.yaml against the code and the docs."""

import ast
import re
import shutil
from collections import defaultdict
from fnmatch import fnmatch
from itertools import pairwise

import networkx
import pytest
from dvc.repo import Repo

from polarlens.pipeline.fingerprints import Source
from project import PROJECT, set_params

PACKAGE = PROJECT / "src/polarlens"
SOURCE = Source(PROJECT / "src")
FUNCTIONS = [name for name in SOURCE.stages() if not name.startswith("methods.")]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """With one method of a researcher's, so that every kind of stage is there."""
    folder = tmp_path_factory.mktemp("graph")
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copy(PROJECT / name, folder)
    set_params(folder, {"study.methods.mine": {}})
    with Repo.init(folder, no_scm=True) as repo:
        return repo.index.graph


@pytest.fixture(scope="module")
def stages(graph):
    by_function = defaultdict(list)
    for stage in graph:
        by_function[stage.cmd.split()[2]].append(stage)
    assert sorted(by_function) == sorted(FUNCTIONS)
    return by_function


def group(stage):
    return stage.name.partition("@")[0]


def key_pattern(node):
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(part.value if isinstance(part, ast.Constant) else "*" for part in parts)


def parameters_of(stage):
    files = [dep for dep in stage.deps if dep.def_path in ("params.yaml", "resolved.json")]
    return {key for dep in files for key in getattr(dep, "params", None) or ["(all)"]}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_stages_one_code_dependency_is_its_fingerprint(stages, name):
    for stage in stages[name]:
        code = [d.def_path for d in stage.deps if d.def_path.startswith(("src", "fingerprints"))]
        method = ["fingerprints/methods.mine"] if group(stage) == "method" else []
        assert code == ["src" if stage.name == "check" else f"fingerprints/{name}", *method]


def test_the_run_cache_can_restore_every_stage_that_is_not_cheap(graph):
    in_git = {group(s) for s in graph if any(out.persist or not out.use_cache for out in s.outs)}
    cheap = {"check", "select", "select_ajt", "thresholds", "vote", "report"}
    assert {name for name in in_git if not name.startswith("evaluate")} == cheap


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_stage_depends_on_the_parameters_it_reads(stages, name):
    read, reached = set(), [SOURCE._module(path).units[unit] for path, unit in SOURCE.reached(name)]
    for node in (node for unit in reached for statement in unit for node in ast.walk(statement)):
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else None
        if called == "params.read":
            read.add(key_pattern(node.args[0]))
        elif called == "params.resolved":
            read.add("(all)")
    declared = {key for stage in stages[name] for key in parameters_of(stage)}
    assert not [key for key in declared if not any(fnmatch(key, pattern) for pattern in read)]
    assert not [pattern for pattern in read if not any(fnmatch(key, pattern) for key in declared)]


def test_a_models_score_needs_no_other_model(graph):
    for stage in graph:
        if group(stage) in ("evaluate_study", "evaluate_member", "evaluate_detector"):
            upstream = networkx.descendants(graph, stage)
            trained = [s.name for s in upstream if group(s) in ("study", "member", "encoders")]
            assert [name.partition("@")[2] for name in trained] == [stage.name.partition("@")[2]]


def test_the_docs_draw_the_graph(graph):
    edges = {(group(upstream), group(stage)) for stage, upstream in graph.edges}
    page = (PROJECT / "docs/pipeline.md").read_text("utf-8")
    chains = re.search(r"(?s)```mermaid\nflowchart \w+\n(.*?)```", page)[1].splitlines()
    drawn = {edge for chain in chains for edge in pairwise(chain.strip().split(" --> "))}
    assert drawn == set(networkx.transitive_reduction(networkx.DiGraph(edges)).edges)


def test_the_map_of_the_source_names_every_module():
    page = (PROJECT / "docs/source.md").read_text("utf-8")
    rows = dict(re.findall(r"(?m)^\| `([\w/]+)/` \|.*\|(.*)\|$", page))
    folders = {path.parent for path in PACKAGE.rglob("*.py")}
    assert {folder: set(re.findall(r"`(\w+)`", row)) for folder, row in rows.items()} == {
        folder.relative_to(PACKAGE.parent).as_posix().removeprefix("polarlens/"): {
            path.stem for path in folder.glob("[a-z]*.py")
        }
        for folder in folders
    }


def test_only_one_module_knows_the_pipelines_paths():
    starts_a_path = re.compile(
        r"(?<!load\()[\"'](data|models|metrics|reports|fingerprints|\.cache)/"
    )
    files = [
        path for path in PACKAGE.rglob("*.py") if starts_a_path.search(path.read_text("utf-8"))
    ]
    assert files == [PACKAGE / "paths.py"]


def test_no_code_hides_from_the_fingerprints_in_a_package_file():
    for path in set(PACKAGE.rglob("__init__.py")) - {PACKAGE / "cli/__init__.py"}:
        assert len((tree := ast.parse(path.read_bytes())).body) == 1 and ast.get_docstring(tree)
