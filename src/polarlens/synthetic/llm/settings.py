"""Parameters that choose an LLM and the server that runs it."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from polarlens.params import Settings, Share

IN_PROCESS = "in_process"


class Role(Settings):
    """The LLM of the generator or of a judge."""

    model: str | None
    server: str | None = None


class Server(Settings):
    url: str | None = None
    command: Annotated[list[str | int | float], Field(min_length=1)] | None = None
    needs_gpu: bool = False
    key_variable: str | None = None
    request: dict[str, Any] = Field(default_factory=dict)
    concurrency: PositiveInt = 4
    timeout: PositiveFloat = 120
    retries: NonNegativeInt = 5
    start_timeout: PositiveFloat = 1800

    @model_validator(mode="after")
    def _is_usable_and_holds_no_key(self) -> Self:
        # These checks are not on the fields, whose errors would print a value that may hold a key.
        if not (self.url or self.command):
            raise ValueError("a server needs a url or a command")
        url = urlsplit(self.url or "")
        if self.url and not (url.scheme in ("http", "https") and url.hostname):
            raise ValueError("url must start with http:// or https:// and name a host")
        if "@" in url.netloc or url.query or re.search("api.?key|hf.?token", str(self.command)):
            raise ValueError("a key here would be stored in dvc.lock; use key_variable")
        if not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable or "_"):
            raise ValueError("key_variable is the name of an environment variable, not the key")
        return self


class LlmSettings(Settings):
    max_unanswered: Share
    servers: dict[str, Server]

    def server_of(self, role: Role) -> Server | None:
        return None if role.server in (None, IN_PROCESS) else self.servers[str(role.server)]
