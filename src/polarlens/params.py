"""Read and validate params.yaml, with the active profile filling in what is null."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML

from polarlens import paths
from polarlens.errors import PolarlensError

T = TypeVar("T")

DEFAULT = "default"
BY_LANGUAGE = ("synthesize", "judge", "ensemble")

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def read(key: str, schema: type[T]) -> T:
    """Return the validated value at a dotted key."""
    return validate(_lookup(resolved(), key), schema, key)


def resolved(written: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return all parameters, with the active profile's values in place of the nulls.

    Each language of Augment-Judge-Train takes from `default` what it does not set itself. Unless
    `written` is given, a prompt's text stands in place of its file's name.
    """
    tree = dict(written or as_written())
    profiles = tree.pop("profiles")
    if tree["profile"] not in list(profiles):
        raise invalid([f"profile: must be one of {', '.join(profiles)} (got {tree['profile']!r})"])
    tree = _fill(tree, profiles[tree["profile"]])
    for language in validate(_lookup(tree, "ajt.languages") or [], list[str], "ajt.languages"):
        for section in BY_LANGUAGE:
            default, own = (_section(tree, f"{section}.{key}") for key in (DEFAULT, language))
            tree[section] = _section(tree, section) | {language: default | own}
    return tree if written else dict(_with_prompts(tree))


def as_written() -> dict[str, Any]:
    return parse(paths.PARAMS.read_bytes())


def parse(content: bytes) -> dict[str, Any]:
    # ruamel reads YAML 1.2, as DVC does; PyYAML would take 2e-05 for text.
    return dict(YAML(typ="safe").load(content))


def validate(value: Any, schema: type[T], key: str = "") -> T:
    try:
        return TypeAdapter(schema).validate_python(value, strict=True)
    except ValidationError as error:
        raise invalid([_describe(fault, key) for fault in error.errors()]) from None


def invalid(faults: list[str]) -> PolarlensError:
    return PolarlensError("\n  ".join(["params.yaml is not valid:", *faults]))


def _fill(given: Any, profile: Any) -> Any:
    if isinstance(given, dict) and isinstance(profile, dict):
        return {key: _fill(given.get(key), profile.get(key)) for key in given | profile}
    return profile if given is None else given


def _with_prompts(tree: Any, key: str = "") -> Any:
    if isinstance(tree, dict):
        return {name: _with_prompts(value, f"{key}.{name}") for name, value in tree.items()}
    if not (re.search(r"\.prompts?\b", key) and re.fullmatch(r"\S+", str(tree or ""))):
        return tree
    path = paths.own_prompt(tree)
    if Path(str(tree)).name != tree or not path.is_file():
        raise invalid([f"{key[1:]}: there is no file {tree} in {paths.own_prompt('')}"])
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError:
        raise invalid([f"{key[1:]}: {path} is not UTF-8"]) from None


def _section(tree: Any, key: str) -> dict[str, Any]:
    return validate(_lookup(tree, key) or {}, dict[str, Any], key)


def _lookup(tree: Any, key: str) -> Any:
    for step in key.split("."):
        tree = tree.get(step) if isinstance(tree, dict) else None
    return tree


def _describe(fault: Any, key: str) -> str:
    place = ".".join(str(step) for step in (key, *fault["loc"]) if step != "")
    if fault["type"] == "extra_forbidden":
        return f"{place}: no such parameter"
    given = "" if isinstance(fault["input"], dict) else f" (got {fault['input']!r})"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}{given}".removeprefix(": ")


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            leaves |= flatten(value, f"{prefix}{key}.")
        else:
            leaves[f"{prefix}{key}"] = value
    return leaves


def is_within(key: str, section: str) -> bool:
    return f"{key}.".startswith(f"{section}.")
