"""Every reply on disk, keyed by its request, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from dataclasses import asdict
from pathlib import Path

from polarlens.errors import PolarlensError
from polarlens.llm.request import Reply, Request, Writing

FORMAT_VERSION = 1


class ReplyCache:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Without a transaction, each reply is on disk as soon as it is stored.
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            self.close()
            raise PolarlensError(f"{path} was written by a newer polarlens; upgrade to use it")
        self._db.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def get(self, model: str, request: Request) -> Reply | None:
        query = "SELECT reply FROM replies WHERE key = ?"
        row = self._db.execute(query, (_key(model, request),)).fetchone()
        return Reply(**json.loads(row[0])) if row else None

    def put(self, model: str, request: Request, reply: Reply) -> None:
        row = (_key(model, request), json.dumps(asdict(reply)))
        self._db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", row)

    def close(self) -> None:
        self._db.close()


def _key(model: str, request: Request) -> str:
    fields: dict[str, object] = {"model": model, "messages": request.messages}
    if isinstance(request, Writing):
        fields |= {"seed": request.seed, **request.sampling.model_dump()}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
