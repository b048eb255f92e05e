"""dvc.yaml against the code: each stage depends on what it imports and reads, and on no more."""

import ast
from collections import defaultdict
from fnmatch import fnmatch

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from polarlens.params import flatten
from polarlens.params import is_within
from project import PROJECT

SOURCE = PROJECT / "src"
ENTRY_POINTS = sorted(path.stem for path in SOURCE.glob("polarlens/stages/[a-z]*.py"))


@pytest.fixture(scope="module")
def stages():
    by_entry_point = defaultdict(list)
    with Repo(PROJECT) as repo:
        for stage in repo.index.stages:
            by_entry_point[stage.cmd.split()[2]].append(stage)
    assert sorted(by_entry_point) == ENTRY_POINTS
    return by_entry_point


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def with_imports(path, found):
    found.add(path)
    for node in nodes(path):
        names = [alias.name for alias in getattr(node, "names", []) if hasattr(alias, "name")]
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{name}" for name in names)]
        for module in (SOURCE / f"{name.replace('.', '/')}.py" for name in names):
            if module.exists() and module not in found:
                with_imports(module, found)
    return found


def key_patterns(node):
    if isinstance(node, ast.IfExp):
        return key_patterns(node.body) | key_patterns(node.orelse)
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return {"".join(part.value if isinstance(part, ast.Constant) else "*" for part in parts)}


def parameters_of(stage):
    return {key for dep in stage.params for key in dep.params or ["(all)"]}


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_a_stage_depends_on_the_source_files_it_imports(stages, name):
    files = with_imports(SOURCE / f"polarlens/stages/{name}.py", set())
    files = with_imports(SOURCE / "stage.py", files)
    for stage in stages[name]:
        declared = {dep.def_path for dep in stage.deps if dep.def_path.endswith(".py")}
        assert declared == {path.relative_to(PROJECT).as_posix() for path in files}


def test_package_files_hide_no_code():
    assert {path.read_text() for path in SOURCE.rglob("__init__.py")} == {""}


def test_every_prompt_and_table_in_the_source_is_a_dependency(stages):
    declared = {d.def_path for group in stages.values() for stage in group for d in stage.deps}
    files = [path for path in (SOURCE / "polarlens").rglob("*.*") if path.stat().st_size]
    resources = {p.relative_to(PROJECT).as_posix() for p in files if ".py" not in p.suffix}
    assert resources - declared == {"src/polarlens/standalone/defaults.yaml"}


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_a_stage_depends_on_the_parameters_it_reads(stages, name):
    read = set()
    for node in nodes(SOURCE / f"polarlens/stages/{name}.py"):
        function = ast.unparse(node.func) if isinstance(node, ast.Call) else None
        if function == "params.read":
            read |= key_patterns(node.args[0])
        elif function == "params.resolved":
            read.add("(all)")
    declared = {key for stage in stages[name] for key in parameters_of(stage)}
    declared = {key for key in declared if not is_within(key, "profiles")}
    assert not [key for key in declared if not any(fnmatch(key, pattern) for pattern in read)]
    assert not [pattern for pattern in read if not any(fnmatch(key, pattern) for key in declared)]


def test_a_stage_watches_the_profiles_values_for_its_parameters(stages):
    written = YAML(typ="safe").load(PROJECT / "params.yaml")
    prefix = f"profiles.{written['profile']}."
    from_profiles = {key for profile in written["profiles"].values() for key in flatten(profile)}
    for stage in (stage for group in stages.values() for stage in group):
        keys = parameters_of(stage)
        for value in from_profiles:
            if any(is_within(value, key) for key in keys):
                assert any(is_within(prefix + value, key) for key in keys), (stage.name, value)
