"""Ask an LLM behind an OpenAI-compatible server."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import ValidationError

from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.chat import Completion, payload, read_reply
from polarlens.synthetic.llm.launcher import launched
from polarlens.synthetic.llm.request import Message, Reply, Request
from polarlens.synthetic.llm.settings import Server

_LOOPBACK = re.compile(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}")
_DELAY_IN_BODY = re.compile(r'"retryDelay"\s*:\s*"([\d.]+)s"')
# One prompt can cause these: by a content filter, by its length, or by what is generated from it.
_REJECTIONS = (400, 403, 413, 422, 500)

GREETING = (Message("user", "Is this a test? Answer Yes or No."),)


class RejectionError(PolarlensError):
    """The server is reached, but rejects even a harmless request."""


@dataclass(frozen=True)
class RemoteModel:
    server: Server
    model: str
    url: str
    key: str | None = field(repr=False)

    def answer(self, requests: Sequence[Request], keep: Callable[[Request, Reply], None]) -> None:
        """Pass each reply to `keep` as it arrives. Stop at a lasting failure of the server."""
        try:
            asyncio.run(self._answer(iter(requests), keep))
        except ExceptionGroup as failures:
            failure = failures.exceptions[0]
            if not isinstance(failure, openai.APIError):
                raise failure from None
            error = RejectionError if _is_rejection(failure) else PolarlensError
            raise error(self._describe(failure)) from None

    async def _answer(
        self, waiting: Iterator[Request], keep: Callable[[Request, Reply], None]
    ) -> None:
        async def complete(request: Request) -> Completion:
            body = payload(request, self.model, self.server.request)
            response = await client.post("/chat/completions", body=body, cast_to=httpx2.Response)
            return Completion.model_validate_json(response.content)

        async def work() -> None:
            for request in waiting:
                try:
                    reply = read_reply(request, await complete(request))
                except openai.APIError as error:
                    if not _is_rejection(error) or request.messages == GREETING:
                        raise
                    # A status does not tell whose fault it is: Gemini answers a wrong key with 400.
                    # It is the prompt's if the server takes the same request with a harmless one.
                    await complete(replace(request, messages=GREETING))
                    print(f"One prompt is left unanswered: {self._describe(error)}", flush=True)
                    reply = Reply(withheld="rejected")
                keep(request, reply)

        async with self._client() as client, asyncio.TaskGroup() as workers:
            for _ in range(self.server.concurrency):
                workers.create_task(work())

    def _client(self) -> openai.AsyncOpenAI:
        http = openai.DefaultAsyncHttpxClient(
            # Posts go only to the address that the user gave; a local one bypasses any proxy.
            trust_env=not _LOOPBACK.fullmatch(urlsplit(self.url).hostname or ""),
            follow_redirects=False,
            event_hooks={"response": [self._prepare_retry]},
        )
        return openai.AsyncOpenAI(
            base_url=self.url,
            # With None, the client would send OPENAI_API_KEY to any server.
            api_key=self.key or "none",
            timeout=self.server.timeout,
            max_retries=self.server.retries,
            http_client=http,
        )

    async def _prepare_retry(self, response: httpx2.Response) -> None:
        """Copy what only the body tells into the status and headers, which decide on a retry."""
        try:
            await asyncio.wait_for(response.aread(), self.server.timeout)
        except TimeoutError:
            raise httpx2.ReadTimeout("the reply never ended") from None
        if delay := _DELAY_IN_BODY.search(response.text):
            response.headers.setdefault("retry-after", delay[1])
        if response.is_success:
            try:
                Completion.model_validate_json(response.content)
            except ValidationError:
                response.status_code = httpx2.codes.BAD_GATEWAY
                response.extensions["garbage"] = True

    def _describe(self, error: openai.APIError) -> str:
        if isinstance(error, openai.APITimeoutError):
            problem = f"gave no reply within {self.server.timeout:g} seconds"
        elif isinstance(error, openai.APIStatusError):
            said = error.response.text
            # Some servers repeat the key that they refuse.
            said = " ".join((said.replace(self.key, "[key]") if self.key else said).split())[:400]
            garbage = error.response.extensions.get("garbage")
            problem = f"answered {'with no completion' if garbage else error.status_code}: {said}"
        else:
            problem = "cannot be reached, or broke off"
        return f"the server at {self.url} {problem}"


def _is_rejection(error: openai.APIError) -> bool:
    # LM Studio reports a prompt that is too long with 200 and no completion.
    return isinstance(error, openai.APIStatusError) and (
        error.status_code in _REJECTIONS or "garbage" in error.response.extensions
    )


@contextmanager
def connect(server: Server, model: str) -> Iterator[RemoteModel]:
    """Attach to the server's url or, without one, run its command for as long as it is needed."""
    if server.url:
        yield RemoteModel(server, model, server.url, _key(server.key_variable))
    else:
        with launched(server, model) as (url, key):
            yield RemoteModel(server, model, url, key)


def _key(variable: str | None) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]+", key):
        raise PolarlensError(f"set the environment variable {variable} to the server's key")
    return key
