"""Parse JSON Lines and JSON documents of any size, a value at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import ijson

from polarlens.readers.decoding import Text
from polarlens.readers.nested import nested_records
from polarlens.readers.platforms import holds_replies, platforms
from polarlens.readers.records import (
    MAX_LINE_CHARACTERS,
    MAX_NESTING,
    MAX_THREAD_NESTING,
    Damage,
    ReadOptions,
    Record,
)

# X's archive assigns its JSON to a variable.
SCRIPT = re.compile(r"\s*(window\.|Grailbird\.|(var|let|const) )[\w.]+\s*=\s*(?=[\[{])")
_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep"
# Numbers stay as typed: a float would round a long id.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _name: "")

_Open = list[tuple[Any, str]]  # the objects and lists that are being built, each with its key


def has_a_value_to_a_line(opening: str, suffix: str) -> bool:
    first, *rest = re.split(r"[\r\n]", opening, maxsplit=1)
    if opening.startswith("[") or SCRIPT.match(opening) or first.strip() == "{":
        return False
    return suffix in (".jsonl", ".ndjson") or bool(rest and first.rstrip().endswith("}"))


def line_records(text: Text, options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(text.lines(), start=1):
        # Files that were joined may each bring a byte-order mark.
        if line := line.lstrip("\ufeff").strip():
            try:
                value = _DECODER.decode(line)
            except json.JSONDecodeError as error:
                raise Damage(f"line {number} is damaged or cut off: {error.msg}") from None
            except RecursionError:
                raise Damage(f"line {number} {_TOO_DEEP}") from None
            if line.count("{") + line.count("[") > MAX_NESTING and _is_too_deep(value):
                raise Damage(f"line {number} {_TOO_DEEP}")
            yield from nested_records(value, f"line {number}", options)


def document_records(text: Text, options: ReadOptions) -> Iterator[Record]:
    chunks, count = text.chunks(), 0
    first = next(chunks)
    start = script.end() if (script := SCRIPT.match(first)) else 0
    try:
        for value in _values(chain([first[start:]], chunks)):
            if _is_too_deep(value):
                raise RecursionError
            for record in nested_records(value, "", options):
                count += 1
                yield record._replace(place=f"item {count}")
    except RecursionError:
        raise Damage(f"item {count + 1} {_TOO_DEEP}") from None
    except OverflowError:
        limit = f"{MAX_LINE_CHARACTERS:,} characters"
        raise Damage(f"item {count + 1} has more than {limit}") from None
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0]
        raise Damage(f"it is damaged or cut off after item {count}: {cause}") from None


def _values(chunks: Iterable[str]) -> Iterator[Any]:
    """Yield each document, but the items of its long lists one by one, so that none is held."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    stack: _Open = []
    key, held = "", 0
    for chunk in chain(filter(None, chunks), [""]):
        if (held := held + len(chunk)) > MAX_LINE_CHARACTERS:
            raise OverflowError
        fault = _feed(parser, chunk)
        for event, value in events:
            if event == "map_key":
                key = value
            elif event in ("start_map", "start_array"):
                stack.append(({} if event == "start_map" else [], key))
                if len(stack) > MAX_THREAD_NESTING:
                    raise RecursionError
            else:
                if event in ("end_map", "end_array"):
                    value, key = stack.pop()
                if stack and isinstance(stack[-1][0], dict):
                    stack[-1][0][key] = value
                elif not stack or len(stack) == 1 or _is_streamed(stack, value):
                    held = 0
                    yield _in_its_place(value, stack) if len(stack) > 1 else value
                else:
                    stack[-1][0].append(value)
        events.clear()
        if fault:
            raise fault


def _feed(parser: Any, chunk: str) -> Exception | None:
    """Parse a chunk, or end at an empty one. A fault is returned, to follow the items before it."""
    try:
        parser.send(chunk.encode()) if chunk else parser.close()
    except ijson.JSONError as fault:
        return fault
    return None


def _is_streamed(stack: _Open, value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(stack[0][0], dict):
        return False
    keys = (key for (outer, _), (_, key) in pairwise(stack) if isinstance(outer, dict))
    return ".".join(keys) in platforms().streamed


def _in_its_place(value: Any, stack: _Open) -> Any:
    """Return a document that holds only this item, and the id and name of all that is around it."""
    key = ""
    for outer, outer_key in reversed(stack):
        if isinstance(outer, dict):
            value = {name: outer[name] for name in ("id", "name") if name in outer} | {key: value}
        else:
            value = [value]
        key = outer_key
    return value


def _is_too_deep(value: Any) -> bool:
    waiting = [(value, 1)]
    while waiting:
        value, depth = waiting.pop()
        if depth > MAX_NESTING:
            return True
        if isinstance(value, dict):
            inner = ((k, item) for k, item in value.items() if isinstance(item, dict | list))
            waiting += [(item, 0 if holds_replies(k) else depth + 1) for k, item in inner]
        elif isinstance(value, list):
            waiting += [(item, depth + 1) for item in value if isinstance(item, dict | list)]
    return False
