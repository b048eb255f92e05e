"""Read records from JSON Lines and JSON, including Twitter's and Telegram's exports."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any
from xml.sax.saxutils import unescape

import ijson

from polarlens.readers.records import MAX_NESTING, Damage, Record

# Where a JSON file's posts are: a plain list, one Telegram chat, or all of an account's.
_POSTS_AT = {"item", "messages.item", "chats.list.item.messages.item"}
_LEVELS = 3
_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep"


def line_records(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                # Numbers stay as typed: a float would round a long id.
                value = json.loads(line, parse_int=str, parse_float=str, parse_constant=_blank)
            except json.JSONDecodeError as error:
                raise Damage(f"line {number} is damaged or cut off: {error.msg}") from None
            except RecursionError:
                raise Damage(f"line {number} {_TOO_DEEP}") from None
            if line.count("{") + line.count("[") > MAX_NESTING and _is_too_deep(value):
                raise Damage(f"line {number} {_TOO_DEEP}")
            yield from _records(value, f"line {number}")


def document_records(file: IO[bytes]) -> Iterator[Record]:
    count, depth, builder = 0, 0, None
    try:
        # Keep the buffer small: ijson parses all of it, at quadratic cost, before depth is checked.
        for prefix, event, value in ijson.parse(file, buf_size=2048):
            depth += event.startswith("start") - event.startswith("end")
            if depth > MAX_NESTING:
                raise Damage(f"item {count + 1} {_TOO_DEEP}")
            if builder is None and prefix in _POSTS_AT:
                builder, start = ijson.ObjectBuilder(), depth - event.startswith("start")
            if builder:
                builder.event(event, value)
                if depth == start:
                    count += 1
                    yield from _records(builder.value, f"item {count}")
                    builder = None
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0]
        raise Damage(f"it is damaged or cut off after item {count}: {cause}") from None


def as_cells(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Flatten an object's top three levels into text cells with dotted names. Skip lists."""
    cells: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            if prefix.count(".") < _LEVELS - 1:
                cells |= as_cells(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            text = value.decode(errors="replace") if isinstance(value, bytes) else value
            cells[f"{prefix}{key}"] = "" if value is None or value != value else str(text)
    return cells


def _blank(_constant: str) -> str:
    return ""


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    return bool(level)


def _records(value: Any, place: str) -> Iterator[Record]:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        raise Damage(f"{place} is no JSON object")
    try:
        for post in _posts(value):
            yield Record(place, post and as_cells(post))
    except (AttributeError, KeyError, TypeError):
        raise Damage(f"{place} is not of the shape that its platform exports") from None


def _posts(value: dict[str, Any]) -> Iterator[dict[str, Any] | None]:
    if "text" not in value and (isinstance(value.get("data"), list) or "meta" in value):
        included = {tweet["id"]: tweet for tweet in value.get("includes", {}).get("tweets", [])}
        for tweet in value.get("data", []):  # a page of Twitter's API, as twarc stores it
            yield _whole_tweet(tweet, included)
    elif "referenced_tweets" in value or "note_tweet" in value:
        yield _whole_tweet(value, {})
    elif value.get("type") == "service" and "action" in value:
        yield None
    elif isinstance(pieces := value.get("text"), list):  # Telegram's formatted text
        yield value | {"text": "".join(p if isinstance(p, str) else p["text"] for p in pieces)}
    else:
        yield value


def _whole_tweet(tweet: dict[str, Any], included: dict[str, Any]) -> dict[str, Any]:
    """Return the tweet with its full text: `text` is truncated in retweets and long posts."""
    source = tweet
    for reference in tweet.get("referenced_tweets", []):
        if reference["type"] == "retweeted":
            source = included.get(reference["id"], reference if "text" in reference else tweet)
    text = unescape(source.get("note_tweet", source)["text"])
    return {key: value for key, value in tweet.items() if key != "note_tweet"} | {"text": text}
