"""Hash the code that each stage can reach, so that DVC reruns a stage when its behaviour changes.

The unit is a module's top-level function, class or constant. From a stage's function we follow
every global name, through imports, to the units that it stands for. Comments, docstrings, layout,
the annotations of functions, and the module that a unit stands in are left out of the hash.

A module's other statements count for every unit in it. A data file or folder counts for the unit
that names it as `Path(__file__).with_name("...")`.

This module needs only the standard library, so that any Python version can check the hashes.
"""

import ast
import hashlib
import symtable
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

STAGES = "polarlens.pipeline.stages"
# A stage imports these by a parameter, so each has a fingerprint of its own, `methods.NAME`.
METHODS = "polarlens.synthetic.methods"
_OTHER_STATEMENTS = ""

Unit = tuple[Path, str]  # a module's file, and a name that it defines


@dataclass(frozen=True)
class _Module:
    imports: dict[str, str]  # from a name to the dotted name that it stands for
    units: dict[str, list[ast.stmt]]


class Source:
    """The packages in one folder, each file of which is parsed once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._module, self._describe = cache(_parse), cache(self._description)

    def stages(self) -> list[str]:
        """List the stages, such as `corpus.split`, and the augmentation methods."""
        methods = sorted(self._folder.joinpath(*METHODS.split(".")).glob("[!_]*.py"))
        return [f"methods.{path.stem}" for path in methods] + [
            f"{path.stem}.{name}"
            for path in sorted(self._folder.joinpath(*STAGES.split(".")).glob("*.py"))
            for name, (statement, *_) in self._module(path).units.items()
            if isinstance(statement, ast.FunctionDef) and not name.startswith("_")
        ]

    def reached(self, stage: str) -> list[Unit]:
        """List a stage's function and every unit that it can reach."""
        module, _, name = stage.partition(".")
        units = self._find(f"{METHODS}.{name}" if module == "methods" else f"{STAGES}.{stage}")
        for unit in units:
            units += [use for use in self._describe(unit)[1] if use not in units]
        return units

    def fingerprint(self, stage: str) -> str:
        """Hash those units, with their references to each other."""
        digest, units = hashlib.sha256(), self.reached(stage)
        for content, uses in map(self._describe, units):
            digest.update(f"{content} {[units.index(use) for use in uses]}".encode())
        return digest.hexdigest()

    def _description(self, unit: Unit) -> tuple[str, list[Unit]]:
        """Return a unit's code, libraries and data files as text, and the units that it uses."""
        path, name = unit
        module, content, uses = self._module(path), [], []
        for statement in module.units[name]:
            content += [_dump(statement), *_data_files(statement, path)]
            inner = _imports(statement)
            imports = module.imports | inner
            for first, *rest in _dotted_names(statement, _globals(statement) | inner.keys()):
                if first in module.units and first not in inner:
                    uses.append((path, first))
                elif first in imports:
                    found = self._find(".".join([imports[first], *rest]))
                    uses += found
                    content += [] if found else [imports[first]]
        if _OTHER_STATEMENTS in module.units:
            uses.append((path, _OTHER_STATEMENTS))
        return ascii(content), list(dict.fromkeys(uses))

    def _find(self, dotted: str) -> list[Unit]:
        """Return the unit of a dotted name, all units of a module, or none for a library's."""
        steps = dotted.split(".")
        for size in range(1, len(steps) + 1):
            if (path := self._folder.joinpath(*steps[:size]).with_suffix(".py")).is_file():
                module, rest = self._module(path), steps[size:]
                if rest and rest[0] in module.imports:
                    return self._find(".".join([module.imports[rest[0]], *rest[1:]]))
                names = rest[:1] if rest and rest[0] in module.units else module.units
                return [(path, name) for name in names]
        return []


def _parse(path: Path) -> _Module:
    tree = ast.parse(path.read_bytes(), path)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
    imports: dict[str, str] = {}
    units: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in filter(_has_effect, tree.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports |= _imports(statement)
        else:
            for name in _defined_names(statement):
                units[name].append(statement)
    return _Module(imports, dict(units))


def _defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
        case ast.Assign([ast.Tuple(parts)]) if all(isinstance(part, ast.Name) for part in parts):
            return list(map(ast.unparse, parts))
    return [_OTHER_STATEMENTS]


def _imports(statement: ast.stmt) -> dict[str, str]:
    imports: dict[str, str] = {}
    for node in ast.walk(statement):
        if isinstance(node, ast.ImportFrom):
            imports |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                imports[alias.asname or package] = alias.name if alias.asname else package
    return imports


def _globals(statement: ast.stmt) -> set[str]:
    scopes = [symtable.symtable(ast.unparse(statement), "", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    return {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}


def _dotted_names(node: ast.AST, wanted: set[str]) -> Iterator[list[str]]:
    """Yield each use of a wanted name with the attributes after it, as in ["np", "linalg"]."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name) and node.id in wanted:
        yield [node.id, *attributes]
    for child in ast.iter_child_nodes(node):
        yield from _dotted_names(child, wanted)


def _data_files(statement: ast.stmt, module: Path) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Attribute(beside, "with_name"), [ast.Constant(str(name))]):
                if ast.unparse(beside) == "Path(__file__)":
                    for path in [
                        module.with_name(name),
                        *sorted(module.with_name(name).rglob("[!.]*")),
                    ]:
                        yield path.name + (path.read_text("utf-8") if path.is_file() else "")


def _dump(node: object) -> str:
    """Write a syntax tree as every Python version does, which `ast.dump` does not promise."""
    if isinstance(node, list):
        return f"[{','.join(map(_dump, filter(_has_effect, node)))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):  # some versions put empty strings between the parts
        return "f" + _dump([part for part in node.values if getattr(part, "value", None) != ""])
    # A later version adds fields, which are empty in code that an earlier one can run.
    fields = ((name, _dump(value)) for name, value in ast.iter_fields(node))
    filled = [f"{name}={value}" for name, value in fields if value not in ("None", "[]")]
    return f"{type(node).__name__}({','.join(filled)})"


def _has_effect(node: object) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return not (is_docstring or isinstance(node, ast.Pass))
