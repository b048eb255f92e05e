"""Translate requests and replies to and from the chat completions API."""

import json
import re
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.request import Question, Rating, Reply, Request

# The most that vLLM gives by default.
TOP_LOGPROBS = 20
# Matches the start of a chat template's control token: <|im_end|>, </s>, <end_of_turn>, [INST].
_CONTROL = re.compile(r"<(?=[|\uff5c]|/?\w+>)|\[(?=/?[A-Z_]+\])")
# Gemini adds its reason, as in "content_filter: PROHIBITED_CONTENT".
_BLOCKED = re.compile("content_filter|safety|prohibited|recitation|blocklist", re.IGNORECASE)


class PostReply(BaseModel):
    model_config = ConfigDict(extra="forbid")
    post: str


class ScoreReply(BaseModel):
    model_config = ConfigDict(extra="forbid")
    score: Annotated[float, Field(ge=0, le=1)]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Token(BaseModel):
    token: str
    logprob: Annotated[float, Field(allow_inf_nan=False)]


class _Position(BaseModel):
    top_logprobs: list[_Token] = []


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Choice(BaseModel):
    finish_reason: str | None = None
    message: _Message | None = None
    logprobs: _Logprobs | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class Completion(BaseModel):
    """A server's response, looser than OpenAI's type: Gemini's safety block has no message."""

    model: str
    choices: list[_Choice] = []
    usage: _Usage | None = None


def payload(request: Request, model: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """Build the request's body. An override of None leaves a field out."""
    turns = [(role, _CONTROL.sub(r"\g<0> ", content)) for role, content in request.messages]
    body: dict[str, Any]
    if isinstance(request, Question):
        body = {"max_tokens": 1, "temperature": 0, "logprobs": True, "top_logprobs": TOP_LOGPROBS}
    else:
        form = ScoreReply if isinstance(request, Rating) else PostReply
        schema = {"name": form.__name__, "strict": True, "schema": form.model_json_schema()}
        body = {
            "max_tokens": request.sampling.max_new_tokens,
            "temperature": request.sampling.temperature,
            "top_p": request.sampling.top_p,
            "seed": request.seed,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if form is PostReply:
            # The prompt's examples take the form that the reply must have.
            turns = [(role, _as_post(t) if role == "assistant" else t) for role, t in turns]
    messages = [{"role": role, "content": content} for role, content in turns]
    body = {"model": model, "messages": messages, **body, **overrides}
    return {field: value for field, value in body.items() if value is not None}


def _as_post(text: str) -> str:
    return json.dumps({"post": text}, ensure_ascii=False)


def read_reply(request: Request, completion: Completion) -> Reply:
    usage = completion.usage or _Usage()
    # Gemini counts its thinking in the total only.
    written = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
    reply = _read_choice(request, completion.choices[0] if completion.choices else _Choice())
    return replace(
        reply, model=completion.model, prompt_tokens=usage.prompt_tokens, completion_tokens=written
    )


def _read_choice(request: Request, choice: _Choice) -> Reply:
    if choice.finish_reason == "length" and not isinstance(request, Question):
        return Reply(cut_off=True)
    if choice.message is None or _BLOCKED.search(choice.finish_reason or ""):
        return Reply(withheld="blocked")
    if choice.message.refusal:
        return Reply(withheld="refusal")
    if isinstance(request, Question):
        return _yes_against_no(choice.logprobs)
    try:
        if isinstance(request, Rating):
            score = ScoreReply.model_validate_json(choice.message.content or "").score
            return Reply(f'{{"score": {score:.6f}}}')
        return Reply(
            " ".join(PostReply.model_validate_json(choice.message.content or "").post.split())
        )
    except ValidationError:
        return Reply(withheld="malformed")


def _yes_against_no(logprobs: _Logprobs | None) -> Reply:
    if logprobs is None:
        raise PolarlensError("the server gives no logprobs, which yes_no needs; judge by rubric")
    first = logprobs.content[0].top_logprobs if logprobs.content else []
    likely: dict[str, float] = {}
    for token in sorted(first, key=lambda token: token.logprob):
        likely[token.token.strip()] = token.logprob
    if not likely.keys() & {"Yes", "No"}:
        return Reply(withheld="malformed")
    # A word that is not listed is at most as likely as the last one that is.
    floor = min(token.logprob for token in first)
    return Reply(log_odds=likely.get("Yes", floor) - likely.get("No", floor))
