"""Try a server with harmless requests of the kinds that a run will send, and say what is wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from polarlens.errors import PolarlensError
from polarlens.seeds import derive_seed
from polarlens.synthetic.llm.chat import payload
from polarlens.synthetic.llm.remote import GREETING, RejectionError, RemoteModel
from polarlens.synthetic.llm.request import (
    Message,
    Question,
    Rating,
    Reply,
    Request,
    Sampling,
    Writing,
)

# A good server can give one poor reply, and can round differently from one request to the next.
TRIES = 3
_SEEDS = [derive_seed("trial", number) for number in range(TRIES)]
# As in the real prompts, only that for a rating mentions JSON.
_STORY = (Message("user", "Make up a name for a town, and write one short sentence about it."),)
_SCORE = (Message("user", 'Repeat this: {"score": 0.5}'),)
_THINKING = "if the model thinks first, turn that off in the server's `request`"


def trial_requests(work: str, sampling: Sampling | None) -> list[Request]:
    """Return requests of one kind, of which a working server answers at least one."""
    if sampling is None:
        return [Question(GREETING)]
    kind, messages = (Rating, _SCORE) if work == "rating" else (Writing, _STORY)
    return [kind(messages, sampling, seed) for seed in _SEEDS]


def fault_of(remote: RemoteModel, requests: list[Request]) -> str | None:
    """Say why none of the requests gets a usable reply, or return None once one does."""
    for request in requests:
        try:
            reply = _ask(remote, request)
        except RejectionError as error:
            if refused := ", ".join(_refused_fields(remote, request)):
                advice = "a null in the server's `request` leaves a field out"
                return f"{remote.model} is refused with {refused} ({advice}): {error}"
            raise
        if reply.text or reply.log_odds is not None:
            return None
    return f"{remote.model} {_explain(request, reply)}"


def _explain(request: Request, reply: Reply) -> str:
    if reply.cut_off:
        return f"used up max_tokens on a test request; allow more or, {_THINKING}"
    if reply.fault != "malformed":
        return f"left a harmless test request unanswered ({reply.fault or 'empty'})"
    if isinstance(request, Question):
        return f"has neither Yes nor No among its likely first tokens; {_THINKING}"
    return "did not reply in the JSON asked for; its server must support response_format's schema"


def _refused_fields(remote: RemoteModel, request: Request) -> list[str]:
    """Leave out every optional field, then put each back, to find those that the server refuses."""

    def rejected_without(fields: Iterable[str]) -> bool:
        overrides = remote.server.request | dict.fromkeys(fields)
        server = remote.server.model_copy(update={"request": overrides})
        try:
            _ask(replace(remote, server=server), request)
        except PolarlensError as error:
            return isinstance(error, RejectionError)
        return False

    sent = payload(request, remote.model, remote.server.request)
    fields = [field for field in sent if field not in ("model", "messages")]
    if rejected_without(fields):
        return []
    refused: list[str] = []
    for position, field in enumerate(fields):
        if rejected_without([*refused, *fields[position + 1 :]]):
            refused.append(field)
    return refused


def ignored_parameters(remote: RemoteModel, sampling: Sampling) -> Iterator[str]:
    """Name each parameter that should, at one value, make replies repeat, and does not."""
    free = sampling.model_copy(update={"temperature": 1.0, "top_p": 1.0})
    repeating = {
        "temperature": (free.model_copy(update={"temperature": 0.0}), _SEEDS),
        "top_p": (free.model_copy(update={"top_p": 0.001}), _SEEDS),
        "seed": (free, _SEEDS[:1] * TRIES),
    }
    for name, (settings, seeds) in repeating.items():
        requests = (Writing(_STORY, settings, seed) for seed in seeds)
        if name not in remote.server.request and _all_differ(remote, requests):
            yield name


def _all_differ(remote: RemoteModel, requests: Iterable[Request]) -> bool:
    seen = set()
    for request in requests:
        try:
            text = _ask(remote, request).text
        except PolarlensError:
            return False  # The run does not send these values, so the server may refuse them.
        if not text or text in seen:
            return False
        seen.add(text)
    return True


def _ask(remote: RemoteModel, request: Request) -> Reply:
    replies: list[Reply] = []
    remote.answer([request], lambda _, reply: replies.append(reply))
    return replies[0]
