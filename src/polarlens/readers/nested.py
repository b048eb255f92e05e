"""Find the records in a nested value: the posts of a page, and the replies to each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from polarlens.readers.fields import names_a_record, names_the_text
from polarlens.readers.platforms import Wrapper, at, holds_replies, platforms, possible_wrappers
from polarlens.readers.records import Damage, ReadOptions, Record

LEVELS = 3


class _Around(NamedTuple):
    """What the objects around a record say about it."""

    platform: str
    cells: dict[str, str]
    originals: dict[str, Any]  # of reposts, by id


_NOTHING = _Around("", {}, {})


def nested_records(value: Any, place: str, options: ReadOptions) -> Iterator[Record]:
    """Yield a record for every post in the value, and for all that stands in a post's place."""
    waiting = [(value, _NOTHING)]
    while waiting:
        value, around = waiting.pop()
        if isinstance(value, dict):
            record, inner, around = _open(value, place, around, options.text_fields)
            if record:
                yield record
            if inner:
                waiting += [(item, around) for item in reversed(inner)]
        elif isinstance(value, list):
            if not all(isinstance(item, dict | list | None) for item in value):
                raise Damage(f"{place or 'an item'} is a list of values without field names")
            waiting += [(item, around) for item in reversed(value)]
        elif isinstance(value, str):
            yield Record(place, {"text": value})
        else:
            yield (
                value if isinstance(value, Record) else _skipped(place, "values that are no posts")
            )


def as_cells(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Flatten an object's top three levels into text cells with dotted names. Skip lists."""
    cells: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, str):
            cells[prefix + key] = value
        elif isinstance(value, dict):
            if prefix.count(".") < LEVELS - 1:
                cells |= as_cells(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            text = value.decode(errors="replace") if isinstance(value, bytes) else value
            cells[prefix + key] = "" if value is None or value != value else str(text)
        elif key == "text" and ("type" in tree or any(isinstance(v, dict) for v in value)):
            # Formatted text comes in pieces.
            pieces = (piece.get("text") if isinstance(piece, dict) else piece for piece in value)
            cells[prefix + key] = "".join(piece for piece in pieces if isinstance(piece, str))
    return cells


def _open(
    tree: dict[str, Any], place: str, around: _Around, given: tuple[str, ...]
) -> tuple[Record | None, list[Any], _Around]:
    """Return an object's own record if it has one, the values inside it, and what they inherit."""
    cells = as_cells(tree)
    has_text = names_the_text(tuple(cells), given)
    for wrapper in possible_wrappers(tuple(tree), has_text):
        if wrapper.fits(tree, around.platform):
            return _unwrap(wrapper, tree, place, around)
    record = Record(place, cells | around.cells if around.cells else cells, around.platform)
    if cells.keys() == tree.keys():
        return record, [], around
    record.cells.update(_reposted_text(tree, around.originals))
    is_record = has_text or names_a_record(tuple(cells))
    inner, is_page = [], False
    for key, value in tree.items():
        if not isinstance(value, dict | list):
            continue
        is_page_list = key in platforms().pages and isinstance(value, list)
        if key in platforms().replies or (is_page_list and not has_text):
            inner += _posts_in(value, place, given)
        elif (is_page_list or holds_replies(key) or not is_record) and _holds_text(value, given):
            inner += _items(value)
        elif key != platforms().reposts["references"] and _is_list_of_records(value, given):
            # In a post, they may as well be its attachments or earlier versions.
            unknown = _skipped(place, f"records inside a post's field {key[:40]}")
            inner += [unknown] * len(value) if has_text else value
        else:
            continue
        is_page = True
    return (record if is_record or not is_page else None), inner, around


def _unwrap(
    wrapper: Wrapper, tree: dict[str, Any], place: str, around: _Around
) -> tuple[Record | None, list[Any], _Around]:
    inner = [item for path in wrapper.posts for item in _items(at(tree, path))]
    given = as_cells({name: at(tree, path) for name, path in wrapper.gives.items()})
    originals = _items(at(tree, platforms().reposts["originals"]))
    around = _Around(
        wrapper.platform or around.platform,
        around.cells | given,
        {str(at(post, "id")): post for post in originals} or around.originals,
    )
    return (_skipped(place, wrapper.skip) if wrapper.skip else None), inner, around


def _posts_in(value: dict[str, Any] | list[Any], place: str, given: tuple[str, ...]) -> list[Any]:
    """Return the items of a field that holds posts or replies. A lone word is an id, not a text."""
    if isinstance(value, dict):  # a reply, a page of them, or only their number
        has_list = any(isinstance(item, list) for item in value.values())
        return [value] if has_list or "kind" in value or _holds_text(value, given) else []
    if any(isinstance(item, str) and " " in item for item in value):
        return value
    only_id = _skipped(place, "ids of posts that the file does not hold")
    return [item if isinstance(item, dict | list) else only_id for item in value]


def _holds_text(value: Any, given: tuple[str, ...], levels: int = 6) -> bool:
    """Return whether an object with a text is at or not far below this value."""
    if not levels or not isinstance(value, dict | list):
        return False
    if isinstance(value, dict) and names_the_text(tuple(as_cells(value)), given):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return any(_holds_text(item, given, levels - 1) for item in inner)


def _is_list_of_records(value: Any, given: tuple[str, ...]) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    return names_the_text(names := tuple(value[0]), given) and names_a_record(names)


def _reposted_text(tree: dict[str, Any], originals: dict[str, Any]) -> dict[str, str]:
    """Return the texts of the post that this one reposts, as cells."""
    reposts = platforms().reposts
    for reference in _items(tree.get(reposts["references"])):
        if at(reference, "type") == reposts["type"]:
            cells = as_cells(originals.get(str(reference.get("id")), reference))
            return {f"{reposts['type']}.{n}": c for n, c in cells.items() if n.endswith("text")}
    return {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, dict) else []


def _skipped(place: str, reason: str) -> Record:
    return Record(place, {}, skipped=reason)
