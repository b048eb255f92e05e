"""Cache LLM replies so that none is paid for twice, and record each stage's in a transcript."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.files import read_json, refuse_newer, write_json
from polarlens.synthetic.llm.request import Reply, Request, Writing

FORMAT_VERSION = 1
# These may be faults of the server, so a rerun asks again.
_NOT_STORED = ("malformed", "rejected")


class ReplyCache:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._db = path, sqlite3.connect(path, timeout=60)
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        refuse_newer(path, version, FORMAT_VERSION)
        self._db.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def get(self, key: str) -> Reply | None:
        row = self._db.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return Reply(**json.loads(row[0])) if row else None

    def add(self, replies: Mapping[str, Reply]) -> None:
        rows = [
            (key, json.dumps(reply.stored()))
            for key, reply in replies.items()
            if reply.withheld not in _NOT_STORED
        ]
        try:
            with self._db:
                self._db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise PolarlensError(f"cannot write to {self._path}: {error}") from None

    def close(self) -> None:
        self._db.close()


def cache_key(author: Mapping[str, object], request: Request) -> str:
    """Hash a request with `author`, which is all else that shapes a reply: model and any server."""
    fields = {**author, "messages": request.messages}
    if isinstance(request, Writing):
        fields |= {"seed": request.seed, **request.sampling.model_dump()}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def read_transcript(path: Path) -> dict[str, Reply]:
    return {key: Reply(**fields) for key, fields in read_json(path).items()}


def write_transcript(replies: Mapping[str, Reply], path: Path) -> None:
    write_json({key: replies[key].stored() for key in sorted(replies)}, path)


def adopt_transcripts(transcripts: Iterable[Path]) -> None:
    """Copy transcripts, which travel with `dvc pull`, into the cache, overwriting its replies."""
    for path in transcripts:
        with closing(ReplyCache(paths.checkout() / paths.REPLY_CACHE)) as cache:
            cache.add(read_transcript(path))


def usage(replies: Collection[Reply]) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "replies": len(replies),
        "unanswered": Counter(reply.fault for reply in replies if reply.fault),
    }
    if models := Counter(reply.model for reply in replies if reply.model):
        summary |= {
            "models": models,
            "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
            "completion_tokens": sum(reply.completion_tokens for reply in replies),
        }
    return summary
