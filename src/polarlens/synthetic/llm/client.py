"""Ask an LLM, in this process or on a server, through the reply cache."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.cache import ReplyCache, cache_key, write_transcript
from polarlens.synthetic.llm.request import Reply, Request
from polarlens.synthetic.llm.settings import LlmSettings, Role

Backend = Callable[[Sequence[Request], Callable[[Request, Reply], None]], None]
# A server that rejects this many prompts, and has taken none, is not sent the rest. It is more
# than the prompts that show the same examples, which a content filter rejects together.
MAX_REJECTED_AT_FIRST = 40


class Llm:
    """A cached LLM, whose model is loaded or server started only when a reply is not stored."""

    def __init__(self, role: Role, settings: LlmSettings, resources: ExitStack) -> None:
        self.model, self._server = str(role.model), settings.server_of(role)
        self.used: dict[str, Reply] = {}
        self._author: dict[str, object] = {"model": role.model}
        if self._server:
            self._author |= {"server": role.server, "request": self._server.request}
        self._max_unanswered, self._resources = settings.max_unanswered, resources
        self._cache = resources.enter_context(
            closing(ReplyCache(paths.checkout() / paths.REPLY_CACHE))
        )

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """Return one reply per request, in order."""
        keys = {request: cache_key(self._author, request) for request in requests}
        for key in keys.values():
            if reply := self._cache.get(key):
                self.used[key] = reply
        new = [request for request, key in keys.items() if key not in self.used]
        print(f"{self.model}: {len(new)} new requests, {len(keys) - len(new)} cached", flush=True)

        def keep(request: Request, reply: Reply) -> None:
            self.used[keys[request]] = reply
            self._cache.add({keys[request]: reply})
            progress.update()
            if len(self.used) >= MAX_REJECTED_AT_FIRST and all(
                used.fault == "rejected" for used in self.used.values()
            ):
                self.refuse_unanswered([used.fault for used in self.used.values()])

        if new:
            answer = self._backend
            with tqdm(total=len(new), unit="reply", smoothing=0) as progress:
                try:
                    answer(new, keep)
                except PolarlensError as error:
                    advice = "Replies so far are kept; a rerun goes on."
                    raise PolarlensError(f"{error}\n{advice}") from None
        return [self.used[keys[request]] for request in requests]

    def refuse_unanswered(self, faults: Collection[str | None], what: str = "requests") -> None:
        """Fail if too many requests went unanswered. `faults` has each one's reason, or None."""
        counts = Counter(filter(None, faults))
        if counts.total() > self._max_unanswered * len(faults):
            reasons = ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
            raise PolarlensError(
                f"{self.model} left {counts.total()} of {len(faults)} {what} unanswered "
                f"({reasons}), more than llm.max_unanswered ({self._max_unanswered}). Choose "
                "another model. For cut_off, allow it more tokens; for rejected, the server's "
                "reason is above."
            )

    @cached_property
    def _backend(self) -> Backend:
        # Imported late: each takes seconds, and a rerun from the cache needs neither.
        if self._server is None:
            from polarlens.synthetic.llm.local import LocalModel

            return LocalModel(self.model).answer
        from polarlens.synthetic.llm.remote import connect

        return self._resources.enter_context(connect(self._server, self.model)).answer


@contextmanager
def open_llm(role: Role, settings: LlmSettings, transcript: Path) -> Iterator[Llm]:
    """Open a role's LLM, and at the end write the replies that were used to `transcript`."""
    with ExitStack() as resources:
        llm = Llm(role, settings, resources)
        yield llm
    write_transcript(llm.used, transcript)
