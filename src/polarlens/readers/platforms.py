"""Load platforms.yaml, which describes the shapes in which platforms export posts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

_TABLE = Path(__file__).with_name("platforms.yaml")
_KINDS: dict[str, type] = {"list": list, "object": dict, "absent": type(None)}


@dataclass(frozen=True)
class Wrapper:
    """A JSON object that holds posts, or stands in the place of one."""

    when: dict[str, Any]
    within: str = ""
    posts: Sequence[str] = ()
    platform: str = ""
    gives: dict[str, str] = field(default_factory=dict)
    skip: str = ""
    despite_text: bool = False

    def fits(self, tree: dict[str, Any], within: str) -> bool:
        for path, wanted in self.when.items():
            value = at(tree, path)
            if isinstance(wanted, list):
                fits = value in wanted
            else:
                fits = value is not None if wanted == "any" else isinstance(value, _KINDS[wanted])
            if not fits:
                return False
        return self.within in ("", within)


@dataclass(frozen=True)
class Platform:
    """The fields of a platform's posts."""

    marks: Sequence[str] = ()
    unless: Sequence[str] = ()
    text: Sequence[str] = ()
    title: str = ""
    whole: Sequence[str] = ()
    id: Sequence[str] = ()
    date: Sequence[str] = ()
    escaped: bool = False
    derived: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Platforms:
    wrappers: list[Wrapper]
    pages: list[str]
    replies: list[str]
    streamed: list[str]
    reposts: dict[str, str]
    platforms: dict[str, Platform]


@cache
def platforms() -> Platforms:
    table = YAML(typ="safe").load(_TABLE.read_text("utf-8"))
    table["wrappers"] = [Wrapper(**entry) for entry in table["wrappers"]]
    table["platforms"] = {name: Platform(**entry) for name, entry in table["platforms"].items()}
    return Platforms(**table)


def find_platform(names: Collection[str], named: str = "") -> Platform:
    """Return the platform of a record with these plain field names, or one that says nothing."""

    def has_one(groups: Sequence[str]) -> bool:
        return any(all(name in names for name in group.split(" + ")) for group in groups)

    for name, platform in platforms().platforms.items():
        is_marked = (name == named or has_one(platform.marks)) and not has_one(platform.unless)
        if is_marked and has_one([*platform.text, *filter(None, [platform.title])]):
            return platform
    return Platform()


@lru_cache(4096)
def possible_wrappers(keys: tuple[str, ...], has_text: bool) -> list[Wrapper]:
    """Return the wrappers that an object with these keys can be, which for most posts is none."""
    return [
        wrapper
        for wrapper in platforms().wrappers
        if (wrapper.despite_text or not has_text)
        and all(p.split(".")[0] in keys for p, wanted in wrapper.when.items() if wanted != "absent")
    ]


@lru_cache(4096)
def holds_replies(key: str) -> bool:
    return any(fnmatchcase(str(key).lower(), pattern) for pattern in platforms().replies)


def at(tree: Any, path: str) -> Any:
    """Return the value under a dotted name, or None."""
    for key in path.split("."):
        if not isinstance(tree, dict):
            return None
        tree = tree.get(key)
    return tree
