"""Ask an LLM through the reply cache."""

from collections.abc import Sequence
from contextlib import closing

from tqdm import tqdm

from polarlens.files import project_root
from polarlens.llm.cache import ReplyCache
from polarlens.llm.request import Reply, Request


def ask(model: str, requests: Sequence[Request]) -> list[Reply]:
    """One reply per request, in order. The model is loaded only if some reply is not cached."""
    with closing(ReplyCache(project_root() / ".cache" / "replies.sqlite")) as cache:
        cached = {request: cache.get(model, request) for request in requests}
        replies = {request: reply for request, reply in cached.items() if reply is not None}
        new = [request for request in cached if request not in replies]
        print(f"{model}: {len(new)} new requests, {len(replies)} cached", flush=True)
        if new:
            from polarlens.llm.local import LocalModel  # importing torch takes seconds

            answers = LocalModel(model).answer(new)
            for request, reply in tqdm(answers, total=len(new), unit="reply", smoothing=0):
                cache.put(model, request, reply)
                replies[request] = reply
    return [replies[request] for request in requests]
