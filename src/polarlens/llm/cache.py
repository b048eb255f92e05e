"""Every reply on disk, keyed by its request, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from polarlens.errors import PolarlensError
from polarlens.files import refuse_newer
from polarlens.llm.request import Reply, Request, Writing

FORMAT_VERSION = 1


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
        rows = [(key, json.dumps(reply.stored())) for key, reply in replies.items()]
        try:
            with self._db:
                self._db.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise PolarlensError(f"cannot write to {self._path}: {error}") from None

    def close(self) -> None:
        self._db.close()


def cache_key(author: Mapping[str, object], request: Request) -> str:
    """`author` is all that shapes a reply besides its request: the model, and any server."""
    fields = {**author, "messages": request.messages}
    if isinstance(request, Writing):
        fields |= {"seed": request.seed, **request.sampling.model_dump()}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
