"""Which edits change which stages' fingerprints."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest

from polarlens.pipeline.fingerprints import Source
from project import PROJECT, edit

TRAINING = {"training.train", "training.encoders", "training.student"}
PRINT = """
import json, pathlib
from polarlens.pipeline.fingerprints import Source
source = Source(pathlib.Path())
print(json.dumps({stage: source.fingerprint(stage) for stage in source.stages()}))
"""


def fingerprints(folder):
    source = Source(folder)
    return {stage: source.fingerprint(stage) for stage in source.stages()}


@pytest.fixture(scope="module")
def today():
    return fingerprints(PROJECT / "src")


@pytest.fixture
def source(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(PROJECT / "src", tmp_path / "src", ignore=ignore) / "polarlens"


def changed(source, today):
    return {name for name, value in fingerprints(source.parent).items() if value != today[name]}


def test_comments_docstrings_layout_and_line_ends_change_nothing(source, today):
    for path in source.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                kept = node.body[1:] if ast.get_docstring(node) else node.body
                node.body = [ast.Expr(ast.Constant("Other words.")), *kept]
        path.write_text(f"# A comment\n{ast.unparse(tree)}\n", "utf-8", newline="\r\n")
    for path in source.rglob("*.txt"):
        path.write_text(path.read_text("utf-8"), "utf-8", newline="\r\n")
    assert not changed(source, today)


@pytest.mark.parametrize(
    ("file", "old", "new", "stages"),
    [
        ("transformer/training/optimizer.py", "NORM = 1.0", "NORM = 2.0", TRAINING),
        ("detector/training.py", "TEMPERATURE = 2", "TEMPERATURE = 3", {"training.student"}),
        ("detector/training.py", "BALANCE = 0.5", "BALANCE = 0.6", {"training.encoders"}),
        (
            "transformer/inference/graph.py",
            "_BLOCK = 32",
            "_BLOCK = 16",
            {"detector.build", "detector.detect"},
        ),
        ("experiments/charts.py", '"font.size": 9', '"font.size": 8', {"reporting.report"}),
        ("experiments/page.html.jinja", "76rem", "70rem", {"reporting.report"}),
        (
            "pipeline/tracking/runs.py",
            "polarlens-{name}",
            "ours-{name}",
            {"reporting.track"},
        ),
        ("paths.py", "reports/report", "reports/page", {"reporting.report", "reporting.track"}),
        ("synthetic/synthesis_prompts/mimicry.txt", "[user]", "[user]\n", {"synthetic.synthesize"}),
        ("synthetic/judges.py", "EXAMPLES = 6", "EXAMPLES = 8", {"synthetic.judge"}),
        ("analysis/predict.py", "CHUNK_POSTS = 1024", "CHUNK_POSTS = 9", set()),
    ],
)
def test_an_edit_changes_exactly_the_stages_that_use_it(source, today, file, old, new, stages):
    edit(source / file, old, new)
    assert changed(source, today) == stages


def test_a_method_and_what_it_imports_count_for_that_method_alone(source, today):
    (source / "synthetic/helper.py").write_text("RATE = 1")
    for name in ("one", "other"):
        (source / f"synthetic/methods/{name}.py").write_text("def augment(posts, _): return posts")
    edit(source / "synthetic/methods/one.py", "posts, _", "posts, _, rate=helper.RATE")
    edit(source / "synthetic/methods/one.py", "def", "from polarlens.synthetic import helper\ndef")
    before = fingerprints(source.parent)
    assert {name for name in before if before[name] != today.get(name)} == {
        "methods.one",
        "methods.other",
    }
    edit(source / "synthetic/helper.py", "1", "2")
    assert changed(source, before) == {"methods.one"}


def test_no_training_reaches_inference_reporting_or_tracking():
    source = Source(PROJECT / "src")
    files = {str(path) for stage in TRAINING for path, _ in source.reached(stage)}
    assert any("optimizer" in file for file in files)
    for apart in ("/inference/", "/experiments/", "/analysis/", "/tracking/"):
        assert not [file for file in files if apart in file.removeprefix(str(PROJECT))]


def test_every_prompt_and_table_counts_for_some_stage(source):
    shutil.rmtree(source / "english")  # the pipeline's product, which no stage reads
    files = [p for p in source.rglob("*.*") if p.suffix != ".py" and p.stat().st_size]
    for number, path in enumerate(files):
        path.write_text(f"marker {number}.")
    parsed = Source(source.parent)
    units = {unit for stage in parsed.stages() for unit in parsed.reached(stage)}
    hashed = "".join(parsed._describe(unit)[0] for unit in units)
    assert len(files) > 15
    assert not [path for number, path in enumerate(files) if f"marker {number}." not in hashed]


LIBRARY = """
import math as maths
SIZE, OTHER = 1, 2
LIMIT: int = 3
TABLE = {}
TABLE["key"] = 4
def decorate(f): return 5
class Base:
    def method(self): return 6
class Child(Base): pass
def default(): return 7
def late(): return 8
def by_attribute(): return maths.floor(LIMIT)
def unused(): return 9
def shadowed(): return 10
class Annotation: value = 11
"""
STAGE = """
import polarlens.library
from polarlens.library import SIZE, Annotation, decorate, default, shadowed, unused
from polarlens.forward import Child as Renamed
@decorate
def run(shadowed: Annotation, value=default()):
    from polarlens.library import late
    return [Renamed() for _ in shadowed], f"{SIZE:>{late()}}", polarlens.library.by_attribute()
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        *((f" {number}", " 0", True) for number in range(3, 9)),
        ("= 1, 2", "= 0, 2", True),
        ("math as", "numpy as", True),
        *((f" {number}", " 0", False) for number in (9, 10, 11)),
    ],
)
def test_every_way_to_use_a_name_is_followed(tmp_path, old, new, counts):
    (stages := tmp_path / "polarlens/pipeline/stages").mkdir(parents=True)
    (stages / "one.py").write_text(STAGE)
    (tmp_path / "polarlens/forward.py").write_text("from polarlens.library import Child")
    (tmp_path / "polarlens/library.py").write_text(LIBRARY)
    before = fingerprints(tmp_path)
    edit(tmp_path / "polarlens/library.py", old, new)
    assert (fingerprints(tmp_path) != before) == counts


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_other_pythons_give_the_same_fingerprints(version, today):
    python, environment = shutil.which(f"python{version}"), os.environ | {"PYENV_VERSION": version}
    if version == "{}.{}".format(*sys.version_info):
        pytest.skip("it runs these tests")
    if not python or subprocess.run([python, "-V"], env=environment).returncode:
        pytest.skip(f"needs python{version}")
    output = subprocess.check_output([python, "-Bc", PRINT], cwd=PROJECT / "src", env=environment)
    assert json.loads(output) == today
